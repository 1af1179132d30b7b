"""The board's temperature and supply, read away from the frame loop."""

import threading
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

SYSFS = Path("/sys/class")
# The kernel asks the firmware about the supply this often.
POLL_S = 2.0


class BoardHealth(NamedTuple):
    """None where the board does not say."""

    temperature_c: float | None = None
    under_voltage: bool | None = None


def read_health() -> BoardHealth:
    """The latest reading, without waiting. The first call starts the readings."""
    return _latest()[0]


def measure_health(sysfs: Path = SYSFS) -> BoardHealth:
    """A fresh reading. It can block while the firmware answers."""
    millidegrees = _number(sysfs / "thermal/thermal_zone0/temp")
    # Only the Pi's supply monitor has this alarm, unless the owner has added another.
    alarms = [_number(path) for path in sysfs.glob("hwmon/*/in0_lcrit_alarm")]
    return BoardHealth(
        None if millidegrees is None else round(millidegrees / 1000, 1),
        any(alarms) if set(alarms) - {None} else None,
    )


def _number(path: Path) -> int | None:
    try:
        return int(path.read_text())
    except (OSError, ValueError):
        return None


@cache
def _latest() -> list[BoardHealth]:
    def poll() -> None:
        while True:
            latest[0] = measure_health()
            time.sleep(POLL_S)

    latest = [BoardHealth()]
    threading.Thread(target=poll, name="health", daemon=True).start()
    return latest
