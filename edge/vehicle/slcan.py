"""A CAN adapter on a serial port, opened so that it cannot disturb the bus.

python-can has such a driver, but it reads a byte at a time and cannot open a CANable listen-only.
"""

import re
import time
from collections.abc import Iterable, Iterator

import serial

BITRATES_KBIT = (10, 20, 50, 100, 125, 250, 500, 750, 1000)
"""In the order of the commands S0 to S8."""
ANSWER_S = 0.15
REFUSED = b"\a"
# Its firmware's version names the repository that it was built from.
CANABLE = re.compile(rb"canable|normaldotcom", re.IGNORECASE)
LONGEST_LINE, READ_BYTES, MOST_READS = 40, 4096, 50


class SlcanAdapter:
    def __init__(self, channel: str, bitrate: int, groups: Iterable[int]) -> None:
        """`channel` is a port, or `port@baud`. Only the frames of these groups are given."""
        wanted = b"|".join(b"%04X" % group for group in groups)
        self._frame = re.compile(
            rb"T([01][048C](?:%b)[\dA-F]{2})([0-8])([\dA-F]*)\r" % wanted, re.IGNORECASE
        )
        path, _, baud = channel.partition("@")
        self._port = serial.serial_for_url(path, int(baud or 115_200), timeout=0, write_timeout=1)
        self._bitrate, self._rest = bitrate, b""
        self.heard = False
        """Whether the adapter has sent anything since this was last cleared."""

    def open(self) -> None:
        version = self._ask(b"C\rS%d\rV" % BITRATES_KBIT.index(self._bitrate // 1000))
        answer = self._ask(b"L")
        if b"\r" in answer:
            return
        # A CANable has no L. On other adapters M sets a filter, so their O would join the bus.
        if CANABLE.search(version):
            self._ask(b"M1\rO")
        elif REFUSED in answer:
            raise OSError("this adapter has no listen-only mode, so it is not safe to use")

    def frames(self) -> Iterator[tuple[int, bytes]]:
        for _ in range(MOST_READS):
            if not (received := self._port.read(READ_BYTES)):
                return
            text, self.heard = self._rest + received, True
            self._rest = text[text.rfind(b"\r") + 1 :][-LONGEST_LINE:]
            for identifier, length, digits in self._frame.findall(text):
                if len(digits) - (size := 2 * int(length)) in (0, 4):  # Some add a time.
                    yield int(identifier, 16), bytes.fromhex(digits[:size].decode())

    def close(self) -> None:
        with self._port:
            self._port.write(b"C\r")

    def _ask(self, commands: bytes) -> bytes:
        self._port.write(commands + b"\r")
        time.sleep(ANSWER_S)
        answer = self._port.read(READ_BYTES)
        self.heard |= bool(answer)
        return answer
