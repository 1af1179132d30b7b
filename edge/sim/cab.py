"""A script as a source of frames, behaving as the real camera and rings do."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from edge.capture.source import FrameSource
from edge.feedback import CaptureHint
from edge.frames import Frame, Light, Pixels
from edge.settings import Lighting
from edge.sim.scene import DEFAULT_SIZE, render
from edge.sim.script import Script
from edge.sim.truth import Truth

PROBE_PERIOD = 0.5
PROBE = (Light.BRIGHT, Light.DARK) * 2


class SimulatedCab(FrameSource):
    """Frames come as fast as they are asked for, and each pass starts the story again."""

    kind = "sim"

    def __init__(
        self,
        script: Script,
        size: tuple[int, int] = DEFAULT_SIZE,
        fps: float = 60,
        lighting: Lighting = "alternating",
        *,
        seed: int = 0,
        bright_first: bool = True,
        labelled: bool = True,
        steerable: bool = True,
    ) -> None:
        """`size` is (width, height). `bright_first` is for frame 0, or for row 0 if interlaced.

        Unless `labelled`, alternating frames say ALTERNATING, as a video file's do. Unless
        `steerable`, hints are ignored.
        """
        self.script, self.size, self.fps = script, size, fps
        self.frame_count = self._slots = round(script.seconds * fps)
        self._lighting, self._seed = lighting, seed
        self._turns = (Light.BRIGHT, Light.DARK) if bright_first else (Light.DARK, Light.BRIGHT)
        self._labelled, self._steerable = labelled, steerable
        self._hint = CaptureHint()

    def steer(self, hint: CaptureHint) -> None:
        if self._steerable:
            self._hint = hint

    def __iter__(self) -> Iterator[Frame]:
        return (frame for frame, _ in self.shots())

    def shots(self) -> Iterator[tuple[Frame, Truth]]:
        """Each frame with its truth. After a dropped frame `t` jumps and `index` does not."""
        self._hint = CaptureHint()
        luck = np.random.default_rng(self._seed)
        index = 0
        for slot in range(self._slots):
            t = slot / self.fps
            if luck.random() < self.script.timeline.value("dropped", t):
                continue
            if self._lighting == "interlaced":
                pixels, truth = self._interlaced(t)
                label = Light.INTERLACED
            else:
                label = self._light(slot)
                pixels, truth = self._render(t, label)
                if label is not Light.STEADY and not self._labelled:
                    label = Light.ALTERNATING
            yield Frame(pixels, t, index, label), truth
            index += 1

    def _light(self, slot: int) -> Light:
        if self._lighting == "steady" or self._hint.standby:
            return Light.STEADY
        if self._hint.alternate:
            return self._turns[slot % 2]
        step = slot % max(round(PROBE_PERIOD * self.fps), 2 * len(PROBE))
        return PROBE[step] if step < len(PROBE) else Light.STEADY

    def _render(self, t: float, light: Light) -> tuple[Pixels, Truth]:
        return render(self.script, t, light, self.size, self._seed, not self._hint.standby)

    def _interlaced(self, t: float) -> tuple[Pixels, Truth]:
        """The bright field is taken at `t`, and the even rows half a frame before the odd ones."""
        bright_first = self._turns[0] is Light.BRIGHT
        pixels, truth = self._render(t, Light.BRIGHT)
        dark, _ = self._render(t + (0.5 if bright_first else -0.5) / self.fps, Light.DARK)
        pixels[int(bright_first) :: 2] = dark[int(bright_first) :: 2]
        return pixels, replace(truth, light=self._turns[0])
