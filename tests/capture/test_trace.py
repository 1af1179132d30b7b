import gzip
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.capture import trace
from edge.capture.trace import read_trace
from edge.errors import InputError
from edge.events import Alert, Status
from edge.fatigue import Policy
from edge.feedback import VehicleState
from edge.settings.fatigue import FatigueSettings

CLEAN = "t,left,right\n0,5.5,5.25\n0.04,,5\n0.08,0.5,\n"
ROWS = [(0, 5.5, 5.25), (0.04, None, 5), (0.08, 0.5, None)]


def rows_of(path, contents):
    path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return [(o.t, o.eyes[0].gap, o.eyes[1].gap) for o in read_trace(path)]


def events_of(path, scenes, unit=1.0, start=0.0):
    gaps = [gap for gap, seconds in scenes for _ in range(round(seconds * 30))]
    cells = [repr(gap * unit * (1 + 0.03 * math.sin(i))) for i, gap in enumerate(gaps)]
    lines = [f"{start + i / 30:.3f},{cell},{cell}" for i, cell in enumerate(cells)]
    path.write_text("\n".join(["t,left,right", *lines]))
    judge = Policy(FatigueSettings())
    return [event for o in read_trace(path) for event in judge.observe(o, VehicleState())]


def starts(events):
    return [(e.kind, round(e.t, 1)) for e in events if isinstance(e, Alert) and e.phase == "start"]


@pytest.mark.parametrize(
    "contents",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        't,left,right\n0,"5,5","5,25"\n"0,04",,5\n"0,08","0,5",\n',
        "Night run,,\n\n" + CLEAN.replace("\n", "\n,,\n"),
        "Right (mm), note, T [s], LEFT\n5.25, a, 0, 5.5\n5, , 0.04, NaN\n#N/A, b, 0.08, 0.5\n",
        "# t,left,right\n100,5.5,5.25,\n100.04,,5\n100.08,0.5",
        ("Essai à Liège\n" + CLEAN).encode("cp1252"),
    ],
)
def test_files_as_people_save_them_read_like_the_clean_one(tmp_path, contents):
    assert rows_of(tmp_path / "trace.csv", contents) == ROWS


def test_a_gzipped_trace(tmp_path):
    assert rows_of(tmp_path / "TRACE.CSV.GZ", gzip.compress(CLEAN.encode())) == ROWS


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("", "no header"),
        ("time,a,b\n0,1,1\n", "columns t, left and right"),
        ("t,left,right\n", "no rows"),
        ("t,left,left,right\n", "line 1: two columns are named left"),
        (CLEAN + "0.12,wide,5\n", "line 5: 'wide' is not a number"),
        (CLEAN + "0.12,inf,5\n", "line 5: the gap is too large"),
        (CLEAN + ",5,5\n", "line 5: t is empty"),
        (CLEAN + "0.01,5,5\n", "line 5: t goes back"),
        (CLEAN + "1e300,5,5\n", "line 5: .* cannot be seconds"),
        (CLEAN + "0.12,-1,-1\n", "line 5: the gap is negative"),
        (CLEAN + "0.12,5,-999\n", "line 5: the gap is negative"),
        (CLEAN + "0,12,5,5,5,5\n", "line 5: 6 cells"),
        (CLEAN + '0.12,"5,5\n0.16,5,5\n', "line 6: unexpected end"),
        (CLEAN.encode("utf-16"), "save the trace as CSV UTF-8"),
        pytest.param(CLEAN + "5" * 200_000, "line 5: field larger", id="long line"),
        ("t,left,right\n" + "".join(f"{i * 33},5,5\n" for i in range(20)), "must be seconds"),
    ],
)
def test_a_bad_file_gets_one_line_naming_it_and_the_cause(tmp_path, contents, message):
    with pytest.raises(InputError, match=f"trace.csv: .*{message}") as refusal:
        rows_of(tmp_path / "trace.csv", contents)
    assert "\n" not in str(refusal.value)


def test_missing_and_damaged_files(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_trace(tmp_path / "none.csv")
    with pytest.raises(InputError, match="cut short"):
        rows_of(tmp_path / "trace.csv.gz", gzip.compress(CLEAN.encode())[:-12])
    with pytest.raises(InputError, match="Not a gzipped file"):
        rows_of(tmp_path / "trace.csv.gz", CLEAN)


@pytest.mark.parametrize(("limit", "value"), [("MAX_BYTES", 20), ("MAX_LINES", 3)])
def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(trace, limit, value)
    with pytest.raises(InputError, match="at most"):
        rows_of(tmp_path / "trace.csv.gz", gzip.compress(CLEAN.encode()))


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    st.lists(
        st.lists(
            st.sampled_from(["0", "0.1", "5", "-0.1", "1e-320", "1e308", "", '"', "x"]), max_size=4
        )
    )
)
def test_any_table_is_judged_or_refused(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "fuzz.csv"
    path.write_text("t,left,right\n" + "\n".join(map(",".join, rows)))
    try:
        observations = read_trace(path)
    except InputError as error:
        assert str(error).startswith(str(path))
        return
    judge = Policy(FatigueSettings())
    for observation in observations:
        frame = judge.observe(observation, VehicleState())[0]
        assert all(eye.openness is None or 0 <= eye.openness <= 2 for eye in frame.eyes)


@pytest.mark.parametrize(("unit", "start"), [(0.001, 0), (1000, 0), (1, 1_800_000_000.5)])
def test_events_depend_on_neither_the_unit_nor_the_first_time(tmp_path, unit, start):
    scenes = [(5, 3), (0.2, 0.2)] * 12 + [(0.3, 3.5), (5, 2)]
    expected = events_of(tmp_path / "a.csv", scenes)
    assert ("sleep", 41.2) in starts(expected)
    assert events_of(tmp_path / "b.csv", scenes, unit, start) == expected


@pytest.mark.parametrize("shut_gap", [0, 0.3, 1.15, -0.1])
def test_a_trace_that_begins_asleep_is_caught(tmp_path, shut_gap):
    events = events_of(tmp_path / "a.csv", [(shut_gap, 4), (5, 5)])
    assert starts(events) == [("microsleep", 1), ("sleep", 3)]


@pytest.mark.parametrize(
    ("scenes", "at"),
    [([(0.5, 60), (5, 2)], 1), ([(5, 0.3), (0.5, 10)], 1.3)],
    ids=["last", "first"],
)
def test_a_trace_with_only_a_moment_of_open_eyes_is_caught(tmp_path, scenes, at):
    assert starts(events_of(tmp_path / "a.csv", scenes))[0] == ("microsleep", at)


def test_stray_open_rows_in_an_opening_sleep_are_not_learnt_as_the_open_eye(tmp_path):
    events = events_of(tmp_path / "a.csv", [(1, 0.5), (1.4, 1 / 30)] * 80 + [(5, 5)])
    ends = [e.t for e in events if isinstance(e, Alert) and e.phase == "end"]
    assert min(ends) == pytest.approx(80 * 16 / 30, abs=0.2)


@pytest.mark.parametrize("seconds", [2, 10])
def test_a_wild_first_row_is_not_learnt_as_the_open_eye(tmp_path, seconds):
    assert starts(events_of(tmp_path / "a.csv", [(60, 1 / 30), (5, seconds)])) == []


def test_narrow_eyes_after_a_long_absence_are_a_new_driver(tmp_path):
    events = events_of(tmp_path / "a.csv", [(10, 30), (math.nan, 35), (4, 5)])
    assert starts(events) == [("driver_unseen", 38)]
    assert events[-1].eyes[0].openness == pytest.approx(1, abs=0.1)


def test_the_same_eyes_after_a_long_absence_keep_their_drowsiness(tmp_path):
    heavy = [(5, 4), (0.2, 0.8)] * 15
    events = events_of(tmp_path / "a.csv", [*heavy, (math.nan, 35), *heavy[:2]])
    assert [event for event in events if isinstance(event, Status)][-1].drowsiness > 0.6


@pytest.mark.parametrize("shut", [0.1, 0.16])
@pytest.mark.parametrize("blinks_before", [0, 8])
def test_blinks_show_the_shut_level_of_an_eye_aspect_ratio(tmp_path, shut, blinks_before):
    blink = [(0.3, 3.8), (shut, 0.2)]
    events = events_of(
        tmp_path / "a.csv", [*blink * blinks_before, (0.3, 1), (shut, 15), *blink * 3]
    )
    assert ("sleep", 4 * blinks_before + 4) in starts(events)


def test_a_trackers_lapse_to_zero_does_not_hide_the_shut_level(tmp_path):
    blinks = [(0.3, 3.8), (0.12, 0.2)] * 10
    story = [*blinks, (0.3, 1), (0, 0.3), (0.3, 0.7), *blinks, (0.3, 1), (0.12, 15), *blinks]
    assert ("sleep", 86) in starts(events_of(tmp_path / "a.csv", story))


def test_a_look_down_is_not_taken_for_the_shut_level(tmp_path):
    for awake in ([(5, 20)], [(5, 3.8), (0.2, 0.2)] * 5):
        assert starts(events_of(tmp_path / "a.csv", [*awake, (1.9, 4), *awake])) == []


@pytest.mark.parametrize(
    ("wild", "rest"),
    [
        ((60, 0.6), [(5, 25)]),
        ((60, 0.6), [(5, 3.8), (0.2, 0.2)] * 3),
        ((12, 3), [(5, 3.8), (0.2, 0.2)] * 20),
    ],
)
def test_wild_values_at_the_start_raise_nothing(tmp_path, wild, rest):
    assert starts(events_of(tmp_path / "a.csv", [wild, *rest])) == []
