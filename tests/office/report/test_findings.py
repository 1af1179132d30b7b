"""What the page of one trip says."""

import io
import re

import numpy as np
import pytest

from edge.events import AlertKind
from edge.fatigue.drowsiness import Signs
from edge.observations import Impairment
from edge.office.history import wording
from edge.office.history.slices import SLICE
from edge.office.report import charts
from edge.settings import Settings
from edge.unit.pipeline import Pipeline
from tests.office.report.helper import (
    HOUR,
    SAMPLES,
    alert,
    closure,
    drive,
    headline,
    in_order,
    minutes,
    page_of,
    records,
    seconds,
    shift,
    spell,
    status,
    summary,
    text,
)
from tests.office.report.week import invented_trip, write_events


def test_an_uneventful_drive(tmp_path):
    page = page_of(tmp_path, drive(90))
    assert text(page, "verdict") == "No sign of fatigue was found."
    assert headline(page)[0] == "good"
    assert "Driven 1 min 30 s Driver watched 100% Alarms 0" in text(page, "totals")
    assert not text(page, "notes")


def test_45_minutes_unseen_in_8_hours_are_named(tmp_path):
    hidden = seconds(7201, 9900, state="driver_unseen")
    events = in_order(*seconds(1, 7200), *hidden, *seconds(9901, 8 * HOUR), summary(8 * HOUR))
    page = page_of(tmp_path, events)
    assert headline(page) == ("fault", "The driver was not watched for 45 min.")
    assert "2:00:00 to 2:45:00 Out of view 45 min" in text(page, "unwatched")


@pytest.mark.parametrize("silence", ["in one run", "at the end", "between two runs"])
def test_40_minutes_unrecorded_in_8_hours_are_named(tmp_path, silence):
    events = {
        "in one run": lambda: shift("cab", 0, 480)[:120] + shift("cab", 0, 480)[160:],
        "at the end": lambda: [*seconds(1, 440 * 60), summary(8 * HOUR)],
        "between two runs": lambda: records("cab", 0, *minutes(1, 120)) + shift("cab", 9600, 320),
    }[silence]()
    page = page_of(tmp_path, events)
    assert headline(page) == ("fault", "The driver was not watched for 40 min.")
    assert "Nothing recorded 40 min" in text(page, "unwatched")


def test_a_break_with_the_ignition_off_is_not_unwatched_driving(tmp_path):
    page = page_of(tmp_path, shift("cab", 0, 120) + shift("cab", 9600, 320))
    assert headline(page) == ("good", "No sign of fatigue was found.")
    assert "Driven 7 h 20 min and 40 min stopped Driver watched 100%" in text(page, "totals")


def test_a_video_that_failed_part_way_is_not_good_news(tmp_path):
    page = page_of(tmp_path, [*seconds(1, 40), summary(40, "file", error="a.mp4: cut short")])
    assert headline(page) == (
        "fault",
        "The monitor stopped after 40 s, and the rest was not watched: a.mp4: cut short.",
    )


@pytest.mark.parametrize(
    ("fields", "tone"),
    [
        ({"source": "file"}, "fault"),
        ({"source": "camera", "speed_kmh": 80}, "fault"),
        ({"source": "camera"}, "good"),  # As when the unit is powered from the ignition.
    ],
)
def test_a_record_that_breaks_off_says_so(tmp_path, fields, tone):
    page = page_of(tmp_path, seconds(1, 40, **fields))
    assert headline(page)[0] == tone
    assert "The record stops after 40 s" in text(page, "verdict")


def judged(folder, seconds, openness):
    """The report of the real rules' events. `openness` is "" if unseen, and None with no frame."""
    rows = [(n / 10, openness(n / 10)) for n in range(10 * seconds + 1)]
    trace = "".join(f"{t},{value},{value}\n" for t, value in rows if value is not None)
    (folder / "lids.csv").write_text("t,left,right\n" + trace)
    events = io.BytesIO()
    Pipeline(Settings(source=str(folder / "lids.csv")), events).run()
    return page_of(folder, events.getvalue())


def test_eyes_shut_and_then_hidden_are_not_a_long_sleep(tmp_path):
    page = judged(tmp_path, 60, lambda t: 0 if 10 <= t < 11.35 else "" if 11 < t < 41 else 1)
    assert re.search(r"Longest sleep 1\.[34] s then out of view", text(page, "totals"))


def test_an_event_file_of_the_last_release_tells_the_same(tmp_path):
    page = page_of(tmp_path, SAMPLES / "events_format_1.jsonl")
    assert "Alarms 2 Longest sleep 4.6 s" in text(page, "totals")
    assert "0:00:11 Asleep 4.6 s 0:00:23 Microsleep 1.4 s, then out of view" in text(page, "alerts")
    assert "not watched for 38 s" in text(page, "verdict")


def test_an_old_alarm_that_outlasted_its_stage_gives_only_what_is_certain(tmp_path):
    start = alert(11, "microsleep", "start", evidence={"closed_s": 1.0})
    page = page_of(tmp_path, drive(30, start, alert(16, "microsleep", "end", duration=6)))
    assert "Longest sleep 1 s or more" in text(page, "totals")


@pytest.mark.parametrize(("kept", "known"), [(12, "1 s"), (15, "3 s"), (17, "5 s")])
def test_a_record_cut_off_during_a_sleep_gives_the_time_already_known(tmp_path, kept, known):
    page = page_of(tmp_path, drive(30, *closure(10, 8))[:kept])
    assert f"Longest sleep {known} or more" in text(page, "totals")


def test_an_end_that_was_lost_does_not_make_an_alert_last_all_day(tmp_path):
    first, _ = spell(60, "drowsy", 30)
    events = shift("cab", 0, 300, *spell(60, "drowsy", 30), *spell(9000, "distracted", 4))
    page = page_of(tmp_path, [e for e in events if (e.get("kind"), e["t"]) != ("drowsy", 90)])
    assert "00:01:00 Drowsy Not known" in text(page, "alerts")
    assert "1 alert message of this unit did not reach the record" in text(page, "verdict")
    assert "Drowsy Not known" in text(page_of(tmp_path, drive(200, first)), "alerts")


def test_one_closure_that_grows_is_one_row_and_one_count(tmp_path):
    page = page_of(tmp_path, drive(60, *closure(10, 4.5, speed_kmh=88.2)))
    assert (
        text(page, "verdict") == "The driver fell asleep once. It was at 0:00:11 and lasted 4.5 s."
    )
    assert "Alarms 1 Longest sleep 4.5 s" in text(page, "totals")
    assert text(page, "alerts").startswith("Every alert Sleep 1 ")
    assert text(page, "alerts").endswith("0:00:11 Asleep 4.5 s At 88 km/h")
    assert page.count('class="row"') == 1


def test_the_worst_ten_minutes_of_a_shift_are_named_and_linked(tmp_path):
    glances = [event for n in range(90) for event in spell(100 + 310 * n, "distracted", 2)]
    dozing = [*closure(5 * HOUR, 2), *closure(5 * HOUR + 200, 4), *closure(HOUR, 2)]
    page = page_of(tmp_path, shift("cab", 14 * HOUR, 480, *glances, *dozing))
    first, last = re.search(
        r'"#worst"><b>The worst ten minutes were (.*?) to (.*?)\.', page
    ).groups()
    assert "18:54" <= first <= "19:00" < "19:04" <= last <= "19:10"
    assert "19:00:01 Microsleep" in text(page, "worst")
    assert "19:03:21 Asleep" in text(page, "worst")
    assert "15:00:01" not in text(page, "worst")
    assert all(f'id="{target}"' in page for target in re.findall('href="#(.*?)"', page))
    assert page.count('class="group">') == page.count('class="group" open>') == 1
    assert re.search(r'class="group" open>\s*<summary><h3 class="danger">Sleep', page)


@pytest.mark.parametrize(
    ("alerts", "tone", "words"),
    [
        (spell(5, "drowsy", 3), "notice", "The driver was briefly drowsy, for 3 s."),
        (spell(5, "drowsy", 90), "warning", "The driver was drowsy for 1 min 30 s."),
        (spell(5, "drowsy", 540), "danger", "The driver kept driving while drowsy for 9 min."),
        (closure(5, 1.5), "danger", "The driver had 1 microsleep."),
        (closure(5, 4), "danger", "The driver fell asleep once."),
        (
            closure(5, 9),
            "critical",
            "The driver was unresponsive once: the alarm did not wake them.",
        ),
        (closure(5, 9, muted=True), "notice", "The eyes shut once while the vehicle was slow"),
    ],
)
def test_a_headline_is_as_grave_as_the_event(tmp_path, alerts, tone, words):
    shown_tone, shown = headline(page_of(tmp_path, drive(600, *alerts)))
    assert shown_tone == tone
    assert shown.startswith(words)


def test_a_sleep_that_was_hidden_for_a_moment_gives_both_times(tmp_path):
    start, end = closure(5, 2.9)
    end["evidence"] = {"closed_s": 2.1, "unseen_s": 0.8}
    page = page_of(tmp_path, drive(20, start, end))
    assert "and lasted 2.1 s, and 0.8 s out of view." in text(page, "verdict")


def test_a_slump_behind_sunglasses_is_not_called_shut_eyes(tmp_path):
    why = {"cause": "head_slumped", "closed_s": 0, "head": "dropped"}
    start = alert(14, "sleep", "start", evidence=why | {"unseen_s": 4})
    end = alert(19, "sleep", "end", duration=9, evidence=why | {"unseen_s": 9})
    assert text(page_of(tmp_path, drive(30, start, end)), "alerts").endswith(
        "Asleep 9 s, with the eyes out of view The head fell and stayed down"
    )


def test_an_alert_that_changes_stays_one_alert(tmp_path):
    risen = {"level": 2, "evidence": {"cause": "not_back", "away_s": 6.0}}
    change = [
        alert(13, "distracted", "end", continued=True, muted=True, duration=6),
        alert(13, "distracted", "start", continued=True, **risen),
    ]
    evidence = {"cause": "long_glance", "away_s": 3.0, "yaw": -40, "pitch": 1}
    start = alert(10, "distracted", "start", level=1, muted=True, evidence=evidence)
    end = alert(15, "distracted", "end", duration=8, level=2)
    assert text(page_of(tmp_path, drive(30, start, *change, end)), "alerts").endswith(
        "0:00:10 Looked away 8 s One long look away; 6.0 s off the road; head 40° aside; "
        "did not look back after the warning; muted at first"
    )


def test_a_nap_while_parked_is_not_counted_with_one_at_speed(tmp_path):
    page = page_of(tmp_path, drive(90, *closure(5, 40, muted=True), *closure(60, 2)))
    assert "Alarms 1 Longest sleep 2 s" in text(page, "totals")
    assert "Muted 1 The vehicle was slow or standing" in text(page, "alerts")


def test_standing_is_neither_watched_nor_unwatched(tmp_path):
    away = {"state": "driver_unseen", "coverage": 0, "speed_kmh": 0}
    events = seconds(1, 10) + seconds(11, 200, **away) + seconds(201, 240, state="standby")
    page = page_of(tmp_path, events)
    assert "Driven 10 s and 3 min 50 s stopped Driver watched 100%" in text(page, "totals")


def test_a_camera_that_never_started_is_not_good_news(tmp_path):
    fault = alert(0, "hardware_fault", "start", evidence={"cause": "no camera was found"})
    page = page_of(tmp_path, [fault, summary(0)])
    assert text(page, "verdict").startswith("The equipment failed once. This record does not")
    assert "No camera was found" in text(page, "alerts")


def test_a_buzzer_that_did_not_work_is_told_with_the_trip(tmp_path):
    damage = {"type": "damage", "t": 0, "lost_alerts": 3}
    stuck = {"type": "unit", "t": 9, "state": "on", "health": {"stuck_outputs": ["buzzer"]}}
    assert text(page_of(tmp_path, shift("cab", 0, 9, damage, stuck)), "verdict") == (
        "The buzzer output did not work. "
        "The unit found its journal damaged, and lost 3 alert messages."
    )


def test_many_brief_losses_of_sight_are_not_a_driver_in_full_view(tmp_path):
    page = judged(tmp_path, 150, lambda t: "" if 0.55 < t % 2 < 1.15 else 1)
    assert headline(page) == ("fault", "The driver was not watched for 45 s, 30% of the driving.")
    assert text(page, "unwatched").endswith("the eyes were hidden add up to 45 s.")


def test_a_wait_for_frames_counts_as_its_share_of_the_trip(tmp_path):
    page = judged(tmp_path, 200, lambda t: None if 70 < t < 129 else 1)
    assert "Driver watched 70%" in text(page, "totals")


def test_an_alert_shows_the_eyelids_from_ten_seconds_before(tmp_path):
    page = judged(tmp_path, 40, lambda t: 0 if 20 <= t < 24 else 1)
    assert "-5 s Alert How open the eyes are Eyes shut" in text(page, "alerts")
    left, right = map(float, re.search(r'class="shut" d="M(\S+) 0H([\d.]+)V', page).groups())
    assert (left / 720, right / 720) == pytest.approx((9 / 13.5, 13 / 13.5), abs=0.02)


def test_yawns_are_told_but_are_no_alarm(tmp_path):
    yawns = [{"type": "yawn", "t": t, "duration": 4} for t in (20, 50)]
    page = page_of(tmp_path, drive(90, *yawns))
    assert "The driver yawned twice." in text(page, "verdict")
    assert "Alarms 0" in text(page, "totals")
    assert "Yawns" in text(page, "timeline")


def test_a_card_that_is_read_late_names_the_whole_trip(tmp_path):
    page = page_of(tmp_path, [*seconds(1, 8), *seconds(9, 90, driver_id="Ann"), summary(90)])
    assert text(page, "driver") == "Ann"
    assert "Driven 1 min 30 s" in text(page, "totals")


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("camera", "Live camera"),
        ("file", "Played from a file"),
        ("sim", "do not describe a real driver"),
        (None, "Source not recorded"),
    ],
)
def test_the_source_is_named(tmp_path, source, shown):
    assert shown in text(page_of(tmp_path, drive(5, source=source)))


def test_every_kind_and_impairment_has_its_words():
    assert {*AlertKind, "yawn"} == set(wording.KINDS)
    assert set(Impairment) <= set(wording.CAUSES)


def test_the_signs_of_drowsiness_are_in_words_and_the_absent_ones_are_left_out(tmp_path):
    signs = dict.fromkeys(Signs._fields, 0.0) | {"perclos": 0.12, "slits_s": 21.4, "yawns": 0.9}
    events = drive(60, *spell(5, "drowsy", 30, evidence={"drowsiness": 0.7, **signs}))
    why = re.search('class="why">(.*?)<', page_of(tmp_path, events))[1]
    assert why == "Drowsiness 70%; eyes shut 12% of the time; 1 yawn; eyes nearly shut for 21 s"


def test_one_bad_second_in_twelve_hours_reaches_the_top_of_its_chart():
    slices = np.zeros(43_200, SLICE)
    slices["start"], slices["end"] = np.arange(43_200), np.arange(1, 43_201)
    slices["drowsiness"][21_600] = 1
    curve = charts.Axis((0, 43_200)).steps(slices, "drowsiness", 1.0)
    assert curve.path == "M0 100V98H360V0H362V98H720V100z"


def test_an_unknown_figure_is_a_gap_and_not_a_zero(tmp_path):
    events = [status(t, drowsiness=None if 10 < t <= 20 else 0.0) for t in range(1, 31)]
    assert 'class="area" d="M0 100V98H240V100H480V98H720V100z"' in page_of(tmp_path, events)


def test_a_long_shift_with_its_evidence_fits_in_a_mail(tmp_path):
    events = write_events(tmp_path / "long.jsonl", invented_trip(5))
    page = page_of(tmp_path, events)
    assert page.count('class="curves"') >= events.read_text().count('"curves"') > 5
    assert len(page.encode()) < 100_000
