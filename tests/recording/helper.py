import numpy as np

from edge.frames import Frame, Light
from edge.outputs.video.recorder import Recorder


def noise_frames(count, shape=(40, 64)):
    """Awkward on purpose: every light, a gap in the indices, times with no short decimal."""
    random = np.random.default_rng(7)
    lights = list(Light)
    return [
        Frame(
            random.integers(0, 256, shape, dtype=np.uint8),
            n / 59.94 + 1e-7,
            n + (n > 3),
            lights[n % len(lights)],
        )
        for n in range(count)
    ]


def write(path, frames, source="sim"):
    with Recorder(path, source) as recorder:
        for frame in frames:
            recorder.add(frame)
    return path


def contents(frames):
    return [(f.t, f.index, f.light, f.pixels.shape, f.pixels.tobytes()) for f in frames]
