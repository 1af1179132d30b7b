"""Finding and following the pupils in ordinary light."""

import numpy as np

from edge.settings.visible import VisibleSettings
from edge.visible.still import detect_eyes
from edge.visible.tracker import EyeTracker

__all__ = ["EyeTracker", "detect_eyes", "warm_up"]


def warm_up() -> None:
    """Load the tracker's kernels, or compile them, so that the first frame need not."""
    tracker = EyeTracker(VisibleSettings())
    tracker.start(((10.0, 16.0), (22.0, 16.0)))
    tracker.follow(np.zeros((32, 32), np.uint8), 0.0)
