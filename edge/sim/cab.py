"""A script as a source of frames, behaving as the real camera and rings do."""

from collections.abc import Iterator
from typing import Literal

from edge.capture.source import FrameSource
from edge.feedback import CaptureHint
from edge.frames import Frame, Light, Pixels
from edge.sim.scene import DEFAULT_SIZE, render
from edge.sim.script import Script
from edge.sim.truth import Truth

PROBE_PERIOD = 0.5
PROBE = (Light.BRIGHT, Light.DARK) * 2


class SimulatedCab(FrameSource):
    """Frames come as fast as they are asked for, and each pass starts the story again."""

    def __init__(
        self,
        script: Script,
        size: tuple[int, int] = DEFAULT_SIZE,
        fps: float = 60,
        lighting: Literal["steady", "alternating"] = "alternating",
        *,
        seed: int = 0,
        labelled: bool = True,
    ) -> None:
        """`size` is (width, height). Unless `labelled`, frames say ALTERNATING, as a video's do."""
        self.script, self.size, self.fps = script, size, fps
        self.frame_count: int = round(script.seconds * fps)
        self._turns = {"steady": (), "alternating": (Light.BRIGHT, Light.DARK)}[lighting]
        self._seed, self._labelled, self._hint = seed, labelled, CaptureHint()

    def steer(self, hint: CaptureHint) -> None:
        self._hint = hint

    def __iter__(self) -> Iterator[Frame]:
        return (frame for frame, _ in self.shots())

    def shots(self) -> Iterator[tuple[Frame, Truth]]:
        self._hint = CaptureHint()
        return map(self._shoot, range(self.frame_count))

    def _shoot(self, slot: int) -> tuple[Frame, Truth]:
        t, light = slot / self.fps, self._light(slot)
        pixels, truth = self._render(t, light)
        known = self._labelled or light is Light.STEADY
        return Frame(pixels, t, slot, light if known else Light.ALTERNATING), truth

    def _light(self, slot: int) -> Light:
        if not self._turns or self._hint.standby:
            return Light.STEADY
        if self._hint.alternate:
            return self._turns[slot % 2]
        step = slot % max(round(PROBE_PERIOD * self.fps), 2 * len(PROBE))
        return PROBE[step] if step < len(PROBE) else Light.STEADY

    def _render(self, t: float, light: Light) -> tuple[Pixels, Truth]:
        return render(self.script, t, light, self.size, self._seed, not self._hint.standby)
