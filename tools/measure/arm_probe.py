"""The emulated half of `tools.measure.arm`. It imports late: MediaPipe has its own libraries."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

SETTLING_S, COUNTED_S = 4, 3
"""As in the benchmark, the start is not counted. The rest holds one sweep for other faces."""
RATES = {"infrared": 60, "daylight": 30}


def integer_results() -> dict[str, np.ndarray]:
    from edge.infrared.regions import SPOT, find_spots
    from edge.kernels import kalman
    from edge.kernels.sampling import sample_patch
    from edge.models import FOLDER, load_model
    from edge.nets.runtime import Network
    from edge.visible.ipd import integer_sums, make_cascade

    random, state, states = np.random.default_rng(0), kalman.new_state(), []
    for seconds, x, y, variance in random.integers(1, 4096, (500, 4)).tolist():
        kalman.predict(state, seconds / 2048, 1e6)
        kalman.correct(state, complex(x, y), variance / 64)
        states.append(state.copy())
    # An odd size leaves a remainder after each vector loop.
    first, spots = random.integers(0, 256, (131, 203), np.uint8), np.zeros(8192, SPOT)
    find_spots(first.ravel(), 203, 4, spots)
    sample_patch(first, 90.25 + 70j, 3 + 4j, patch := np.empty((40, 40), np.float32))
    levels, [stage, *_] = first.view(np.int8).ravel(), make_cascade(load_model("ipd"))[0]
    sums = [integer_sums(levels, corner, 203, stage) for corner in range(500)]
    results = {"Kalman filter": states, "spots": spots["at"], "sampler": patch, "IPD": sums}
    for path in FOLDER.glob("*.npz"):
        if "layers" in (model := load_model(path.stem)):
            results[path.stem] = Network(model)(np.float32(first[:40, :40] / 64 - 2))
    return {name: np.array(values) for name, values in results.items()}


def lidwatch(scene: str) -> Callable[[int, np.ndarray], bool]:
    from edge.frames import Frame, Light
    from edge.monitor import Monitor

    monitor = Monitor()
    lights = (Light.BRIGHT, Light.DARK) if scene == "infrared" else (Light.STEADY,) * 2
    return lambda at, pixels: bool(
        monitor.process(Frame(pixels, at / RATES[scene], at, lights[at % 2]))[0].eyes
    )


def mediapipe(_: str) -> Callable[[int, np.ndarray], bool]:
    from mediapipe.python.solutions.face_mesh import FaceMesh

    mesh = FaceMesh(refine_landmarks=True)
    return lambda _, pixels: bool(mesh.process(pixels).multi_face_landmarks)


def main(job: str, folder: Path) -> None:
    if job == "integers":
        return np.savez(folder / "integers.npz", **integer_results())
    for scene, rate in RATES.items():
        frames, settled = np.load(folder / f"{scene}.npy"), SETTLING_S * rate
        process = lidwatch(scene) if job == "lidwatch" else mediapipe(scene)
        if job == "mediapipe":  # It has no history to build up, and is slow to emulate.
            frames, settled = np.repeat(frames[settled - 2 :, ..., None], 3, axis=-1), 2
        for at in range(settled):
            process(at, frames[at])
        os.getppid()  # The plugin prints its count.
        has_face = [process(at, frames[at]) for at in range(settled, len(frames))]
        os.getppid()
        if not all(has_face):
            sys.exit(f"{job} lost the face in {scene}")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
