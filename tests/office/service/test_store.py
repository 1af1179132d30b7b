"""What is stored, what is dropped, and that the office counts as `report` does."""

import json
import random
import time

import msgspec
import pytest

from edge.errors import InputError
from edge.office.demo.past import DAY_S, store_days
from edge.office.service.remote import FLEET
from edge.office.web.views import Views
from edge.outputs.remote.messages import ClipPiece, NoClip, decode_request
from tests.office.service.rig import lidwatch


def requests(desk):
    rows = desk.store.rows("SELECT topic, payload FROM requests")
    return {topic: decode_request(payload) for topic, payload in rows if payload}


def test_the_office_and_a_report_of_its_records_agree(open_desk, tmp_path):
    desk = open_desk(timezone="UTC")
    desk.now -= 160
    office, names = desk.office, ("ash", "beech")
    for name in names:
        store_days(office.intake, name, f"card {name}", time.time() - 60, days=3, hours=5)
        office.counting.count(name)
    desk.drives(2)  # This one is lost in the middle of a minute.
    desk.now += 40
    desk.hears(desk.record("status", state="attentive", speed_kmh=80, coverage=1.0))
    office.counting.count("cab")
    before = office.counting.fleet().totals.alarms
    office.review(desk.store.row("SELECT * FROM episodes WHERE alarm"), "false")
    assert office.counting.fleet().totals.alarms == before - 1 > 3
    (config := tmp_path / "office.toml").write_text('folder = "data"')
    (tmp_path / "all").write_text(lidwatch("office", "records", "--config", config).stdout)
    made = lidwatch("report", tmp_path / "all", "-o", tmp_path / "r.html", "--timezone", "UTC")
    assert made.exit_code == 0
    restarted = Views(open_desk(timezone="UTC").office)  # It has the figures at once.
    for table in ("drivers", "vehicles", "trips"):
        reported = (tmp_path / "r-files" / f"{table}.csv").read_bytes().decode()
        assert restarted.table({"table": table}) == reported


def test_a_trip_under_way_does_not_read_as_a_lost_record(desk):
    for word, headline in (("online", "was still under way"), ("offline", "The record stops")):
        desk.drives(2)
        desk.gets("lidwatch/cab/availability", word.encode())
        desk.office.counting.count("cab")
        (row,) = desk.office.counting.fleet().rows
        assert headline in row.headline.text and row.headline.tone != "good"


def test_a_long_ranking_is_cut_but_all_are_counted_and_can_be_shown(desk, monkeypatch):
    monkeypatch.setattr("edge.office.web.views.ROWS", 11)
    for name in (f"cab{number}" for number in range(13)):
        desk.hears(desk.record("minute", name, driving_s=60), desk.alert("sleep", device=name))
        desk.office.counting.count(name)
    for asked, rows in (({}, 11), ({"all": "vehicle"}, 13)):
        page = Views(desk.office).fleet(asked)
        assert page.count("<tr data-gravity") == rows and "fell asleep 13 times" in page
        assert ('"?all=vehicle#vehicles">Show all 13' in page) != ("<details open>" in page)


def test_old_records_are_erased_only_if_asked(open_desk):
    for tables, boots in (({}, 2), ({"keep_days": 40}, 1)):
        desk = open_desk(**tables)
        for ago in () if tables else (50, 0):
            store_days(desk.office.intake, "cab", "card", time.time() - ago * DAY_S, 1, 1)
        desk.office.counting.count("cab")
        assert desk.store.value("SELECT count(DISTINCT boot) FROM records") == boots
        assert desk.office.counting.fleet().totals.trips == 1


BAD = {
    "cut short": ("cab/alert", b'{"type":"alert","t":'),
    "not text": ("cab/alert", b"\xff\xfe"),
    "nested": ("cab/alert", b'{"x":' + b"[" * 50_000),
    "oversized": ("cab/alert", {"pad": "x" * 100_000}),
    "posing as another": ("van/alert", {}),
    "on another topic": ("cab/minute", {}),
    "its own verdict": ("cab/review", {"type": "review", "verdict": "false"}),
    "no number": ("cab/alert", {"seq": None}),
    "a path for a boot": ("cab/alert", {"boot": "../x"}),
    "a path for a name": ("../alert", {"device": ".."}),
    "a long name": ("cab/alert", {"driver_id": "x" * 5000}),
    "two lines": ("cab\nx/alert", {}),
    "an odd word": ("cab/availability", b"maybe"),
    "an odd answer": ("cab/settings", b"[]"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_message_is_dropped_with_one_line(desk, caplog, name):
    topic, payload = BAD[name]
    if isinstance(payload, dict):
        payload = json.dumps(desk.alert("sleep") | payload).encode()
    desk.gets(f"lidwatch/{topic}", payload)
    (line,) = caplog.messages
    assert line.startswith("dropped a message") and "\n" not in line and len(line) < 300
    for table in ("records", "units", "notices"):
        assert desk.store.rows(f"SELECT * FROM {table}") == []


def test_a_later_releases_record_is_kept(desk, caplog):
    desk.drives(2)
    desk.hears(desk.record("seatbelt", fastened=True))
    desk.office.counting.count("cab")
    assert desk.store.value("SELECT count(*) FROM records") == 3 and not caplog.messages


NUMBERS = [0, -1, 1e-9, 1e10, -1e10, 86_400]
WORDS = ["", "<i>", "end", "sleep", "camera_blocked", "failed", "parked"]
STAMPS = ["<i>", "0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00", "2199-01-01T00:00:00"]
ODD = {
    **dict.fromkeys(("t", "age", "duration", "speed_kmh", "start", "driving_s"), NUMBERS),
    **dict.fromkeys(
        ("kind", "phase", "driver_id", "source", "state", "picture", "settings"), WORDS
    ),
    **dict.fromkeys(("utc", "system_time"), STAMPS),
    **dict.fromkeys(("muted", "continued", "age_exact", "clip"), (True, False)),
    **dict.fromkeys(("seq", "trip"), (0, 2**31 - 1)),
    "position": [[91, 1e300]],
    "evidence": [{"cause": 5, "closed_s": 1e308}, {"cause": "<i>", "<i>": "<i>"}],
    "health": [{"software": "<i>", "models": "", "stuck_outputs": ["<i>"], "settings": "<i>"}, {}],
}


def test_no_values_break_a_page_or_become_markup(desk, caplog):
    chance, views = random.Random(0), Views(desk.office)
    usual = {"kind": "sleep", "phase": "start", "driving_s": 60, "state": "on"}
    for device in (f"cab{number}" for number in range(60)):
        desk.gets(f"lidwatch/{device}/availability", b"online")
        for kind in ("alert", "minute", "status", "unit", "alert"):
            odd = {name: chance.choice(ODD[name]) for name in chance.sample(list(ODD), 3)}
            desk.hears(desk.record(kind, device, **usual) | odd)
        desk.office.counting.count(device)
    desk.waits(0)
    desk.office.watch.look(desk.now + 400)
    shown = [views.fleet({}), views.units({}), views.alerts({"show": "all"})]
    shown += [views.alert({"id": str(n)}) for (n,) in desk.store.rows("SELECT id FROM episodes")]
    assert len(shown) > 60 and not any("<i>" in page for page in shown)
    assert [line for line in caplog.messages if "an alert has a kind" not in line] == []


def test_settings_for_all_reach_later_units_and_a_units_own_come_first(desk):
    remote = desk.office.remote
    desk.drives(1)
    assert requests(desk) == {}
    remote.change_settings("cab", {"volume": 1.0})
    remote.change_settings(FLEET, {"volume": 0.5, "sleep_s": 4.0})
    desk.gets("lidwatch/van/availability", b"online")
    assert {topic: request.values for topic, request in requests(desk).items()} == {
        "lidwatch-to/cab/settings": {"volume": 1.0, "sleep_s": 4.0},
        "lidwatch-to/van/settings": {"volume": 0.5, "sleep_s": 4.0},
    }
    for values in ({"volume": 0.0}, {"volume": float("nan")}, {"share_position": 1.0}):
        with pytest.raises(InputError):
            remote.change_settings(FLEET, values)
    remote.change_settings(FLEET, {})
    assert requests(desk)["lidwatch-to/van/settings"].values == {}


def test_only_a_clip_that_was_asked_for_is_kept_and_a_missing_one_is_explained(desk):
    def answers(answer, device="cab"):
        desk.gets(f"lidwatch/{device}/clip", msgspec.json.encode(answer))

    def asks():
        desk.office.remote.ask_clip(desk.store.row("SELECT * FROM episodes"))
        (request,) = requests(desk).values()
        return request.id

    desk.hears(desk.alert("sleep", clip=True))
    answers(NoClip("cab", asks(), "it has expired"))
    assert "The clip did not come: it has expired." in Views(desk.office).alert({"id": "1"})
    asked = asks()
    answers(ClipPiece("cab", "other", "0a", 8995, 9005, 0, 1, b"unasked"))
    answers(ClipPiece("cab", asked, "0a", 8995, 9005, 0, 1, b"another's"), device="van")
    for index in (2, 0, 2, 1, 0):
        answers(ClipPiece("cab", asked, "0a", 8995, 9005, index, 3, b"abc"[index : index + 1]))
    assert [path.read_bytes() for path in desk.store.folder.glob("clips/*/*")] == [b"abc"]
    assert requests(desk) == {}
