import json
import subprocess
import sys
from contextlib import suppress

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.cli import main
from edge.errors import InputError
from edge.events import Alert, AlertKind
from edge.outputs.journal import Journal
from edge.outputs.messages import Sender
from edge.report.reading import Entry
from tests.report.helper import alert, drive, lines, page_of, seconds, status, text

EVENTS = drive(20, alert(6, "microsleep", "start"), alert(7, "microsleep", "end", duration=2))
CLEAN = lines(EVENTS)
FRAME = '{"type":"frame","t":0.5,"index":1,"mode":"none","eyes":[]}\n'
SAME = {
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "no last newline": CLEAN.rstrip(),
    "blank lines": CLEAN.replace("\n", "\n\n"),
    "frames": CLEAN.replace("\n", "\n" + FRAME),
    "blinks": CLEAN.replace("\n", '\n{"type":"blink","t":0.1,"duration":0.2}\n'),
    "respaced": "".join(json.dumps(event, sort_keys=True) + "\n" for event in EVENTS),
    "later fields": lines({**event, "mood": {"new": [1]}} for event in EVENTS),
    "later types": CLEAN.replace("\n", '\n{"type":"yawn","level":"wide"}\n'),
}


def report(*arguments):
    return CliRunner().invoke(main, ["report", *map(str, arguments)])


@pytest.mark.parametrize("form", SAME)
def test_the_same_events_give_the_same_page(tmp_path, form):
    assert page_of(tmp_path, SAME[form].encode()) == page_of(tmp_path, EVENTS)


def test_a_later_kind_of_alert_is_shown_under_its_own_name(tmp_path):
    events = drive(9, alert(2, "phone_use", "start", evidence={"held_s": 4}))
    page = page_of(tmp_path, events)
    assert "Phone use 7 s or more End not recorded Held s 4" in text(page, "alerts")
    assert text(page, "verdict") == "An alert of another kind came once."


@pytest.mark.parametrize("tail", [b"", b"\xc3", bytes(300_000)], ids=["cut", "mid-letter", "zeros"])
def test_a_power_cut_in_mid_alarm(tmp_path, tail):
    events = [*seconds(1, 5), alert(5, "sleep", "start"), *seconds(6, 9)]
    page = page_of(tmp_path, lines(events).encode()[:-20] + tail)
    assert "0:00:05 Asleep 3 s or more End not recorded" in text(page, "alerts")
    assert "Longest sleep 3 s or more" in text(page, "totals")
    assert "line 10" in text(page, "notes").lower()


@pytest.mark.parametrize("ending", [CLEAN, lines(EVENTS[:-1]), CLEAN[:-9], CLEAN + FRAME[:25]])
def test_runs_appended_to_one_file_follow_each_other(tmp_path, ending):
    page = page_of(tmp_path, (ending + CLEAN).encode())
    assert "0:00:06 run 1 Microsleep 2 s 0:00:26 run 2 Microsleep 2 s" in text(page, "alerts")
    assert "Watching by infrared 40 s" in text(page)
    assert "started twice" in text(page, "notes")


def test_a_rotated_log_begins_where_it_begins(tmp_path):
    events = [status(7201), alert(7202, "drowsy", "end", duration=900), *seconds(7202, 7260)]
    page = page_of(tmp_path, events)
    assert "Length of trip 1 min" in text(page)
    assert "2:00:02 Drowsy 15 min" in text(page)


def test_a_journal(tmp_path):
    journal = Journal(tmp_path / "j", 100)
    for sender in (Sender("truck-7", "camera"), Sender("truck-7", "camera")):
        start = Alert(50.0, AlertKind.SLEEP, "start", utc="2026-03-09T23:10:05Z")
        end = Alert(52.0, AlertKind.SLEEP, "end", duration=5.0)
        journal.write([sender.label(start, 1), sender.label(end, 2)], [])
    journal.close()
    assert report(tmp_path / "j", "-o", tmp_path / "j.html").exit_code == 0
    shown = text((tmp_path / "j.html").read_text())
    assert "Live camera Unit truck-7" in shown
    assert "sleep alarm was raised twice" in shown
    assert "run 2 9 Mar 2026, 23:10:05 UTC Asleep 5 s" in shown
    assert "Driver in view" not in shown


def test_events_can_be_piped_in(tmp_path):
    command = [sys.executable, "-m", "edge", "report", "-", "-o", tmp_path / "p.html"]
    subprocess.run(command, input=CLEAN.encode(), check=True)
    assert "sleep alarm was raised once" in text((tmp_path / "p.html").read_text())


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (None, "No such file"),
        (b"", "no events found"),
        (b"t,left,right\n0,1,1\n", "no events found"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (b"[" * 200_000, "line 1 is too long"),
        (b"SQLite format 3\0" + bytes(200), "not a readable journal"),
    ],
    ids=range(6),
)
def test_what_is_not_events_is_refused_in_one_line(tmp_path, contents, cause):
    if contents is not None:
        (tmp_path / "odd").write_bytes(contents)
    result = report(tmp_path / "odd", "-o", tmp_path / "page.html")
    (line,) = result.stderr.splitlines()
    assert result.exit_code == 1
    assert cause in line
    assert "odd" in line
    assert not (tmp_path / "page.html").exists()


@pytest.mark.parametrize("name", ["trip.jsonl", "trip.html"])
def test_the_events_are_never_overwritten(tmp_path, name):
    (tmp_path / name).write_text(CLEAN)
    assert report(tmp_path / name, "-o", tmp_path / name).exit_code == 1
    assert (tmp_path / name).read_text() == CLEAN


VALUES = st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=4)
ODD_FIELDS = st.dictionaries(
    st.sampled_from(Entry.__struct_fields__),
    VALUES | st.dictionaries(st.sampled_from(["cause", "yaw", "perclos"]), VALUES),
    max_size=2,
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(EVENTS[4:10] + EVENTS[-1:]), ODD_FIELDS), max_size=8))
def test_any_values_in_any_order_give_a_page_or_one_line(tmp_path_factory, changes):
    with suppress(InputError):
        page = page_of(tmp_path_factory.getbasetemp(), [event | odd for event, odd in changes])
        assert page.rstrip().endswith("</html>")
        assert "nan" not in page
