"""The dates that a report covers, and the time zone that it speaks in."""

import time
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from math import inf
from zoneinfo import ZoneInfo

from edge.office.history.spans import Span

QUARTER_S = 900


@dataclass(frozen=True)
class Period:
    first: date | None = None
    last: date | None = None
    zone: ZoneInfo | None = None
    """None for this computer's."""

    @property
    def bounded(self) -> bool:
        return bool(self.first or self.last)

    @property
    def span(self) -> Span:
        """In Unix time, with the whole of the last day."""
        return (
            self._midnight(self.first) if self.first else -inf,
            self._midnight(self.last + timedelta(days=1)) if self.last else inf,
        )

    @property
    def zone_name(self) -> str:
        return self.zone.key if self.zone else "/".join(dict.fromkeys(time.tzname))

    def local(self, moment: float) -> datetime:
        return datetime.fromtimestamp(round(moment, 2), UTC).astimezone(self.zone)

    @lru_cache(maxsize=40_000)  # noqa: B019 - a report has one period
    def hour(self, quarter: int) -> int:
        """The hour of the day in which a quarter-hour of Unix time falls."""
        return self.local(quarter * QUARTER_S).hour

    def _midnight(self, day: date) -> float:
        return datetime(day.year, day.month, day.day, tzinfo=self.zone).timestamp()
