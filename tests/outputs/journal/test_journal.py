import dataclasses
import os
import random
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from edge.errors import InputError
from edge.events import Summary
from edge.outputs import messages
from edge.outputs.journal.ageing import DAY_S
from edge.outputs.journal.labels import Clock, Sender
from edge.outputs.journal.outbox import Outbox
from edge.outputs.journal.reader import read_journal
from edge.outputs.journal.store import Journal, Row, journal_path
from edge.outputs.messages import device_id, encode
from edge.settings import DeviceSettings, JournalSettings, load_settings
from tests.outputs.samples import alert, kept, status
from tools.measure.delivery_rig import Subscriber, wait_until

SENDER = Sender("cab7", "camera")
NOW = 1_800_000_000


def stored(count, first=1):
    alerts = (replace(SENDER.stored(alert(seq)), seq=seq) for seq in range(first, first + count))
    return [Row("alert", each.boot, each.seq, encode(each)) for each in alerts]


def opened(path, clock=None, to_send=("alert",)):
    return closing(Journal(path, JournalSettings(alerts=1000), clock or Clock(), to_send))


def fill(path, alerts, delivered=()):
    with opened(path) as journal:
        journal.write(alerts, delivered)


def format_1(path):
    path.parent.mkdir()
    with closing(sqlite3.connect(path)) as db:
        db.executescript((Path(__file__).parent / "journal_format_1.sql").read_text())


@pytest.fixture
def outbox(journal, monkeypatch):
    monkeypatch.setattr("edge.outputs.journal.outbox.Outbox.retry_s", 0.02)
    made = []

    def make():
        made.append(
            Outbox(journal, JournalSettings(alerts=100), Sender("cab7", "camera"), ["alert"])
        )
        assert made[-1].opened.wait(20)
        return made[-1]

    yield make
    for each in made:
        each.join(time.monotonic() + 20)


def test_delivered_alerts_stay_for_the_report_but_are_not_sent_again(journal):
    alerts = stored(5)
    fill(journal, alerts, delivered=alerts[:3])
    assert [row[1] for row in read_journal(journal).rows] == [row.text for row in alerts]
    with opened(journal) as reopened:
        assert reopened.waiting("alert", -1) == alerts[3:]
    assert journal.stat().st_mode & 0o077 == 0


def test_the_file_stops_growing(journal):
    sizes = []
    for batch in range(8):
        fill(journal, stored(500, first=1 + batch * 500))
        sizes.append(journal.stat().st_size)
    assert [entry.seq for entry in kept(journal)] == list(range(3001, 4001))
    assert sizes[-1] < sizes[3] * 1.1


def test_a_format_1_journal_is_read_unchanged_and_migrates_whole(journal, start, broker):
    format_1(journal)
    before, contents = journal.read_bytes(), read_journal(journal)
    assert [(e.seq, e.phase, e.position) for e in contents.records] == [
        (1, "start", (51.5, -0.125)),
        (2, "end", None),
    ]
    assert journal.read_bytes() == before
    with Subscriber(broker.port) as office:
        years_later = Clock(wall=lambda: NOW + 1000 * DAY_S)
        start(mqtt={"url": broker.url}, clock=years_later).close()
        wait_until(lambda: len(office.on("availability")) == 2)
    assert [message["duration"] for message in office.json("alert")] == [1.6]
    assert [row[1] for row in read_journal(journal).rows] == [row[1] for row in contents.rows]


def test_the_settings_of_format_1_still_name_the_journal(tmp_path):
    (tmp_path / "old.toml").write_text('[mqtt]\njournal = "/data/j"\njournal_alerts = 500\n')
    assert load_settings(tmp_path / "old.toml").journal == JournalSettings(
        file="/data/j", alerts=500
    )


def test_a_live_unit_keeps_a_record_without_a_broker_and_a_replay_only_where_told(
    start, journal, tmp_path
):
    for kind, table in [("file", {}), ("camera", {"enabled": False})]:
        with start(kind, journal=table) as outputs:
            outputs.send([status(), alert()])
    assert not journal.parent.exists()
    for kind, path, table in [
        ("camera", journal, {}),
        ("file", tmp_path / "replay", {"file": str(tmp_path / "replay")}),
    ]:
        with start(kind, journal=table) as outputs:
            outputs.send([status(), alert(), Summary(8, 80, None)])
        assert [len(kept(path, name)) for name in ("alert", "minute", "trip")] == [1, 1, 1]


def test_what_was_kept_with_no_broker_is_not_sent_to_a_later_one(start, broker, subscriber):
    with start() as outputs:
        outputs.send([status(), alert(), Summary(8, 80, None)])
    start(mqtt={"url": broker.url}).close()
    wait_until(lambda: len(subscriber.on("availability")) == 2)
    assert {message.topic.split("/")[-1] for message in subscriber.received} == {
        "state",
        "availability",
    }


def test_records_are_erased_by_age_but_an_alert_waits_for_its_broker(journal):
    day = 0
    clock = Clock(lambda: NOW + day * DAY_S, lambda: day * DAY_S)
    old, waiting, recent = stored(3)
    with opened(journal, clock) as writer:
        writer.write([old._replace(text=old.text.replace(b"cab7", b"gone")), waiting], [old])
        day = 34
        writer.write([recent], [recent])
        assert len(kept(journal)) == 3
        day = 36
        writer.write([])
    assert [entry.seq for entry in kept(journal)] == [2, 3]
    assert b"gone" not in journal.read_bytes()
    with opened(journal, clock, to_send=()):
        assert [entry.seq for entry in kept(journal)] == [3]


def a_run(journal, *readings, first=None):
    """The clock's day at the start, then after each further hour. Returns the alerts kept."""
    hour = 0
    clock = Clock(lambda: NOW + readings[hour] * DAY_S + hour * 3600, lambda: hour * 3600)
    with opened(journal, clock, ()) as writer:
        for hour in range(len(readings)):
            writer.write(stored(1, first) if first and hour == len(readings) - 1 else [])
    return [entry.seq for entry in kept(journal)]


@pytest.mark.parametrize("behind", [90, NOW / DAY_S], ids=["months", "1970"])
def test_setting_a_slow_clock_erases_neither_migrated_alerts_nor_earlier_runs(journal, behind):
    format_1(journal)
    assert a_run(journal, -behind, first=3) == [1, 2, 3]
    assert a_run(journal, -behind, 0, first=4) == [1, 2, 3, 4]
    assert a_run(journal, 27) == [1, 2, 3, 4]
    assert a_run(journal, 36) == []


@pytest.mark.parametrize("readings", [(0, 7000, 0), (7000, 0)], ids=["later", "from the start"])
def test_a_clock_that_is_years_ahead_for_a_while_neither_erases_nor_preserves(journal, readings):
    a_run(journal, 0, first=1)
    assert a_run(journal, *readings, first=2) == [1, 2]
    assert a_run(journal, 36) == []


def test_nights_count_on_a_board_that_starts_each_day_at_the_same_old_date(journal):
    a_run(journal, 0, first=1)
    left = [a_run(journal, -400, day, first=day) for day in range(6, 40, 6)]
    assert [1 in seqs for seqs in left] == [True] * 5 + [False]


@pytest.mark.parametrize(
    ("change", "cause"), [("user_version = 3", "newer"), ("application_id = 0", "not a lidwatch")]
)
def test_a_newer_or_foreign_database_is_left_untouched(journal, outbox, change, cause):
    fill(journal, stored(1))
    with closing(sqlite3.connect(journal)) as db:
        db.execute(f"PRAGMA {change}")
    before = journal.read_bytes()
    assert outbox().stuck()
    with pytest.raises(InputError, match=cause):
        read_journal(journal)
    assert journal.read_bytes() == before


def test_a_journal_that_is_no_plain_file_is_left_alone(journal, outbox, caplog):
    journal.parent.mkdir()
    os.mkfifo(journal)
    assert outbox().stuck()
    assert "not a plain file" in caplog.text
    assert list(journal.parent.iterdir()) == [journal]


DAMAGE = {
    "a page in the middle": lambda file: file[: 12 * 4096] + b"\xff" * 4096 + file[13 * 4096 :],
    "cut short": lambda file: file[: -2 * 4096],
    "a garbled record": lambda file: file.replace(b'"seq":40,', b'"seq"\xff40,'),
    "all overwritten": lambda file: b"\xa5" * len(file),
    "all gone": lambda file: b"",
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_journal_says_how_many_alerts_were_lost_and_the_rest_still_go(
    journal, outbox, caplog, damage
):
    fill(journal, stored(95))
    journal.write_bytes(damaged := DAMAGE[damage](journal.read_bytes()))
    seen = None if damage.startswith("all") else read_journal(journal)
    box = outbox()
    assert Path(f"{journal}.damaged-1").read_bytes() == damaged
    lost = 95 - len(box.alerts)
    assert (0 < lost < 35 and seen.damaged and seen.lost_alerts == lost) if seen else lost == 95
    assert f"{lost} alert messages were lost" in caplog.text
    assert wait_until(lambda: kept(journal, "damage"))[0].lost_alerts == lost
    assert [entry.seq for entry in kept(journal)] == [row.seq for row in box.alerts]
    assert not read_journal(journal).damaged


@pytest.mark.parametrize("seed", range(20))
def test_any_damage_leaves_a_journal_that_works(journal, seed):
    fill(journal, stored(30))
    chance, contents = random.Random(seed), bytearray(journal.read_bytes())
    at = chance.choice([0, 16, 100, 3900, 4096, 8192, chance.randrange(len(contents))])
    contents[at : at + 40] = chance.randbytes(40)
    journal.write_bytes(contents)
    fill(journal, stored(1, first=31))
    assert kept(journal)[-1].seq == 31


def test_a_write_cut_short_is_undone_and_reading_changes_nothing(journal):
    fill(journal, stored(200))
    program = f"""
import os, sqlite3
db = sqlite3.connect({str(journal)!r})
db.execute("PRAGMA cache_size = 1")
db.execute("UPDATE records SET record = zeroblob(900)")
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
    before = journal.read_bytes()
    assert len(kept(journal)) == 200
    assert journal.read_bytes() == before
    assert Path(f"{journal}-journal").exists()
    with opened(journal) as reopened:
        assert len(reopened.waiting("alert", -1)) == 200


def test_alerts_wait_in_memory_until_the_disk_can_be_written(journal, outbox):
    journal.parent.write_text("in the way")
    box = outbox()
    box.add(SENDER.stored(alert(1)))
    assert box.stuck()
    assert len(box) == 1
    journal.parent.unlink()
    wait_until(lambda: not box.stuck())
    assert [entry.t for entry in kept(journal)] == [1]


def test_a_full_disk_loses_nothing_once_there_is_room(journal, outbox, monkeypatch):
    connect, pages = sqlite3.connect, 8

    def on_a_small_disk(*args, **options):
        db = connect(*args, **options)
        db.execute(f"PRAGMA max_page_count = {pages}")
        return db

    monkeypatch.setattr(sqlite3, "connect", on_a_small_disk)
    box = outbox()
    for t in range(60):
        box.add(SENDER.stored(alert(t)))
    wait_until(box.stuck)
    pages = 1000
    wait_until(lambda: not box.stuck())
    assert [entry.t for entry in kept(journal)] == list(range(60))
    assert not list(journal.parent.glob("*damaged*"))


def test_a_backlog_longer_than_the_limit_on_alerts_is_not_sent_twice(journal):
    with opened(journal, to_send=["minute"]) as writer:
        writer.write([Row("minute", "a", seq, b"{}") for seq in range(300)])
    box = Outbox(journal, JournalSettings(alerts=100), SENDER, ["minute"])
    wait_until(lambda: len(box) == 300)
    box.delivered([box.take(alerts=False, others=True) for _ in range(300)])
    box.join(time.monotonic() + 20)
    with opened(journal) as reopened:
        assert reopened.waiting("minute", -1) == []


def test_a_second_monitor_does_not_send_the_first_ones_alerts(journal, outbox, caplog):
    fill(journal, stored(3))
    assert (len(outbox()), len(outbox())) == (3, 0)
    assert "another monitor" in caplog.text


def test_age_follows_the_uptime_and_is_a_floor_after_a_power_cut():
    sender = Sender("cab7", "camera", Clock(lambda: 0, lambda: 1000.0))
    entry = sender.stored(alert())

    def ageing(entry, uptime):
        sent = dataclasses.replace(sender, clock=Clock(uptime=lambda: uptime)).aged(entry)
        return sent.age, sent.age_exact, sent.live

    assert ageing(entry, 1000.5) == (0.5, True, True)
    assert ageing(entry, 1600.0) == (600, True, False)
    assert ageing(replace(entry, boot="crashed"), 1002.0) == (2, True, False)
    assert ageing(replace(entry, boot="last", kernel_boot="night"), 4.0) == (4, False, False)


def test_the_journal_lives_in_the_state_directory(monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", "/xdg")
    monkeypatch.setenv("STATE_DIRECTORY", "/var/lib/lidwatch:/var/lib/other")
    assert journal_path(JournalSettings()) == Path("/var/lib/lidwatch/journal.sqlite")
    monkeypatch.delenv("STATE_DIRECTORY")
    assert journal_path(JournalSettings()) == Path("/xdg/lidwatch/journal.sqlite")


def test_units_cloned_from_one_card_get_different_names(tmp_path, monkeypatch):
    (tmp_path / "serial").write_text("10000000a1b2c3d4\0")
    monkeypatch.setattr(messages, "BOARD_SERIAL", tmp_path / "serial")
    monkeypatch.setattr("socket.gethostname", lambda: "cab#7/a.local")
    assert device_id(DeviceSettings()) == "cab_7_a-a1b2c3d4"
