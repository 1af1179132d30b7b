"""Time and threads for the live camera, in one object so that tests can run it in virtual time."""

import contextlib
import os
import queue
import threading
import time
from collections.abc import Callable

STROBE_PRIORITY = 10


class Clock:
    now = staticmethod(time.monotonic)
    """Seconds on CLOCK_MONOTONIC, which also stamps the camera's frames."""
    take = staticmethod(queue.SimpleQueue.get)
    """A queue's next item within `timeout`, or queue.Empty."""

    def repeat(self, step: Callable[[], float | None]) -> None:
        """Call `step` in the background at each time it asks for, until it returns None."""
        threading.Thread(target=self._run, args=(step,), name="strobe", daemon=True).start()

    def _run(self, step: Callable[[], float | None]) -> None:
        # The service may do this. Anyone else gets more late pulses, which are labelled as such.
        with contextlib.suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(STROBE_PRIORITY))
        while (due := step()) is not None:
            if (wait := due - time.monotonic()) > 0:
                time.sleep(wait)
