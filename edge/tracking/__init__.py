"""Follows each face, chooses the driver, and says what one frame showed of them."""

import numpy as np

from edge.kernels.formulas import logistic
from edge.kernels.sampling import sample_patch
from edge.nets.detector import propose
from edge.nets.eye_state import EyeStateNetwork
from edge.nets.head_pose import HeadPoseNetwork
from edge.tracking import eye_filter
from edge.tracking.eyelids import is_dazzled
from edge.tracking.face_change import FaceChange
from edge.tracking.face_quality import has_moved
from edge.tracking.lid_motion import lid_motion
from edge.tracking.picture_quality import light_level


def warm_up() -> None:
    """Load the kernels, or compile them, so that the first frame need not."""
    blank, state = np.zeros((32, 32), np.uint8), eye_filter.new_filter()
    propose(blank, 1)
    logistic(0.0)
    HeadPoseNetwork().estimate(blank, 16 + 16j, 12 + 0j)
    EyeStateNetwork().read_both(blank, 10 + 16j, 22 + 16j, 12 + 0j)
    sample_patch(blank, 16 + 16j, 1 + 0j, np.empty((8, 8), np.float32))
    is_dazzled(blank, 0j, 1.0)
    light_level(blank, False, 0j)
    has_moved(blank, blank)
    lid_motion(blank, blank, 0j, 0j, 0j, 1.0)
    FaceChange().measure(blank, 0.0, 0j, 1 + 0j)
    eye_filter.start(state, 0j, 1 + 0j, 1.0)
    eye_filter.predict(state, 0.0, 1.0)
    eye_filter.correct(state, 0j, 1.0, 1 + 0j, 1.0)
