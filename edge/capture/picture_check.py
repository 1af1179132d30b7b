"""Keeps a live camera's damaged pictures from the monitor, and notices when most are damaged."""

from io import BytesIO

import numpy as np
from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from edge.capture.pixel_shape import Stretch
from edge.errors import InputError
from edge.frames import Pixels, check_size

# Each damaged picture adds one to the count, and each good one takes this many off.
FAULT_COUNT, GOOD_PICTURE = 15, 3
NEW_SIZE_AFTER = 3


class PictureCheck:
    def __init__(self, name: str) -> None:
        self.fault: str | None = None
        self._name = name
        self._damaged = 0
        self._header, self._stated_size = b"", (0, 0)
        self._size: tuple[int, int] | None = None
        self._latest_size, self._repeats = (0, 0), 0

    def usable(self, picture: Pixels | bytes | None, stretch: Stretch) -> Pixels | None:
        """Takes grey pixels or a JPEG, or None for a frame that is known to be damaged."""
        pixels, problem = None, f"{self._name} sends damaged pictures: check its connection"
        try:
            if isinstance(picture, bytes):
                pixels = self._decode(picture, stretch)
            elif picture is not None and self._believable(picture.shape[::-1], stretch):
                pixels = picture
        except InputError as wrong_size:
            problem = str(wrong_size)
        if pixels is None:
            self._damaged = min(self._damaged + 1, FAULT_COUNT)
            self.fault = self.fault or (problem if self._damaged == FAULT_COUNT else None)
            return None
        if self._damaged:
            self._damaged = max(self._damaged - GOOD_PICTURE, 0)
            self.fault = self.fault if self._damaged else None
        return stretch.apply(pixels)

    def _decode(self, jpeg: bytes, stretch: Stretch) -> Pixels | None:
        """OpenCV would complain of many a camera's padding, on standard error."""
        try:
            # Most cameras repeat one header, and reading it costs a fifth of a small picture.
            if not (self._header and jpeg.startswith(self._header)):
                self._header, file = b"", BytesIO(jpeg)
                self._stated_size = JpegImageFile(file).size
                self._header = jpeg[: file.tell()]
            if not self._believable(self._stated_size, stretch):
                return None
            return np.array(Image.frombytes("L", self._stated_size, jpeg, "jpeg", "L", ""))
        except InputError:
            raise
        except Exception:  # A damaged header can make Pillow raise nearly anything.
            return None

    def _believable(self, size: tuple[int, ...], stretch: Stretch) -> bool:
        """One flipped bit can change a picture's size, so a new size must come several times."""
        if size == self._size:
            self._repeats = 0
            return True
        width, height = size
        self._repeats = self._repeats + 1 if size == self._latest_size else 1
        self._latest_size = width, height
        check_size(self._name, *stretch.size(width, height))
        if self._size is None or self._repeats >= NEW_SIZE_AFTER:
            self._size = width, height
        return size == self._size
