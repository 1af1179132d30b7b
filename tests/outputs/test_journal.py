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
from edge.outputs import messages
from edge.outputs.journal import Journal, journal_path, read_journal
from edge.outputs.messages import Sender, device_id
from edge.outputs.outbox import Outbox
from edge.settings import DeviceSettings, MqttSettings
from tests.outputs.samples import alert
from tools.measure.delivery_rig import wait_until

SENDER = Sender("cab7", "camera")


def stored(count, first=1):
    return [SENDER.label(alert(seq), seq) for seq in range(first, first + count)]


def fill(path, alerts, delivered=()):
    with closing(Journal(path, 1000)) as journal:
        journal.write(alerts, delivered)


@pytest.fixture
def outbox(journal, monkeypatch):
    monkeypatch.setattr("edge.outputs.outbox.RETRY_S", 0.02)
    made = []

    def make():
        made.append(Outbox(journal, 100, Sender("cab7", "camera")))
        assert made[-1].opened.wait(20)
        return made[-1]

    yield make
    for each in made:
        each.join(time.monotonic() + 20)


def test_delivered_alerts_stay_for_the_report_but_are_not_sent_again(journal):
    alerts = stored(5)
    fill(journal, alerts, delivered=alerts[:3])
    assert list(read_journal(journal)) == alerts
    with closing(Journal(journal, 1000)) as reopened:
        assert reopened.undelivered == alerts[3:]
    assert journal.stat().st_mode & 0o077 == 0


def test_the_file_stops_growing(journal):
    sizes = []
    for batch in range(8):
        fill(journal, stored(500, first=1 + batch * 500))
        sizes.append(journal.stat().st_size)
    assert [entry.seq for entry in read_journal(journal)] == list(range(3001, 4001))
    assert sizes[-1] < sizes[3] * 1.1


def test_a_format_1_journal_opens_whole(journal):
    journal.parent.mkdir()
    with closing(sqlite3.connect(journal)) as db:
        db.executescript((Path(__file__).parent / "journal_format_1.sql").read_text())
    assert [(e.boot, e.seq, e.phase) for e in read_journal(journal)] == [
        ("5f0c1a9e77b2", 1, "start"),
        ("5f0c1a9e77b2", 2, "end"),
    ]
    with closing(Journal(journal, 1000)) as reopened:
        assert [entry.duration for entry in reopened.undelivered] == [1.6]


@pytest.mark.parametrize(
    ("change", "cause"), [("user_version = 2", "newer"), ("application_id = 0", "not a lidwatch")]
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


def test_a_damaged_journal_is_set_aside_and_what_is_readable_still_goes(journal, outbox):
    fill(journal, stored(90))
    damaged = journal.read_bytes()[:-4096] + b"\xff" * 4096
    journal.write_bytes(damaged)
    box = outbox()
    assert Path(f"{journal}.damaged-1").read_bytes() == damaged
    assert 50 < len(box) < 90
    wait_until(lambda: len(list(read_journal(journal))) == len(box))
    assert box.take().seq == 1


@pytest.mark.parametrize("seed", range(20))
def test_any_damage_leaves_a_journal_that_works(journal, seed):
    fill(journal, stored(30))
    chance, contents = random.Random(seed), bytearray(journal.read_bytes())
    at = chance.choice([0, 16, 100, 3900, 4096, 8192, chance.randrange(len(contents))])
    contents[at : at + 40] = chance.randbytes(40)
    journal.write_bytes(contents)
    fill(journal, stored(1, first=31))
    assert list(read_journal(journal))[-1].seq == 31


def test_a_write_cut_short_is_undone_and_reading_changes_nothing(journal):
    fill(journal, stored(200))
    program = f"""
import os, sqlite3
db = sqlite3.connect({str(journal)!r})
db.execute("PRAGMA cache_size = 1")
db.execute("UPDATE alerts SET alert = zeroblob(900)")
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
    before = journal.read_bytes()
    assert len(list(read_journal(journal))) == 200
    assert journal.read_bytes() == before
    assert Path(f"{journal}-journal").exists()
    with closing(Journal(journal, 1000)) as reopened:
        assert len(reopened.undelivered) == 200


def test_alerts_wait_in_memory_until_the_disk_can_be_written(journal, outbox):
    journal.parent.write_text("in the way")
    box = outbox()
    box.send(alert(1))
    assert box.stuck()
    assert len(box) == 1
    journal.parent.unlink()
    wait_until(lambda: not box.stuck())
    assert [entry.t for entry in read_journal(journal)] == [1]


def test_a_full_disk_loses_nothing_once_there_is_room(journal, outbox, monkeypatch):
    connect, pages = sqlite3.connect, 3

    def on_a_small_disk(*args, **options):
        db = connect(*args, **options)
        db.execute(f"PRAGMA max_page_count = {pages}")
        return db

    monkeypatch.setattr(sqlite3, "connect", on_a_small_disk)
    box = outbox()
    for t in range(60):
        box.send(alert(t))
    wait_until(box.stuck)
    pages = 1000
    wait_until(lambda: not box.stuck())
    assert [entry.t for entry in read_journal(journal)] == list(range(60))
    assert not list(journal.parent.glob("*damaged*"))


def test_a_second_monitor_does_not_send_the_first_ones_alerts(journal, outbox, caplog):
    fill(journal, stored(3))
    assert (len(outbox()), len(outbox())) == (3, 0)
    assert "another monitor" in caplog.text


def test_age_follows_the_uptime_and_is_a_floor_after_a_power_cut(monkeypatch):
    monkeypatch.setattr(messages, "_uptime", lambda: 1000.0)
    (entry,) = stored(1)
    entry = replace(entry, system_time="1970-01-01T00:00:00.000+00:00")

    def ageing(entry, uptime):
        monkeypatch.setattr(messages, "_uptime", lambda: uptime)
        sent = SENDER.aged(entry)
        return sent.age, sent.age_exact, sent.live

    assert ageing(entry, 1000.5) == (0.5, True, True)
    assert ageing(entry, 1600.0) == (600, True, False)
    assert ageing(replace(entry, boot="crashed"), 1002.0) == (2, True, False)
    assert ageing(replace(entry, boot="last", kernel_boot="night"), 4.0) == (4, False, False)


def test_the_journal_lives_in_the_state_directory(monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", "/xdg")
    monkeypatch.setenv("STATE_DIRECTORY", "/var/lib/lidwatch:/var/lib/other")
    assert journal_path(MqttSettings()) == Path("/var/lib/lidwatch/journal.sqlite")
    monkeypatch.delenv("STATE_DIRECTORY")
    assert journal_path(MqttSettings()) == Path("/xdg/lidwatch/journal.sqlite")


def test_units_cloned_from_one_card_get_different_names(tmp_path, monkeypatch):
    (tmp_path / "serial").write_text("10000000a1b2c3d4\0")
    monkeypatch.setattr(messages, "BOARD_SERIAL", tmp_path / "serial")
    monkeypatch.setattr("socket.gethostname", lambda: "cab#7/a.local")
    assert device_id(DeviceSettings()) == "cab_7_a-a1b2c3d4"
