"""The time by which records and clips expire, on a board whose clock cannot be trusted."""

from edge.outputs.journal.labels import Clock

DAY_S = 86_400
LONGEST_LAY_UP_S = 366 * DAY_S
DRIFT_S = 60.0


class Ageing:
    """Follows the clock, but no jump of it can erase more than the oldest fifth of what is kept.

    A board with no clock of its own starts in the past. When the network sets it, the jump is the
    night that it was off, or months of lag, or a mistake, and nothing tells which.
    """

    def __init__(self, clock: Clock, keep_days: float, latest: float | None) -> None:
        """`latest` is the newest stamp among the things kept."""
        self.keep_s = keep_days * DAY_S
        self._clock, self._wall, self._uptime = clock, clock.wall(), clock.uptime()
        # Time that is already on the clock at the start was spent switched off.
        believed = latest is None or 0 <= self._wall - latest <= LONGEST_LAY_UP_S
        self._now = self._wall if latest is None or believed else latest

    def read(self) -> tuple[float, float]:
        """The stamp for now, and what must be added to all earlier stamps."""
        wall, uptime = self._clock.wall(), self._clock.uptime()
        ran = uptime - self._uptime
        jump, self._wall, self._uptime = wall - self._wall - ran, wall, uptime
        put_back = jump if jump < -DRIFT_S else 0.0
        least = self._now + ran + put_back
        self._now = max(wall, least)
        return self._now, put_back + max(self._now - least - self.keep_s / 5, 0.0)
