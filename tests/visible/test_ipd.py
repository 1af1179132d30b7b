import re

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from edge.visible.ipd import integer_sums, score_region
from edge.visible.window import quantize
from tools.measure.ipd_rivals import float_cosine
from tools.train.ipd_fit import (
    Detector,
    Example,
    blocks_at,
    fit_cascade,
    fit_ellipse,
    gather_moments,
    integer_cosine,
    offsets,
    positives,
    quantized,
    solve,
)

EVERYWHERE = np.ones((9, 9), bool)


def spots(count, seed=0):
    """Noisy windows, each with a dark spot near its centre, for blocks of 7."""
    rng = np.random.default_rng(seed)
    examples = []
    for pupil in rng.uniform(-2, 2, (count, 2)):
        spot = -0.5 * np.exp(-((offsets(7) - pupil) ** 2).sum(axis=-1) / 4)
        examples.append(Example(np.float32(spot + rng.normal(0.1, 0.08, spot.shape)), pupil))
    return examples


@settings(max_examples=40, derandomize=True, deadline=None)
@given(arrays(np.int8, st.tuples(st.just(3), st.sampled_from([1, 49, 729, 2209]))))
def test_integer_sums_are_exact(rows):
    block, weights, mean = rows.astype(np.int64)
    assert integer_sums(*rows) == ((block - mean) @ weights, (block - mean) @ (block - mean))


def test_the_largest_sums_do_not_overflow():
    low, high = np.full(729, -128, np.int8), np.full(729, 127, np.int8)
    assert integer_sums(low, low, high) == (729 * 255 * 128, 729 * 255 * 255)


def test_the_integer_sums_vectorise():
    # Code loaded from the cache cannot be inspected.
    kernel = numba.njit(integer_sums.py_func)
    kernel(*np.zeros((3, 729), np.int8))
    code = kernel.inspect_llvm(kernel.signatures[0])
    assert re.search(r"mul (nsw )?<\d+ x i32>", code)


def test_eight_bit_scores_are_the_cosines_of_equation_30():
    rng = np.random.default_rng(0)
    detector = Detector(rng.normal(size=729), rng.normal(0, 0.1, 729))
    window = rng.uniform(-1, 1, (35, 35)).astype(np.float32)
    region = rng.random((9, 9)) < 0.7
    exact = float_cosine(detector)(window, region)
    assert integer_cosine(detector)(window, region) == pytest.approx(exact, abs=0.002)


def test_training_is_least_squares_with_the_mean_removed(monkeypatch):
    monkeypatch.setattr("tools.train.ipd_fit.RIDGE", 0)
    examples = spots(30)
    blocks = np.concatenate([blocks_at(e.window, 9, np.arange(81)) for e in examples])
    wanted = np.concatenate([positives(e, 9).ravel() for e in examples])
    expected = np.linalg.lstsq(blocks - blocks.mean(axis=0), wanted, rcond=None)[0]
    halves = [
        gather_moments(half, [EVERYWHERE] * 15, 81, np.random.default_rng(0))
        for half in (examples[:15], examples[15:])
    ]
    assert solve(halves[0] + halves[1]).weights == pytest.approx(expected, abs=1e-3)


def test_each_stage_keeps_95_per_cent_of_the_positives_and_sheds_negatives():
    examples = spots(200)
    detectors, thresholds = fit_cascade(examples, EVERYWHERE, stages=2)
    near = np.array([positives(e, 9) for e in examples])
    negatives = []
    for stages in (1, 2):
        cascade = quantized(detectors[:stages], thresholds[:stages])
        kept = np.array([score_region(quantize(e.window), EVERYWHERE, cascade) for e in examples])
        assert np.mean(kept[near] != 0) == pytest.approx(0.95**stages, abs=0.005)
        negatives.append(np.mean(kept[~near] != 0))
    assert negatives[1] < negatives[0] < 0.2


def test_the_ellipse_holds_every_pupil_with_five_per_cent_to_spare():
    pupils = np.array([[7, 0], [-5, 0], [1, 2], [1, -2]])
    distances = fit_ellipse(pupils, 8)
    assert distances[pupils[:, 1] + 8, pupils[:, 0] + 8] == pytest.approx(1 / 1.05)
    assert distances[8 + 3, 8 + 1] > 1
