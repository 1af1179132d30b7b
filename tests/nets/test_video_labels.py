"""What retraining takes each frame of a labelled video to show."""

import numpy as np

from edge.office.evaluate.labels import Label, Labels
from tools.train.samples.videos import frame_labels

T = np.arange(0, 10, 0.1)


def labels(gaps, *spans):
    """`gaps` is {(from, until): gap}; at other times the eyes are wide open."""
    measured = np.full(len(T), 0.12)
    for (start, end), gap in gaps.items():
        measured[(start <= T) & (end > T)] = gap
    found = frame_labels(T, measured, Labels(spans))
    return lambda t: found[round(t * 10)]


def test_a_blink_is_shut_and_lids_that_stay_low_are_awake():
    at = labels({(1.95, 2.15): 0.02, (5, 7): 0.04})
    assert [at(1), at(2), at(6)] == ["steady", "shut", "low"]


def test_spans_say_what_low_lids_are():
    at = labels({(1, 3): 0.03, (5, 7): 0.03}, Label("shut", 1, 3), Label("down", 5, 7))
    assert [at(1), at(2), at(6)] == ["", "shut", "down"]


def test_nothing_is_taught_from_doubt():
    spans = Label("shut", 1, 3, sure=False), Label("hidden", 4, 5)
    at = labels({(1, 3): 0.03, (7, 8): np.nan}, *spans)
    assert [at(2), at(4.5), at(7.5)] == ["", "", ""]
