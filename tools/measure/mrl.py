"""Open or shut on MRL's infrared eyes, for the people left out of training.

They are single eyes, which the monitor cannot take, so this runs its eye-state network alone.
"""

import numpy as np

from edge.nets.eye_state import EyeStateNetwork
from edge.tracking.eyelids import READABLE_UNDER
from tools.data import MRL_EYE_DISTANCE, MRL_HELD_OUT, data_folder


def main() -> None:
    with np.load(data_folder() / "mrl" / "eyes.npz") as stored:
        mrl = {name: stored[name][np.isin(stored["subject"], MRL_HELD_OUT)] for name in stored}
    network = EyeStateNetwork()
    readings = [
        network.read(image, 23.5 + 23.5j, complex(MRL_EYE_DISTANCE), side=0)
        for image in mrl["image"]
    ]
    right = np.array([reading.shut <= 0 for reading in readings]) == mrl["open"]
    read = np.array([reading.unreadable < READABLE_UNDER for reading in readings])
    groups = {"all": np.ones_like(read), "no glasses": mrl["glasses"] == 0}
    groups["glasses"] = mrl["glasses"] == 1
    groups |= {f"sensor {n}": mrl["sensor"] == n for n in np.unique(mrl["sensor"])}
    for name, group in groups.items():
        print(
            f"{name}: {right[group].mean():.1%} of {group.sum()} right; "
            f"{(right & read)[group].mean():.1%} if unreadable is wrong"
        )


if __name__ == "__main__":
    main()
