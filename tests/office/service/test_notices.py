"""Who is told what, and when."""

import sqlite3
import threading
from contextlib import ExitStack
from itertools import permutations
from urllib.parse import parse_qsl

import pytest

from edge.office.service.delivery import Courier, destinations
from edge.office.web.views import Views
from tests.office.service.rig import FarEnd, soon


def sleep(desk, ago=0):
    stages = ("microsleep", "sleep")
    starts = [desk.alert(kind, ago=ago + 4 - 2 * n) for n, kind in enumerate(stages)]
    return starts + [desk.alert(kind, "end", ago, duration=5) for kind in stages]


def test_an_episode_is_told_once_in_any_order_and_with_repeats(desk):
    for count, order in enumerate(permutations(range(4)), 1):
        desk.now += 60
        messages = sleep(desk)
        desk.hears(*(messages[index] for index in order * 2))
        assert desk.notices() == ["cab: Asleep"] * count
    assert len(desk.notices(destination="Traccar")) == 24
    assert desk.store.value("SELECT count(*) FROM records") == 96


def test_what_the_driver_did_not_hear_is_not_told_until_it_sounds(desk):
    desk.hears(desk.alert("drowsy", muted=True))
    assert desk.notices() == []
    desk.now += 600
    desk.hears(desk.alert("drowsy", "end", muted=True, continued=True))
    desk.hears(desk.alert("drowsy", continued=True))
    assert desk.notices() == ["cab: Drowsy"]
    assert desk.notices("happened") == [pytest.approx(desk.now, abs=0.01)]


def test_only_the_chosen_kinds_are_told(open_desk):
    desk = open_desk(notify={"kinds": ["sleep"]})
    first, second, *_ = sleep(desk)
    desk.hears(desk.alert("distracted"), first)
    assert desk.notices() == []
    desk.hears(second)
    assert desk.notices() == ["cab: Asleep"]


@pytest.mark.parametrize(
    ("causes", "titles", "alarm"),
    [
        (("yawn", "yawn"), [], "general"),
        (("yawn", "eyes_shut"), ["cab: Asleep"], "fatigueDriving"),
        (("eyes_shut", "yawn"), ["cab: Long yawn"], "general"),
    ],
)
def test_a_yawn_is_not_told_as_sleep_and_hides_no_sleep(desk, causes, titles, alarm):
    first, *later = sleep(desk)
    desk.hears(first | {"evidence": {"cause": causes[0]}})
    # Traccar gets one alarm only, so it must not get a yawn that may yet turn out to be sleep.
    assert bool(desk.notices(destination="Traccar")) == (causes[0] != "yawn")
    desk.hears(*(message | {"evidence": {"cause": causes[1]}} for message in later))
    assert desk.notices() == titles
    assert [dict(parse_qsl(form))["alarm"] for form in desk.notices("body", "Traccar")] == [alarm]


@pytest.mark.parametrize("kind", ["drowsy", "hardware_fault"])
def test_a_long_episode_stays_one_however_many_alerts_come_during_it(desk, monkeypatch, kind):
    monkeypatch.setattr("edge.office.service.intake.NEIGHBOURS", 4)
    desk.hears(desk.alert(kind))
    for _ in range(5):
        desk.now += 100
        desk.hears(desk.alert("distracted"), desk.alert("distracted", "end"))
    desk.hears(desk.alert(kind, "end", continued=True), desk.alert(kind, continued=True))
    desk.hears(desk.alert(kind, "end"))
    closed = desk.store.rows("SELECT closed FROM episodes WHERE kind = ?", kind)
    assert [row[0] for row in closed] == [1] and len(desk.notices()) == 1


def test_a_replay_says_so_and_stays_out_of_traccar(desk):
    desk.hears(desk.alert("microsleep", source="sim"))
    assert desk.notices() == ["Replay, not a real driver: cab: Microsleep"]
    assert desk.notices(destination="Traccar") == []


def test_a_replay_is_not_counted_among_the_trucks(desk):
    desk.drives(2, source="file")
    assert "on the road" not in Views(desk.office).attention({})
    assert ">Replay<" in Views(desk.office).units({})


@pytest.mark.parametrize(
    ("fields", "queued_s", "late_s"),
    [
        ({}, 0, 0),
        ({"ago": 900}, 0, 900),
        ({"ago": 900, "age": 0}, 3600, 900),
        ({"ago": 900, "age": 20, "age_exact": False}, 0, 900),
        ({"system_time": "2024-01-01T00:00:00Z"}, 0, 0),
        ({"system_time": "2199-01-01T00:00:00Z", "age": 900}, 0, 900),
        ({"system_time": "1970-01-01T00:00:09Z"}, 3600, 0),
    ],
    ids=["live", "no coverage", "office away", "restarted", "slow clock", "fast clock", "no clock"],
)
def test_how_late_an_alarm_is(desk, fields, queued_s, late_s):
    desk.hears(desk.alert("microsleep", **fields), queued_s=queued_s)
    assert desk.now - desk.notices("happened")[0] == pytest.approx(late_s, abs=1)


def test_a_unit_that_falls_silent_on_the_move_is_told_once_even_after_a_restart(desk, open_desk):
    desk.drives(2)
    desk.gets("lidwatch/cab/availability", b"offline")
    desk.waits(200)  # A tunnel.
    desk.drives(2)
    desk.gets("lidwatch/cab/availability", b"offline")
    desk.waits(280)
    assert desk.notices() == []
    desk.waits(900)
    assert desk.notices() == ["cab: Silent"]
    restarted = open_desk()
    restarted.now = desk.now
    restarted.waits(600)
    assert restarted.notices() == ["cab: Silent"]
    assert [problem.title for problem in restarted.office.watch.problems] == ["Silent"]
    restarted.office.retire("cab")
    assert restarted.office.watch.problems == []


def test_silence_is_noticed_though_the_broker_forgot_the_last_will(desk):
    desk.drives(2)
    desk.waits(2000)
    assert desk.notices() == ["cab: Silent"]


def test_a_truck_that_stops_and_loses_power_is_only_parked(desk):
    desk.drives(2)
    desk.now += 20
    desk.hears(desk.record("status", state="attentive", speed_kmh=0, coverage=1))
    desk.gets("lidwatch/cab/availability", b"offline")
    desk.waits(900)
    assert desk.notices() == []


@pytest.mark.parametrize(("before", "last", "told"), [(80, 0, []), (0, 80, ["cab: Silent"])])
def test_the_last_speed_counts_though_its_state_has_no_figures(desk, before, last, told):
    """As under `withhold_muted`, which blanks the state while the vehicle is slow."""
    desk.drives(2, speed_kmh=before)
    desk.now += 20
    desk.hears(desk.record("status", state="unknown", speed_kmh=last))
    desk.gets("lidwatch/cab/availability", b"offline")
    desk.waits(900)
    assert desk.notices() == told


def test_a_unit_that_was_taken_out_while_parked_can_be_retired_before_it_is_missed(desk):
    desk.drives(2, speed_kmh=0)
    assert "No longer in use" in Views(desk.office).units({})
    desk.office.retire("cab")
    desk.office.watch.look(desk.now + 8 * 86_400)
    assert desk.notices() == []


def test_a_lost_broker_is_told_and_the_units_are_not_blamed(desk):
    desk.drives(2)
    session = desk.office.session
    session.problem, session.connected_at, session.lost_at = "it is down", float("inf"), desk.now
    desk.waits(2500)
    assert desk.notices() == ["The office: No alarm can arrive"]


def test_only_a_fault_that_lasts_is_told(desk):
    desk.drives(1)
    for minutes in (2, 9):
        assert desk.notices() == []
        desk.hears(desk.alert("camera_blocked", evidence={"cause": "covered"}))
        desk.drives(minutes)
        assert desk.notices() == ["cab: Camera blocked"] * (minutes == 9)
        desk.hears(desk.alert("camera_blocked", "end"))
    desk.drives(9, health={"software": "1", "models": "1", "stuck_outputs": ["mqtt", "speaker"]})
    assert desk.notices() == ["cab: Camera blocked", "cab: Faulty"]
    assert "speaker" in desk.notices("body")[1]


def test_a_fault_that_came_and_went_out_of_coverage_is_told(desk):
    desk.hears(desk.alert("driver_unseen", ago=3000), desk.alert("driver_unseen", "end", ago=300))
    assert desk.notices() == ["cab: Out of view"]


def test_a_unit_that_keeps_restarting_is_told_once(desk):
    for start in range(40):
        boot = f"{start:x}"
        desk.gets("lidwatch/cab/availability", b"online")
        desk.hears(*(desk.alert("hardware_fault", phase, boot=boot) for phase in ("start", "end")))
        desk.hears(desk.record("unit", boot=boot, state="failed"))
        desk.gets("lidwatch/cab/availability", b"stopped")
        desk.waits(20)
    assert desk.notices() == ["cab: Silent"]


def test_a_units_text_stays_text(desk):
    name = "<b>@everyone</b>\r\n[a](http://b)&id=x"
    desk.hears(desk.alert("sleep", device="van", driver_id=name, position=[52.5, -1.25]))
    driver = desk.notices("body")[0].splitlines()[2]
    assert "everyone" in driver and "id=x" in driver
    assert not set(driver) & set("<>@[]&") and "://" not in driver
    form = dict(parse_qsl(desk.notices("body", "Traccar")[0]))
    assert (form["id"], form["driverUniqueId"], form["lat"]) == ("860001", name, "52.5")
    assert (form["alarm"], form["speed"]) == ("fatigueDriving", "43.2")


def test_a_failure_is_kept_and_retried_and_shows_no_secret(open_desk, monkeypatch, caplog):
    monkeypatch.setattr("edge.office.service.delivery.FIRST_RETRY_S", 0.01)
    with FarEnd() as far, ExitStack() as stack:
        far.status, stop = 503, threading.Event()
        desk = open_desk(notify={"urls": [far.hook]}, traccar={"url": far.traccar})
        desk.hears(*sleep(desk, ago=1200))
        senders = destinations(desk.office.settings)
        couriers = [Courier(desk.store, *sender) for sender in senders.items()]
        threads = [threading.Thread(target=c.run, args=[stop], daemon=True) for c in couriers]
        for thread in threads:
            thread.start()
        stack.callback(stop.set)
        hook = next(iter(senders))
        soon(lambda: desk.notices("tries", hook)[0] > 1)
        views = Views(desk.office)
        assert "503" in views.attention({}) and "503" in views.notifications({})
        far.status = 200
        soon(lambda: "does not know this unit" in (desk.notices("error", "Traccar")[0] or ""))
        far.devices.add("cab")
        soon(lambda: far.notifications and far.alarms)
        stop.set()
        for thread in threads:
            thread.join()
    assert "Not delivered" not in views.attention({})
    (told,) = far.notifications
    assert told["title"] == "Late: cab: Asleep"
    assert told["message"].startswith("This message is late. It happened 20 min ago.")
    assert far.alarms[0]["timestamp"] == pytest.approx(desk.now - 1204, abs=1)
    assert "s3cr3t" not in caplog.text + hook


def test_a_full_disk_is_told_and_nothing_is_half_stored(desk):
    told, stop = [], threading.Event()
    desk.store.run(f"PRAGMA max_page_count = {desk.store.value('PRAGMA page_count')}")
    with pytest.raises(sqlite3.OperationalError):  # So the session does not acknowledge it.
        desk.hears(desk.alert("sleep", more="x" * 50_000))
    assert desk.store.rows("SELECT * FROM units") == []
    Courier(desk.store, "phone", lambda *words: told.append(words) or stop.set()).run(stop)
    assert "disk is full" in told[0][1]
    assert "disk is full" in Views(desk.office).attention({})


def test_what_waited_for_a_wrong_url_goes_to_the_corrected_one(open_desk):
    desk = open_desk(notify={"urls": ["json://127.0.0.1:1/wrong"]})
    desk.hears(desk.alert("sleep"))
    wrong = desk.office.destinations[0]
    desk = open_desk(notify={"urls": ["json://127.0.0.1:1/right"]})
    assert desk.notices("due", wrong) == [None]
    assert desk.notices("title", desk.office.destinations[0]) == ["cab: Asleep"]
