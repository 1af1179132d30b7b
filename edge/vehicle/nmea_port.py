"""A serial port that is read for speed and driver ID, and reopened whenever it goes away."""

import contextlib
import errno
import os
import termios
import time
from dataclasses import dataclass
from functools import partial

import serial

from edge.errors import InputError
from edge.threads.background import BackgroundPart
from edge.vehicle.nmea import NmeaReader
from edge.vehicle.readings import Vehicle

# Bytes trickle in one by one. Letting them gather saves hundreds of wake-ups a second.
GATHER_S = 0.05
# pyserial lets the last two through from a port that vanishes or a rate that it cannot set.
PORT_ERRORS = (OSError, termios.error, ValueError)

_ADVICE = {
    errno.ENOENT: "no such port; plug it in, and look in /dev/serial/by-id/",
    errno.EACCES: "permission denied; add this user to the group dialout",
    errno.EBUSY: "another program has it; stop that, or the serial console",
    errno.EISDIR: "a folder, not a serial port",
}


@dataclass(frozen=True)
class Port:
    path: str
    baud: int
    required: bool
    """Whether to fail at start if it is missing, rather than wait for it."""

    def open(self) -> serial.Serial:
        return serial.Serial(self.path, self.baud, timeout=0)

    def open_now(self) -> serial.Serial:
        try:
            return self.open()
        except PORT_ERRORS as error:
            raise InputError(self.explain(error)) from error

    def explain(self, error: Exception) -> str:
        code = getattr(error, "errno", None)
        if code is None and isinstance(error.__context__, termios.error):
            return f"{self.path}: not a serial port"
        return f"{self.path}: {_ADVICE.get(code or 0) or getattr(error, 'strerror', None) or error}"


class NmeaPort(BackgroundPart):
    name, flushes = "speed_port", False
    errors, retry_s = PORT_ERRORS, 0.5

    def __init__(self, port: Port, vehicle: Vehicle, mute_below_kmh: float) -> None:
        self._opened = port.open_now() if port.required else None
        super().__init__()
        self._port = port
        self._vehicle = vehicle
        self._reader = NmeaReader(mute_below_kmh, partial(vehicle.identify, self.name))
        self._next_read = 0.0

    def serve(self, port: serial.Serial) -> None:
        """Use the open port until finished, or raise one of PORT_ERRORS."""
        while not self.finishing:
            self.listen(port, 60.0)

    def work(self) -> None:
        opened, self._opened = self._opened, None
        with opened or self._port.open() as port:
            self.note_problem(None)
            self.serve(port)

    def explain(self, error: Exception) -> str:
        return self._port.explain(error)

    def listen(self, port: serial.Serial, seconds: float, for_room: bool = False) -> None:
        """Sleep until there is something to do, and read what has come."""
        writers = [port] if for_room else []
        if (gathering := self._next_read - time.monotonic()) > 0:
            self.wait(min(seconds, gathering), [], writers)
            return
        if not self.wait(seconds, [port], writers):
            return
        self._next_read = time.monotonic() + GATHER_S
        with contextlib.suppress(BlockingIOError):
            received = os.read(port.fileno(), 4096)
            if not received:
                raise OSError("unplugged, or another program is reading it")
            if state := self._reader.feed(received, time.monotonic()):
                self._vehicle.report(self.name, state)
