import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from edge.visible.ipd import BLOCK, ROW, integer_sums, make_cascade
from tools.train.ipd import (
    Detector,
    Example,
    blocks_at,
    fit_cascade,
    offsets,
    positives,
    quantized,
    score_all,
    solve,
)

EVERYWHERE = np.ones((9, 9), bool)


def spots(count, reach):
    """Noisy windows, each with a dark spot near its centre."""
    rng, examples = np.random.default_rng(0), []
    for pupil in rng.uniform(-2, 2, (count, 2)):
        spot = -0.5 * np.exp(-((offsets(reach) - pupil) ** 2).sum(axis=-1) / 4)
        examples.append(Example(np.float32(spot + rng.normal(0.1, 0.08, spot.shape)), pupil))
    return examples


@settings(max_examples=40, derandomize=True, deadline=None)
@given(arrays(np.int8, (3, BLOCK**2), elements=st.sampled_from([-127, -1, 0, 50, 127])))
def test_integer_sums_are_exact(rows):
    [stage], _ = make_cascade({"weights": rows[1:2], "means": rows[2:], "thresholds": [0]})
    levels = np.append(rows[0], np.full(ROW, 99, np.int8))
    block, weights, mean = rows.astype(np.int64)
    centred = block - mean
    assert integer_sums(levels, 0, BLOCK, stage) == (centred @ weights, centred @ centred)


def test_eight_bit_scores_are_the_cosines_of_equation_30():
    rng = np.random.default_rng(0)
    weights, mean = rng.normal(size=BLOCK**2), rng.normal(0, 0.1, BLOCK**2)
    window, region = rng.uniform(-1, 1, (35, 35)).astype(np.float32), rng.random((9, 9)) < 0.7
    centred = blocks_at(window, 9, np.arange(81)) - mean
    exact = centred @ weights / np.linalg.norm(centred, axis=1) / np.linalg.norm(weights)
    found = score_all(quantized([Detector(weights, mean)], [-1]), [Example(window, 0)], [region])
    assert found.ravel() == pytest.approx(exact * region.ravel(), abs=0.002)


def test_training_is_least_squares_with_the_mean_removed(monkeypatch):
    monkeypatch.setattr("tools.train.ipd.RIDGE", 0)
    examples = spots(30, 7)
    blocks = np.concatenate([blocks_at(e.window, 9, np.arange(81)) for e in examples])
    wanted = np.concatenate([positives(e, 9).ravel() for e in examples])
    expected = np.linalg.lstsq(blocks - blocks.mean(axis=0), wanted, rcond=None)[0]
    assert solve(examples, [EVERYWHERE] * 30, 81).weights == pytest.approx(expected, abs=1e-3)


def test_each_stage_keeps_95_per_cent_of_the_positives_and_sheds_negatives():
    examples = spots(200, 17)
    model = fit_cascade(examples, EVERYWHERE, stages=2)
    near = np.array([positives(e, 9) for e in examples])
    negatives = []
    for stages in (1, 2):
        first = {name: rows[:stages] for name, rows in model.items()}
        kept = score_all(first, examples, [EVERYWHERE] * len(examples)) != 0
        assert np.mean(kept[near]) == pytest.approx(0.95**stages, abs=0.005)
        negatives.append(np.mean(kept[~near]))
    assert negatives[1] < negatives[0] < 0.2
