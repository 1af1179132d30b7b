"""What the fleet's page and its CSV say."""

import re
import shutil
from urllib.parse import unquote

import pytest

from tests.office.report import truth
from tests.office.report.helper import (
    DAY,
    HOUR,
    SAMPLES,
    closure,
    drive,
    headline,
    lines,
    minutes,
    old_journal,
    page_of,
    records,
    report,
    shift,
    sign_of_life,
    spell,
    status,
    table,
    text,
)
from tests.office.report.week import ZONE, run_week
from tools.measure.delivery_rig import MOSQUITTO

FLEET = [
    *shift("a", 2 * HOUR, 120, *closure(600, 4), *closure(900, 2), driver_id="Ann"),
    *shift("a", DAY + 8 * HOUR, 240, *spell(60, "distracted", 4), driver_id="Bo"),
    *shift("b", DAY + 9 * HOUR, 240, *spell(60, "drowsy", 99), *closure(9, 2, muted=True)),
    *shift("c", DAY + 9 * HOUR, 5, *closure(60, 2), driver_id="Cy"),
]


def captured(events):
    return "".join(f"lidwatch/{e['device']}/{e['type']} {lines([e])}" for e in events).encode()


def test_drivers_and_vehicles_are_ranked_with_their_alarms_an_hour(tmp_path):
    page = page_of(tmp_path, captured(FLEET))
    assert headline(page) == ("danger", "Drivers fell asleep once and had 2 microsleeps.")
    assert table(tmp_path, "drivers", "driver", "hours_driven", "alarms", "alarms_per_hour") == [
        ("Ann", "2.0", "2", "1.0"),
        ("Cy", "0.0833", "1", "12.0"),
        ("Bo", "4.0", "1", "0.25"),
        ("", "4.0", "1", "0.25"),
    ]
    assert "1 a Asleep 0.50 6.0 h 2 0 1 100% 2 c 12 5 min 1 0 0 100% 3 b 0.25" in text(
        page, "vehicles"
    )
    assert "02:00 to 03:00 , with 2.00 sleep alarms for each hour driven" in text(page, "hours")


@pytest.mark.parametrize(
    "form",
    [
        lambda: lines(FLEET).encode(),
        lambda: captured(FLEET + FLEET[100:400] + FLEET[::3]),
        lambda: captured(FLEET[::-1]),
        lambda: captured(sorted(FLEET, key=lambda event: event["t"])),
        lambda: b"\xef\xbb\xbf" + captured(FLEET).replace(b"\n", b"\r\n"),
        lambda: captured(FLEET).replace(b"lidwatch/", b"2026-03-09T10:00:00+0000 lidwatch/"),
        lambda: captured(
            x for e in FLEET for x in (e, status(e["t"], device=e["device"], boot=e["boot"]))
        ),
        lambda: captured(FLEET) + b'homeassistant/x/config {"name":1}\ndepot/door open\n',
        lambda: captured(FLEET) + b'lidwatch/a/clip {"type":"no_clip","id":"1","reason":"off"}\n',
    ],
    ids=[
        "no topics",
        "repeats",
        "reversed",
        "interleaved",
        "windows",
        "stamped",
        "states",
        "other topics",
        "answers to the office",
    ],
)
def test_the_same_messages_give_the_same_page(tmp_path, form):
    assert page_of(tmp_path, form()) == page_of(tmp_path, captured(FLEET))


def test_a_fleet_too_large_for_memory_gives_the_same_page(tmp_path, monkeypatch):
    in_memory = page_of(tmp_path, captured(FLEET))
    monkeypatch.setattr("edge.office.history.spool.HELD_ENTRIES", 7)
    assert page_of(tmp_path, captured(sorted(FLEET, key=lambda event: event["t"]))) == in_memory


@pytest.mark.parametrize("topics", [True, False])
def test_a_capture_of_the_last_release(tmp_path, topics):
    capture = (SAMPLES / "capture_format_1.txt").read_text()
    capture = capture if topics else re.sub(r"(?m)^\S+ ", "", capture)
    page = page_of(tmp_path, (capture + capture).encode())
    assert table(tmp_path, "vehicles", "vehicle", "sleep_alarms", "alarms", "contact") == [
        ("cab1", "2", "3", "parked"),
        ("cab2", "1", "1", "parked"),
    ]
    assert "Played from a file" in text(page)
    assert not text(page, "notes")


@pytest.mark.parametrize("restarted", [True, False])
def test_three_weeks_of_an_old_journal_are_dated_trips(tmp_path, restarted):
    days = range(0, 21 * DAY, 2 * DAY)
    if restarted:
        alerts = [r for day in days for r in records("cab", day + 22 * HOUR, *closure(90, 4))]
    else:
        alerts = records("cab", 22 * HOUR, *(e for day in days for e in closure(day + 90, 4)))
    page = page_of(tmp_path, old_journal(tmp_path / "j", alerts))
    assert table(tmp_path, "trips", "start", "alarms") == [
        (f"2026-03-{day:02d} 22:01:31+00:00", "1") for day in range(9, 30, 2)
    ]
    assert "Sun 29 Mar, 22:01 to 22:01 cab The driver fell asleep once." in text(page, "trips")
    assert "The driving time was not recorded" in text(page, "vehicles")
    assert "1 not known" in text(page, "units")


def test_a_journal_and_a_capture_of_one_unit_count_once(tmp_path):
    journal = old_journal(tmp_path / "j", [e for e in FLEET[:130] if e["type"] == "alert"])
    assert page_of(tmp_path, captured(FLEET), journal) == page_of(tmp_path, captured(FLEET))


def test_event_files_are_a_vehicle_each(tmp_path):
    (tmp_path / "van.jsonl").write_text(lines(drive(60, *closure(5, 2))))
    page_of(tmp_path, drive(30), tmp_path / "van.jsonl", tmp_path / "van.jsonl")
    assert table(tmp_path, "vehicles", "vehicle", "alarms") == [("van", "1"), ("trip", "0")]


def test_a_date_range_cuts_at_local_midnight(tmp_path):
    night = shift("a", 21 * HOUR, 240, *closure(HOUR + 9, 2), *closure(2 * HOUR + 9, 2))
    dates = "--from", "2026-03-10", "--to", "2026-03-10", "--timezone", "Europe/Warsaw"
    page_of(tmp_path, night + shift("b", 0, 60), *dates)
    assert table(tmp_path, "trips", "start", "hours_driven", "alarms") == [
        ("2026-03-10 00:00:00+01:00", "2.0", "1")
    ]


def test_what_has_no_date_is_said_to_be_left_out_of_a_range(tmp_path):
    page = page_of(tmp_path, drive(60, *closure(5, 2)), "--from", "2026-03-10")
    assert text(page, "notes") == "Left out because there is no date: 1 trip."


@pytest.mark.parametrize("told_by", ["system_time", "utc"])
def test_a_clock_that_is_set_late_dates_the_whole_run(tmp_path, told_by):
    run = shift("a", 8 * HOUR, 60)
    for record in run:
        true, record["system_time"] = record["system_time"], "2025-01-01T00:00:00+00:00"
        if record["t"] > 600:
            record[told_by] = true
    assert text(page_of(tmp_path, run), "date") == "Mon 9 Mar 2026, 08:00 to 09:00"


def test_rests_and_changes_of_driver_divide_one_run_into_trips(tmp_path):
    standing = {"driving_s": 0, "speed_kmh": 0}
    run = records(
        "a",
        0,
        *(minutes(1, 60) + minutes(61, 105, **standing) + minutes(106, 165)),
        *minutes(166, 225, driver_id="Bo", trip=2),
        *minutes(226, 600, driver_id="Bo", trip=2, **standing),
        *closure(400 * 60, 900, muted=True, driver_id="Bo", trip=2),
        *minutes(2000, 2029, driver_id="Bo", trip=3),
        sign_of_life(2029 * 60, "parked"),
        driver_id="Ann",
    )
    page_of(tmp_path, run)
    assert table(tmp_path, "trips", "driver", "hours_driven", "muted_alerts", "verdict") == [
        ("Ann", "2.0", "0", "No sign of fatigue was found."),
        ("Bo", "1.0", "0", "No sign of fatigue was found."),
        ("Bo", "0.0", "1", "The vehicle was not driven."),
        ("Bo", "0.5", "0", "No sign of fatigue was found."),
    ]


def test_a_replay_never_counts_among_live_trips(tmp_path):
    replay = shift("a-replay", 0, 90, *closure(9, 9), source="file", driver_id="Ann")
    page = page_of(tmp_path, FLEET + replay)
    assert headline(page) == headline(page_of(tmp_path, FLEET))
    assert text(page, "notes") == "Replayed, and so not counted: 1 trip."


def test_a_unit_that_shares_only_alerts_is_counted_and_has_no_rate(tmp_path):
    bare = {"type": "status", "t": 2, "state": "standby", "coverage": None}
    quiet = records("d", 0, bare, *closure(90, 2), sign_of_life(99, "parked"), driver_id="Ann")
    page = page_of(tmp_path, FLEET + quiet)
    assert table(tmp_path, "drivers", "driver", "alarms", "alarms_per_hour")[0] == (
        "Ann",
        "3",
        "1.0",
    )
    assert "because the driving time was not recorded: 1 alarm" in text(page, "notes")


def test_a_parked_truck_is_told_from_a_dead_unit(tmp_path):
    stood = minutes(31, 32, driving_s=0, speed_kmh=0)
    no_speed = minutes(1, 30, speed_kmh=None)
    capture = captured(
        records("driving", 2 * DAY, *minutes(1, 30))
        + records("dead", 0, *minutes(1, 30))
        + shift("ignition-off", 0, 30)
        + records("powered-by-the-key", 0, *minutes(1, 30), *stood)
        + records("shut-down", 0, *no_speed, sign_of_life(1800, "stopped"))
        + records("unplugged", 0, *minutes(1, 30), sign_of_life(1800, "stopped"))
        + records("failed", 0, *no_speed, sign_of_life(1800, "failed"))
        + records("just-lost", 2 * DAY, *minutes(1, 30))
        + shift("never-woke", 0, 30, system_time="2026-02-01T00:00:00Z")
        + shift("clock-ahead", 0, 30, system_time="2199-01-01T00:00:00Z")
    )
    capture += b"lidwatch/just-lost/availability offline\nlidwatch/only-a-will/availability offline"
    page = page_of(tmp_path, capture)
    contacts = dict(table(tmp_path, "vehicles", "vehicle", "contact"))
    assert contacts == {
        "driving": "reporting",
        **dict.fromkeys(["ignition-off", "powered-by-the-key", "shut-down"], "parked"),
        **dict.fromkeys(["dead", "unplugged", "failed", "just-lost", "never-woke"], "silent"),
        "only-a-will": "silent",
        "clock-ahead": "parked",
    }
    dead = "dead Silent It was last heard on Mon 9 Mar at 00:30, and then sent nothing for 2 days."
    assert dead in text(page, "units")


def test_badly_aimed_and_faulty_units_are_listed(tmp_path):
    health = {"under_voltage": True, "stuck_outputs": ["mqtt", "buzzer", "j1939"]}
    parked = sign_of_life(1801, "parked")
    events = (
        records("far", 0, *minutes(1, 30, unwatched_s=30, picture="too_small"), parked)
        + shift("weak", 0, 30, sign_of_life(5, "on", health=health))
        + shift("dark", 0, 30, *spell(9, "hardware_fault", 9, evidence={"cause": "a ring is dark"}))
        + shift("fine", 0, 30)
    )
    shown = text(page_of(tmp_path, events), "units")
    assert "dark Faulty A ring is dark (once)." in shown
    assert "far Badly aimed It saw the eyes for 50% of the driving." in shown
    assert "The usual cause was: face too far" in shown
    assert "weak Faulty The buzzer output did not work. The supply voltage was too low." in shown
    assert "The vehicle's data bus could not be read." in shown
    assert "1 unit with no known problem fine Parked" in shown


def test_users_text_stays_text_in_csv_and_in_file_names(tmp_path):
    names = ["=1+1", "@x", "-2", " +3", "a;=b", 'Żółć, "Jo"', "../../up", "ann", "Ann", "x" * 500]
    events = [r for n, name in enumerate(names) for r in shift(name, n, 2, driver_id=name)]
    page = page_of(tmp_path, events)
    exported = ["'=1+1", "'@x", "'-2", "' +3", "a;'=b", *names[5:]]
    assert sorted(table(tmp_path, "trips", "driver", "vehicle")) == sorted(zip(exported, exported))  # noqa: B905
    files = [path.name for path in (tmp_path / "page-files").iterdir()]
    assert len({name.lower() for name in files}) == 3 * len(names) + 4
    assert all(re.fullmatch(r"\w[\w.-]{1,99}", name, re.ASCII) for name in files)
    assert {path.name for path in tmp_path.iterdir()} == {"trip.jsonl", "page.html", "page-files"}
    assert set(re.findall('href="page-files/(.*?)"', page)) == set(files)


def test_links_work_whatever_the_page_is_called(tmp_path):
    (tmp_path / "e").write_text(lines(FLEET))
    assert report(tmp_path / "e", "-o", tmp_path / 'wk #10 "ż"?.html').exit_code == 0
    for page in tmp_path.rglob("*.html"):
        links = re.findall('href="([^#].*?)["#]', page.read_text())
        assert links
        assert all((page.parent / unquote(link)).is_file() for link in links)


def test_a_new_report_removes_the_old_ones_pages_and_nothing_else(tmp_path):
    page_of(tmp_path, FLEET)
    (tmp_path / "page-files" / "trip-notes.html").write_text("mine")
    page_of(tmp_path, shift("z", 0, 9), "--fleet")
    pages = sorted(path.name[:9] for path in (tmp_path / "page-files").glob("*.html"))
    assert pages == ["driver--" + pages[0][8], "trip-note", "trip-z-20", "vehicle-z"]


@pytest.mark.skipif(not (MOSQUITTO and shutil.which("mosquitto_sub")), reason="needs Mosquitto")
def test_counts_equal_the_truth_through_a_real_broker(tmp_path):
    week = run_week(tmp_path, units=4, days=4, shift_minutes=30)
    assert week.mishaps["power cuts on the road"]
    page = tmp_path / "page.html"
    for inputs in ([week.capture], week.journals, [week.capture, *week.journals]):
        assert report(*inputs, "-o", page, "--timezone", ZONE.key).exit_code == 0
        assert [*truth.faults(week, page), *truth.unit_faults(page)] == []
    week.truth[next(key for key in week.truth if key[3] == "sleep")] += 1
    assert len(list(truth.faults(week, page))) >= 5


def test_a_few_seconds_of_driving_give_the_hour_a_count_and_not_a_rate(tmp_path):
    events = records("cab", 0, *minutes(1, 1, driving_s=25), *closure(20, 2))
    assert "00:00 to 01:00 , with 1 sleep alarm." in text(
        page_of(tmp_path, events, "--fleet"), "hours"
    )
