"""What is usual for this driver, learnt with no enrolment."""

from bisect import bisect_left, insort
from collections import deque
from statistics import median_high

from edge.fatigue.situation import MEMORY_S, SLACK_S

TRUSTED_SAMPLES = 5
QUANTILE = 0.6
LEARNING_S = 90  # of open eyes, after which the baseline may only rise, since tired lids sink
LEAST_SHARE = 0.45  # of an open gap: nobody stares that much wider, so these are low lids
ALIKE = 0.8  # two gaps in this ratio are one level


class Samples:
    """The latest values, in order of size."""

    def __init__(self, size: int) -> None:
        self._by_age: deque[float] = deque(maxlen=size)
        self._by_value: list[float] = []

    def __len__(self) -> int:
        return len(self._by_value)

    def add(self, value: float) -> None:
        if len(self) == self._by_age.maxlen:
            del self._by_value[bisect_left(self._by_value, self._by_age[0])]
        self._by_age.append(value)
        insort(self._by_value, value)

    def quantile(self, share: float) -> float:
        return self._by_value[int(share * len(self))]

    def mode(self) -> float:
        """The middle of the largest group of values that are alike."""
        values = self._by_value
        groups = ((bisect_left(values, ALIKE * top), at) for at, top in enumerate(values))
        first, last = max(groups, key=lambda group: group[1] - group[0])
        return values[(first + last) // 2]


class Baseline:
    """One eye's open gap: an upper quantile of its one-second medians. 0 until it is seen."""

    def __init__(self) -> None:
        self.gap = 0.0
        self._seconds = Samples(MEMORY_S)
        self._gaps: list[float] = []
        self._elapsed = 0.0

    @property
    def settled(self) -> bool:
        return len(self._seconds) > 0

    def learn(self, gap: float, dt: float) -> bool:
        """Takes in an open gap, and says whether the estimate may have moved."""
        gaps, seconds = self._gaps, self._seconds
        gaps.append(gap)
        self._elapsed += dt
        if self._elapsed < 1 - SLACK_S:
            if self.settled:
                return False
            self.gap = sorted(gaps)[int(QUANTILE * len(gaps))]
            return True
        median, self._gaps, self._elapsed = median_high(gaps), [], 0.0
        if len(seconds) < TRUSTED_SAMPLES or median >= LEAST_SHARE * self.gap:
            seconds.add(median)
        # It falls only to a level that the lids have kept, never along with lids that are sinking.
        least = self.gap if len(seconds) > LEARNING_S else seconds.mode()
        self.gap = max(seconds.quantile(QUANTILE), least)
        return True
