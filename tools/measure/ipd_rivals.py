"""What the shipped detector is compared with: itself in floating point, and LDA."""

import numpy as np

from tools.train.ipd_fit import Detector, Scorer, blocks_at


def _scorer(detector: Detector, normalised: bool) -> Scorer:
    direction = (detector.weights / np.linalg.norm(detector.weights)).astype(np.float32)
    mean = detector.mean.astype(np.float32)

    def score(window: np.ndarray, region: np.ndarray) -> np.ndarray:
        centred = blocks_at(window, len(region), np.flatnonzero(region)) - mean
        scores = np.zeros(region.shape, np.float32)
        scores[region] = centred @ direction
        if normalised:
            scores[region] /= np.linalg.norm(centred, axis=1)
        return scores

    return score


def float_cosine(detector: Detector) -> Scorer:
    """Equation 30, with nothing rounded."""
    return _scorer(detector, normalised=True)


def lda(detector: Detector) -> Scorer:
    """Fisher's discriminant.

    With the sample mean removed, least squares gives Fisher's direction: the total and the
    within-class covariance differ by a term along the difference of the means. What sets the IPD
    apart is dividing by the block's length, which makes its boundary a cone and not a plane.
    """
    return _scorer(detector, normalised=False)
