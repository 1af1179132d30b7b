"""A sample of every part of the scoreboard, held to the aims and to the stored figures."""

import pytest

from tools.scoreboard import parts, sheets, watchers
from tools.scoreboard.figures import load_column, table

UPDATE = "If that is intended: python -m tools.scoreboard --quick --store"
SLACK = 2.5
"""In points: one case in forty may tip over with another processor or version of OpenCV."""


@pytest.fixture(scope="module")
def board(real_data):
    chosen = parts.select(parts.USUAL, quick=True)
    runs = dict(parts.play(chosen, watchers.lidwatch()))
    board = parts.score(chosen, runs)
    board.report = table(board, {"now": board.column()}) + "\n" + sheets.listing(board, runs)
    return board


@pytest.mark.parametrize(
    "line",
    [
        "Awake: false alarms that reach sleep in all",
        "Trucks as it is: false closure alarms in all",
        "Drives: closures alarmed on time",
        "Drives: long closures that reach sleep",
        "Grafts: still sleepers alarmed on time",
        "Grafts: busy sleepers warned within 3.5 s",
        "Cab: still sleepers alarmed on time",
        "Cab: people awake who alarm",
        "Worse cab: neither alarm nor fault",
        "Gaze: looks down that raise distracted",
        "Gaze: looks aside that raise distracted",
        "Gaze: looks ahead that raise an alert",
        "Gaze: looks down that raise a closure alarm",
        "Warned within 3.5 s: drives/p17_2.mp4 as it is",
        "Warned within 3.5 s: drives/p56_3.mp4 looped",
        "Yawns with an alarm without the cause yawn",
    ],
)
def test_the_sample_meets_the_aim(board, line):
    assert board[line].total > 0
    assert board[line].target is not None
    assert line not in board.missed(), board.report


@pytest.mark.parametrize(
    ("line", "minutes"),
    [
        ("Awake as it is: false closure alarms an hour", 17.5),
        ("Drives: false closure alarms an hour", 3 * 27.7),
        ("Drives: distracted alerts outside labelled looks an hour", 3 * 27.7),
        ("Trucks: distracted alerts outside labelled looks an hour", 3 * 9.3),
    ],
)
def test_the_hardest_clips_raise_no_more_than_their_whole_set_may(board, line, minutes):
    assert board[line].count <= board[line].target * minutes / 60, board.report


def test_no_figure_is_worse_than_the_stored_one(board):
    reference = load_column("quick")
    assert board.column().keys() == reference.keys(), UPDATE
    assert board.worse(reference, SLACK) == [], f"{UPDATE}\n{board.report}"
