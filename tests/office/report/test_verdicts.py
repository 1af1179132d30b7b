"""What matters most comes first, and time that was not watched is never good news."""

import re

import pytest

from tests.office.report.helper import (
    DAY,
    HOUR,
    alert,
    closure,
    drive,
    headline,
    minutes,
    old_journal,
    page_of,
    records,
    seconds,
    shift,
    spell,
    status,
    table,
    text,
)


def member(folder, kind, name):
    (path,) = (folder / "page-files").glob(f"{kind}-{name}-{'?' * 12}.html")
    return path.read_text()


def worst_minutes(folder, *alerts):
    return re.findall(
        r"(\S+) (?:Mic|Asl|Unr)", text(page_of(folder, shift("a", 0, 240, *alerts)), "worst")
    )


@pytest.mark.parametrize(("short", "long"), [(6.5, 25), (3.2, 5.5), (1.2, 2.8)])
def test_the_worst_ten_minutes_hold_the_longer_sleep(tmp_path, short, long):
    assert worst_minutes(tmp_path, *closure(HOUR, short), *closure(2 * HOUR, long)) == ["02:00:01"]


@pytest.mark.parametrize("apart_s", [300, 545, 570, 599])
@pytest.mark.parametrize("second", [0, 17, 44])
def test_the_worst_ten_minutes_are_a_full_ten(tmp_path, second, apart_s):
    two = *closure(2 * HOUR + second, 2), *closure(2 * HOUR + second + apart_s, 2)
    assert [time[:2] for time in worst_minutes(tmp_path, *closure(HOUR, 2.5), *two)] == ["02"] * 2


GLANCES = [event for n in range(8) for event in spell(100 * n + 9, "distracted", 4)]


@pytest.mark.parametrize("length_min", [20, 480])
def test_an_unresponsive_driver_comes_before_one_who_looks_away(tmp_path, length_min):
    events = shift("a", 0, 70, *GLANCES, driver_id="Ann")
    events += shift("b", 0, length_min, *closure(60, 7), *closure(600, 25), driver_id="Bo")
    assert text(page_of(tmp_path, events), "verdict") == (
        "Drivers were unresponsive twice. This was driver Bo . "
        "The worst sleep was on Mon 9 Mar at 00:10, in vehicle b with driver Bo . It lasted 25 s."
    )
    assert table(tmp_path, "drivers", "driver") == [("Bo",), ("Ann",)]
    assert table(tmp_path, "vehicles", "vehicle") == [("b",), ("a",)]


def test_a_sleeper_with_no_card_is_named_by_the_vehicle(tmp_path):
    events = shift("a", 0, 70, *GLANCES, driver_id="Ann") + shift("c", 0, 70, driver_id="Cy")
    events += shift("b", 0, 70, *closure(60, 7), *closure(600, 4))
    events += shift("d", 3 * HOUR, 70, *closure(60, 2), driver_id="Di")
    shown = text(page_of(tmp_path, events), "verdict")
    assert "the driver of vehicle b , who was unresponsive once and fell asleep once." in shown
    assert "Ann" not in shown


def test_the_worst_hour_is_one_of_sleep_and_not_one_of_glances(tmp_path):
    events = shift("a", 0, 60, *GLANCES) + shift("b", 3 * HOUR, 60, *closure(60, 4))
    assert "The worst hour was 03:00 to 04:00" in text(page_of(tmp_path, events), "hours")


def test_one_sleep_is_told_once(tmp_path):
    page = page_of(tmp_path, shift("a", 0, 70, *closure(60, 4), driver_id="Ann"), "--fleet")
    assert headline(page) == ("danger", "Drivers fell asleep once.")
    assert headline(member(tmp_path, "driver", "Ann"))[1] == "This driver fell asleep once."


def died_and_came_back(**fields):
    """It is last heard at 02:00 on Monday 9 March, on the move, and next on Friday."""
    died = records("a", 0, *minutes(1, 120, **fields), driver_id="Ann")
    return died + shift("a", 4 * DAY + 2 * HOUR, 60) + shift("b", 5 * DAY, 60)


@pytest.mark.parametrize("speed_kmh", [80, None])
def test_a_unit_that_died_and_came_back_is_not_free_of_problems(tmp_path, speed_kmh):
    page = page_of(tmp_path, died_and_came_back(speed_kmh=speed_kmh))
    silence = "It sent nothing for 4 days, from Mon 9 Mar at 02:00 to Fri 13 Mar at 02:00."
    assert f"a Was silent {silence}" in text(page, "units")
    assert "1 unit with no known problem b" in text(page, "units")
    for shown in (page, member(tmp_path, "vehicle", "a"), member(tmp_path, "driver", "Ann")):
        assert headline(shown)[0] == "fault"
        assert "Driver watched Not known" in text(shown, "totals")
    assert table(tmp_path, "vehicles", "vehicle", "hours_silent") == [("a", "96.0"), ("b", "0.0")]


@pytest.mark.parametrize(
    ("first", "last", "contact", "hours_silent"),
    [(9, 10, "silent", 46), (11, 11, "silent", 24), (13, 13, "parked", 2), (14, 14, "parked", 0)],
)
@pytest.mark.parametrize("restarted", [True, False])
def test_contact_is_judged_within_the_dates(
    tmp_path, restarted, first, last, contact, hours_silent
):
    events = died_and_came_back()
    if not restarted:
        events = shift("a", 0, 99 * 60)
        events = [*events[:120], *events[98 * 60 :], *shift("b", 5 * DAY, 60)]
    page_of(tmp_path, events, "--from", f"2026-03-{first:02}", "--to", f"2026-03-{last}")
    row = ("a", contact, f"{hours_silent:.1f}")
    assert row in table(tmp_path, "vehicles", "vehicle", "contact", "hours_silent")


def test_a_death_after_the_dates_is_no_part_of_the_report(tmp_path):
    events = shift("a", 0, 60) + records("a", 2 * DAY, *minutes(1, 9)) + shift("b", 5 * DAY, 60)
    page = page_of(tmp_path, events, "--to", "2026-03-09")
    assert headline(page) == ("good", "No alarm sounded, and 100% of the driving was watched.")


def test_a_unit_with_no_speed_that_is_powered_by_the_key_has_not_died_each_night(tmp_path):
    days = [r for day in range(3) for r in records("a", day * DAY, *minutes(1, 9, speed_kmh=None))]
    assert headline(page_of(tmp_path, days))[0] == "good"


def test_a_truck_that_stops_and_loses_power_within_a_minute_is_parked(tmp_path):
    stopped = records("a", 0, *minutes(1, 9), status(570, speed_kmh=0))
    page_of(tmp_path, stopped + shift("b", DAY, 9))
    assert ("a", "parked") in table(tmp_path, "vehicles", "vehicle", "contact")


def test_no_page_is_green_over_a_blind_spell(tmp_path):
    events = [r for day in range(5) for r in shift("a", day * DAY, 480, driver_id="Ann")]
    for minute in events[100:145]:
        minute["unwatched_s"] = 60
    page = page_of(tmp_path, events)
    for shown in (page, member(tmp_path, "vehicle", "a"), member(tmp_path, "driver", "Ann")):
        assert headline(shown)[0] == "fault"
        assert "not watched was 45 min" in text(shown, "verdict")
    assert "a Not watching It did not watch the driver for 45 min" in text(page, "units")


def test_the_fleet_is_not_green_with_two_of_three_units_dead(tmp_path):
    dead = [r for name in "ab" for r in records(name, 0, *minutes(1, 30))]
    page = page_of(tmp_path, dead + shift("c", 2 * DAY, 480))
    assert headline(page)[0] == headline(member(tmp_path, "vehicle", "a"))[0] == "fault"
    assert "2 units need attention" in text(page, "verdict")
    assert headline(member(tmp_path, "vehicle", "c"))[0] == "good"


def test_the_fleet_is_not_green_over_a_file_that_stops_short(tmp_path):
    assert headline(page_of(tmp_path, seconds(1, 40, source="file"), "--fleet"))[0] == "fault"


def test_a_trip_keeps_its_link_as_more_of_its_records_arrive(tmp_path):
    events, links = shift("a", HOUR, 30, *closure(200, 2)), []
    for known in ([event for event in events if event["type"] == "alert"], events):
        page_of(tmp_path, known, "--fleet")
        links += table(tmp_path, "trips", "page")
    assert links == [links[0]] * 2


def with_causes(events, *causes):
    for event, cause in zip(events, causes, strict=False):
        event["evidence"] = event.get("evidence", {}) | {"cause": cause}
    return events


def test_eyes_shut_in_a_yawn_are_never_called_sleep(tmp_path):
    yawns = *with_causes(closure(9, 4), "eyes_shut", "yawn"), *with_causes(closure(50, 2), "yawn")
    page = page_of(tmp_path, drive(90, *yawns))
    assert headline(page)[0] == "notice"
    assert "Alarms 2 Longest sleep None" in text(page, "totals")
    assert "asleep" not in text(page).lower()
    page = page_of(tmp_path, shift("a", 0, 70, *yawns) + shift("b", 0, 70, *spell(9, "drowsy", 60)))
    assert headline(page) == ("warning", "Drivers were drowsy once.")
    counts = table(tmp_path, "vehicles", "vehicle", "sleep_alarms", "yawn_alarms")
    assert counts == [("b", "0", "0"), ("a", "0", "2")]


def test_eyes_that_stay_shut_after_a_yawn_are_sleep(tmp_path):
    page = page_of(tmp_path, drive(90, *with_causes(closure(9, 5), "yawn", "eyes_shut")))
    assert headline(page)[1] == "The driver fell asleep once."


@pytest.mark.parametrize(
    ("kind", "fields", "words"),
    [
        ("distracted", {"evidence": {"turned": "eyes"}}, "Only the eyes turned"),
        ("distracted", {"evidence": {"turned": "head"}}, "The head turned"),
        ("distracted", {"evidence": {"cause": "low_lids"}}, "The eyelids stayed low while"),
        ("driver_unseen", {"evidence": {"cause": "seat_region_needed"}}, "so set a seat region"),
        ("driver_unseen", {"level": 2}, "so the driver may have been asleep"),
        ("distracted", {"settings": "winter"}, "Settings: winter"),
        ("distracted", {"settings": "local"}, "Settings: the unit's own"),
        ("microsleep", {"clip": True}, "The unit saved a clip, but this report has no copy"),
    ],
)
def test_what_an_alert_says_is_put_into_words(tmp_path, kind, fields, words):
    assert words in text(page_of(tmp_path, drive(30, *spell(5, kind, 2, **fields))), "alerts")


@pytest.mark.parametrize("gaze", [[], [0, -30, None]])
def test_gaze_is_drawn_if_it_was_measured(tmp_path, gaze):
    lists = dict.fromkeys(["left", "right", "yaw", "pitch"], (1, 1, 1))
    lists |= {"times": [4, 5, 6], "eyes": "ooo", "gaze_yaw": gaze, "gaze_pitch": gaze}
    events = drive(30, *spell(5, "distracted", 2), {"type": "curves", "t": 7, **lists})
    shown = text(page_of(tmp_path, events), "alerts")
    assert ("Head up to 60°" in shown, "Gaze up to 60°" in shown) == (True, bool(gaze))


def test_a_dismissed_alert_leaves_the_ranking_and_stays_visible(tmp_path):
    events = shift("a", 0, 70, *closure(60, 9)) + shift("b", 0, 70, *GLANCES)
    review = {"type": "review", "device": "a", "boot": "0", "seq": 2, "t": 63, "verdict": "false"}
    page = page_of(tmp_path, [review, *events])
    assert headline(page)[0] == "notice"
    assert table(tmp_path, "vehicles", "vehicle", "dismissed_alerts") == [("b", "0"), ("a", "1")]
    trip = next((tmp_path / "page-files").glob("trip-a-*")).read_text()
    assert re.search("Dismissed 1 .* 00:01:01 Unresponsive 9 s", text(trip, "alerts"))
    page = page_of(tmp_path, [review, *events, review | {"verdict": "real"}])
    assert headline(page)[0] == "critical"


@pytest.mark.parametrize("options", [(), ("--fleet",)])
def test_a_report_keeps_its_copy_of_a_clip_that_the_unit_has_expired(tmp_path, options):
    (tmp_path / "clips").mkdir()
    (clip := tmp_path / "clips" / "0_45000_55000.webm").write_bytes(b"video")
    alerts = records("a", 0, *closure(50, 2), alert(200, "microsleep", "start"))
    journal = old_journal(tmp_path / "journal.sqlite", alerts)
    for _ in range(3):
        page_of(tmp_path, journal, *options)
        clip.unlink(missing_ok=True)
        (page,) = (path for path in tmp_path.rglob("*.html") if "<video" in path.read_text())
        (link,) = re.findall('<video.* src="(.*?)#t=4.0"', page.read_text())
        assert (page.parent / link).read_bytes() == b"video"
    page_of(tmp_path, shift("z", 0, 9), "--fleet")
    assert (page.parent / link).is_file()


def test_a_trip_without_clips_says_why(tmp_path):
    assert "only if they are turned on" in text(
        page_of(tmp_path, drive(9, *closure(2, 2))), "no-clips"
    )
