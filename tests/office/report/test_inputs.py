"""Files as they are found, and a disk that fails."""

import json
import resource
import subprocess
import sys
import tracemalloc

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from edge.office.history.reading import MAX_RECORDS, Entry
from tests.office.report.helper import (
    alert,
    closure,
    drive,
    headline,
    lines,
    page_of,
    report,
    seconds,
    shift,
    status,
    text,
)

EVENTS = drive(20, *closure(5, 2))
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
    "later types": CLEAN.replace("\n", '\n{"type":"sneeze","level":"wide"}\n'),
}


@pytest.mark.parametrize("form", SAME)
def test_the_same_events_give_the_same_page(tmp_path, form):
    assert page_of(tmp_path, SAME[form].encode()) == page_of(tmp_path, EVENTS)


def test_a_later_kind_of_alert_is_shown_under_its_own_name(tmp_path):
    events = [*seconds(1, 2), alert(2, "phone_use", "start", evidence={"held_s": 4}), status(3)]
    page = page_of(tmp_path, events)
    assert "Phone use 1 s or more Held s 4" in text(page, "alerts")
    assert headline(page)[1] == "An alarm of another kind sounded once."


@pytest.mark.parametrize("tail", [b"", b"\xc3", bytes(300_000)], ids=["cut", "mid-letter", "zeros"])
def test_a_power_cut_in_mid_alarm(tmp_path, tail):
    events = [*seconds(1, 5), alert(5, "sleep", "start"), *seconds(6, 9)]
    page = page_of(tmp_path, lines(events).encode()[:-20] + tail)
    assert "0:00:05 Asleep 3 s or more Its end was not recorded" in text(page, "alerts")
    assert "line 10" in text(page, "notes").lower()


@pytest.mark.parametrize("ending", [CLEAN, lines(EVENTS[:-1]), CLEAN[:-9], CLEAN + FRAME[:25]])
def test_runs_appended_to_one_file_follow_each_other(tmp_path, ending):
    page = page_of(tmp_path, (ending + CLEAN).encode())
    assert "0:00:06 Microsleep 2 s 0:00:26 Microsleep 2 s" in text(page, "alerts")
    assert "by infrared for 40 s" in text(page)
    assert "restarted once" in text(page, "notes")


def test_a_rotated_log_begins_where_it_begins(tmp_path):
    events = [status(7201), alert(7202, "drowsy", "end", duration=900), *seconds(7202, 7260)]
    page = page_of(tmp_path, events)
    assert "Driven 1 min " in text(page)
    assert "2:00:02 Drowsy 15 min" in text(page)


def test_a_serial_line_in_json_is_one_trip_of_the_unit_that_its_alerts_name(tmp_path):
    alerts = [a | {"device": "cab7", "boot": "b", "seq": n} for n, a in enumerate(closure(5, 2))]
    page = page_of(tmp_path, drive(20, *alerts))
    assert text(page, "device") == "cab7"
    assert text(page, "totals") == text(page_of(tmp_path, EVENTS), "totals")
    assert text(page, "verdict") == "The driver had 1 microsleep. It was at 0:00:06 and lasted 2 s."


def command(*arguments):
    return [sys.executable, "-m", "edge", "report", *map(str, arguments)]


def test_events_can_be_piped_in_and_the_page_out():
    done = subprocess.run(command("-", "-o", "/dev/stdout"), input=CLEAN.encode(), stdout=-1)
    assert headline(done.stdout.decode())[1] == "The driver had 1 microsleep."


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
    assert {path.name for path in tmp_path.iterdir()} <= {"odd"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--from", "09/03/2026"], "%Y-%m-%d"),
        (["--to", "9999-12-31"], "year"),
        (["--from", "2026-03-10", "--to", "2026-03-09"], "is after"),
        (["--timezone", "Warsaw"], "not a time zone"),
        (["-o", "."], "is a folder"),
        (["-o", "no/such/page.html"], "No such file"),
    ],
)
def test_a_wrong_option_is_refused_in_one_line(tmp_path, options, cause):
    (tmp_path / "e").write_text(CLEAN)
    result = report(tmp_path / "e", "-o", tmp_path / "page.html", *options)
    (line,) = result.stderr.splitlines()
    assert result.exit_code
    assert cause in line


def test_an_oversized_file_is_refused_before_it_is_read(tmp_path):
    page_of(tmp_path, EVENTS)  # So that the imports are done.
    (tmp_path / "huge").write_bytes(b'{"type":"status","t":1}\n' * (MAX_RECORDS + 1))
    tracemalloc.start()
    result = report(tmp_path / "huge", "-o", tmp_path / "page.html")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "over 2,000,000 events" in result.stderr
    assert peak < 5e6


def test_the_limit_holds_for_one_unit_of_a_capture(tmp_path, monkeypatch):
    monkeypatch.setattr("edge.office.history.spool.MAX_RECORDS", 50)
    page_of(tmp_path, shift("a", 0, 40) + shift("b", 0, 40))
    (tmp_path / "e").write_text(lines(shift("a", 0, 60)))
    assert "events of one unit" in report(tmp_path / "e", "-o", tmp_path / "p.html").stderr


@pytest.mark.parametrize("name", ["trip.jsonl", "trip.html"])
def test_the_events_are_never_overwritten(tmp_path, name):
    (tmp_path / name).write_text(CLEAN)
    assert report(tmp_path / name, "-o", tmp_path / name).exit_code == 1
    assert (tmp_path / name).read_text() == CLEAN


@pytest.mark.parametrize("units", ["a", "abc"])
def test_a_disk_that_fills_leaves_the_last_report_whole(tmp_path, units):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    (tmp_path / "new").write_text(lines(r for u in units for r in shift(u, 0, 9, *closure(5, 2))))
    page_of(tmp_path, [record for unit in units for record in shift(unit, 0, 9)])
    before, limits = contents(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5000, limits[1]))
    try:
        result = report(tmp_path / "new", "-o", tmp_path / "page.html")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert result.stderr == f"Error: {tmp_path / 'page.html'}: File too large\n"
    assert contents() == before


VALUES = st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=4)
ODD_FIELDS = st.dictionaries(
    st.sampled_from([name for name in Entry.__struct_fields__ if name != "type"]),
    VALUES | st.dictionaries(st.sampled_from(["cause", "yaw", "closed_s", "unseen_s"]), VALUES),
    max_size=2,
)
LIDS = dict.fromkeys(["left", "right", "yaw", "pitch"], (1, None))
CURVES = {"type": "curves", "t": 6, "times": [5, 6], "eyes": "oc", **LIDS}
USUAL = [*EVENTS[4:10], EVENTS[-1], CURVES, *shift("a", 0, 2, *closure(5, 4), CURVES)]


@settings(
    max_examples=80, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
@given(st.lists(st.tuples(st.sampled_from(USUAL), ODD_FIELDS), max_size=8))
def test_any_values_in_any_order_give_a_page_or_one_line(tmp_path_factory, changes):
    folder = tmp_path_factory.mktemp("odd")
    (folder / "e").write_text(lines(event | odd for event, odd in changes))
    result = report(folder / "e", "-o", folder / "p.html")
    if result.exit_code:
        assert "no events found" in result.stderr, result.exception
    for page in folder.rglob("*.html"):
        assert page.read_text().rstrip().endswith("</html>")
        assert "nan" not in page.read_text()
