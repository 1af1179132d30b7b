"""Spaces out starts that keep failing. The unit runs this module before each start.

Bookworm's systemd has no RestartSteps.
"""

import sys
import time
from collections.abc import Callable

from edge.unit.service import read, runtime_file

# Each failed start sounds the buzzer, reconnects and journals a fault. The last wait repeats.
WAITS_S = (0, 0, 0, 0, 5, 10, 20, 40, 80, 120)
TALLY = "failed-starts"


def wait_before_start(sleep: Callable[[float], None] = time.sleep) -> None:
    """Counts this start as failed until its Probation says otherwise."""
    failed = int(read(runtime_file(TALLY)) or 0)
    runtime_file(TALLY).write_text(str(failed + 1))
    if wait := WAITS_S[min(failed, len(WAITS_S) - 1)]:
        print(
            f"lidwatch: {failed} starts have failed, so this one waits {wait} s; "
            "to skip that, stop the service and start it",
            file=sys.stderr,
        )
        sleep(wait)


if __name__ == "__main__":
    wait_before_start()
