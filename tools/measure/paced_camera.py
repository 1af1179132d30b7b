"""A stand-in for the reference camera that costs nothing: frames drawn beforehand, on time."""

import time
from collections.abc import Iterator

from edge.capture.source import FrameSource
from edge.frames import Frame
from edge.sim import Person, Script, SimulatedCab

FPS = 60


class PacedCamera(FrameSource):
    kind = "camera"

    def __init__(self, seconds: float) -> None:
        self._loop = list(SimulatedCab(Script(2, Person().blink(1)), (640, 400), FPS))
        self.frame_count: int = round(seconds * FPS)
        self.delays_ms: list[float] = []
        """From each frame's arrival until the next is asked for."""

    def __iter__(self) -> Iterator[Frame]:
        self.delays_ms = []
        began = time.perf_counter()
        for index in range(self.frame_count):
            due, drawn = began + index / FPS, self._loop[index % len(self._loop)]
            time.sleep(max(due - time.perf_counter(), 0))
            yield Frame(drawn.pixels, index / FPS, index, drawn.light)
            self.delays_ms.append(1000 * (time.perf_counter() - due))
