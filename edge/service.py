"""Tells systemd that the monitor is ready, still judging frames, or stopping.

The unit runs this module before each start, to space out starts that keep failing. Bookworm's
systemd has no RestartSteps.
"""

import contextlib
import math
import os
import socket
import sys
import time
from collections.abc import Callable
from pathlib import Path

WATCHDOG_INTERVAL_S = 1.0
# Each failed start sounds the buzzer, reconnects and journals a fault. The last wait repeats.
WAITS_S = (0, 0, 0, 0, 5, 10, 20, 40, 80, 120)
# A start has succeeded once it has judged frames for this long.
WORKING_AFTER_S = 20.0


class Notifier:
    """Does nothing outside a service. Never blocks."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        watchdog_s = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6 or math.inf
        self._interval = min(WATCHDOG_INTERVAL_S, watchdog_s / 4)
        self._fed = -math.inf
        self._tally = _tally() if "RUNTIME_DIRECTORY" in os.environ else None

    @property
    def in_service(self) -> bool:
        return bool(self._address)

    def ready(self) -> None:
        self._send(b"READY=1")

    def progress(self, t: float) -> None:
        """Call with each judged frame's time. The watchdog is fed only as that time advances."""
        if t - self._fed >= self._interval:
            self._fed = t
            self._send(b"WATCHDOG=1")
            if self._tally and t >= WORKING_AFTER_S:
                with contextlib.suppress(OSError):
                    self._tally.unlink()
                self._tally = None

    def stopping(self) -> None:
        self._send(b"STOPPING=1")

    def _send(self, message: bytes) -> None:
        if not self._address:
            return
        # A message that is lost ends in a restart, which is the right answer to that too.
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as out:
            out.sendto(message, socket.MSG_DONTWAIT, self._address)


def wait_before_start(sleep: Callable[[float], None] = time.sleep) -> None:
    """Counts this start as failed until a Notifier says otherwise."""
    tally = _tally()
    failed = int(tally.read_text()) if tally.exists() else 0
    tally.write_text(str(failed + 1))
    if wait := WAITS_S[min(failed, len(WAITS_S) - 1)]:
        print(
            f"lidwatch: {failed} starts have failed, so this one waits {wait} s; "
            "to skip that, stop the service and start it",
            file=sys.stderr,
        )
        sleep(wait)


def _tally() -> Path:
    """systemd keeps this folder, in memory, over a restart and not over a stop."""
    return Path(os.environ["RUNTIME_DIRECTORY"], "failed-starts")


if __name__ == "__main__":
    wait_before_start()
