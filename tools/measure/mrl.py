"""Open or shut on MRL's infrared eyes, for the people left out of training.

They are single eyes, which the monitor cannot take, so this runs its eye network alone.
"""

import numpy as np

from edge.nets.eye_state import EyeStateNetwork
from tools.data import MRL_EYE_DISTANCE, MRL_HELD_OUT, data_folder


def read_rightly(models: str, glasses: bool) -> tuple[int, int]:
    """How many, and of how many."""
    with np.load(data_folder() / "mrl" / "eyes.npz") as mrl:
        chosen = np.isin(mrl["subject"], MRL_HELD_OUT) & (mrl["glasses"] == glasses)
        images, is_open = mrl["image"][chosen], mrl["open"][chosen]
    network, axis = EyeStateNetwork(models), complex(MRL_EYE_DISTANCE)
    odds = np.array([network.read(image, 23.5 + 23.5j, axis, side=0).shut for image in images])
    return int(np.sum((odds <= 0) == is_open)), len(odds)
