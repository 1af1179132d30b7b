"""Open or shut on MRL's infrared eyes, for the people left out of training.

They are single eyes, which the monitor cannot take, so this runs its eye network alone.
"""

import numpy as np

from edge.nets.eye_state import EyeStateNetwork
from tools.data import MRL_EYE_DISTANCE, load_mrl


def read_rightly(models: str, glasses: bool) -> tuple[int, int]:
    """How many, and of how many."""
    mrl = load_mrl(held_out=True)
    images, is_open = (mrl[key][mrl["glasses"] == glasses] for key in ("image", "open"))
    network, axis = EyeStateNetwork(models), complex(MRL_EYE_DISTANCE)
    odds = np.array([network.read(image, 23.5 + 23.5j, axis, side=0).shut for image in images])
    return int(np.sum((odds <= 0) == is_open)), len(odds)
