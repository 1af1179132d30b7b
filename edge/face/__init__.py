"""Finds the driver, reads the lids and the head, and says what one frame showed."""

import numpy as np

from edge.face.anchor import Anchor
from edge.face.checker import check_faces, face_between
from edge.face.proposals import propose


def warm_up() -> None:
    """Load the networks and their kernels, or compile them, so that the first frame need not."""
    blank = np.zeros((32, 32), np.uint8)
    propose(blank, 1)
    face = face_between(10 + 16j, 22 + 16j)
    check_faces(blank, [face])
    Anchor(blank, face).eyes(blank)
