"""A video file that browsers play, in which each picture keeps its own time.

OpenCV's writer cannot ask these codecs for speed, and so takes 15 to 40 times as long.
"""

from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

TICK = Fraction(1, 90_000)
REAL_TIME = {"deadline": "realtime", "lag-in-frames": "0", "threads": "1"}
# The codec with its options, and the container's options. WebM plays up to a power cut.
FORMATS = {
    ".mp4": ("libvpx-vp9", {"cpu-used": "8", "crf": "28", "b": "0"}, {}),
    ".webm": (
        "libvpx",
        {"cpu-used": "-12", "b": "300k", "g": "50"},
        {"flush_packets": "1", "cluster_time_limit": "1000"},
    ),
}


class VideoWriter:
    """Raises OSError."""

    def __init__(self, path: Path, shape: tuple[int, ...], fps: int) -> None:
        """A picture of another `shape` is scaled. `fps` only guides the encoder."""
        import av  # It takes 14 MB, which a unit that keeps no video is spared.

        codec, quality, options = FORMATS[path.suffix.lower()]
        self._frame = av.VideoFrame.from_ndarray
        self._file = av.open(f"file:{path.absolute()}", "w", container_options=options)
        self._stream: Any = self._file.add_stream(codec, fps, options=REAL_TIME | quality)
        context: Any = self._stream.codec_context
        context.height, context.width, context.time_base = *shape[:2], TICK
        self._ticks = -1

    def write(self, seconds: float, picture: np.ndarray) -> None:
        """A grey or BGR picture, and its time since the first one."""
        frame = self._frame(picture, "gray" if picture.ndim == 2 else "bgr24")
        step = max(round(seconds / TICK) - self._ticks, 1)
        frame.pts = self._ticks = self._ticks + step
        for packet in self._stream.encode(frame):
            packet.duration = step  # The last picture stays as long as the one before it.
            self._file.mux(packet)

    def close(self) -> None:
        with self._file:
            self._file.mux(self._stream.encode())
