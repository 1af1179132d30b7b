"""Tells systemd that the monitor is ready, still judging frames, or stopping."""

import contextlib
import math
import os
import socket

WATCHDOG_INTERVAL_S = 1.0


class Notifier:
    """Does nothing outside a service. Never blocks."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        watchdog_s = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6 or math.inf
        self._interval = min(WATCHDOG_INTERVAL_S, watchdog_s / 4)
        self._fed = -math.inf

    def ready(self) -> None:
        self._send(b"READY=1")

    def progress(self, t: float) -> None:
        """Call with each judged frame's time. The watchdog is fed only as that time advances."""
        if t - self._fed >= self._interval:
            self._fed = t
            self._send(b"WATCHDOG=1")

    def stopping(self) -> None:
        self._send(b"STOPPING=1")

    def _send(self, message: bytes) -> None:
        if not self._address:
            return
        # A message that is lost ends in a restart, which is the right answer to that too.
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as out:
            out.sendto(message, socket.MSG_DONTWAIT, self._address)
