"""A stand-in for a camera that costs nothing: frames drawn beforehand, on time."""

import time
from collections.abc import Iterator, Sequence

from edge.capture.source import FrameSource
from edge.frames import Frame

BROWSER = """import http.client, sys
server = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
while True: server.request("GET", "/update"); server.getresponse().read()"""
"""A program that keeps the live view open, given its port."""


class PacedCamera(FrameSource):
    """The frames repeat. Those before `paced_from_s` come as fast as they are taken."""

    fake_seconds = 0.0

    def __init__(self, frames: Sequence[Frame], seconds: float, paced_from_s: float = 0) -> None:
        self._frames, self._period = frames, frames[1].t - frames[0].t
        self._paced_from_s = paced_from_s
        self.frame_count: int = round(seconds / self._period)

    def __iter__(self) -> Iterator[Frame]:
        origin = None
        for index in range(self.frame_count):
            t, drawn = index * self._period, self._frames[index % len(self._frames)]
            if t >= self._paced_from_s:
                origin = origin or time.monotonic() - t
                time.sleep(max(origin + t - time.monotonic(), 0))
            yield Frame(drawn.pixels, t, index, drawn.light)
