"""Signs of life for systemd."""

import contextlib
import math
import os
import socket

INTERVAL_S = 1.0


class Watchdog:
    """Does nothing outside a service. Never blocks."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        limit_s = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6 or math.inf
        self._interval = min(INTERVAL_S, limit_s / 4)
        self._due = -math.inf

    def ready(self) -> None:
        self._send(b"READY=1")

    def feed(self, t: float) -> None:
        """Call with the loop's time. The watchdog is fed only as that time advances."""
        if t >= self._due:
            self._due = t + self._interval
            self._send(b"WATCHDOG=1")

    def stopping(self) -> None:
        self._send(b"STOPPING=1")

    def _send(self, message: bytes) -> None:
        if not self._address:
            return
        # A message that is lost ends in a restart, which is the right answer to that too.
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as out:
            out.sendto(message, socket.MSG_DONTWAIT, self._address)
