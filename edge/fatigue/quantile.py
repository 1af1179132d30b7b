"""Quantiles of the latest values, at a fixed cost."""

from bisect import bisect_left, insort
from collections import deque


class RollingQuantile:
    def __init__(self, size: int) -> None:
        self._size = size
        self._by_age: deque[float] = deque()
        self._by_value: list[float] = []

    def __len__(self) -> int:
        return len(self._by_value)

    def add(self, value: float) -> None:
        if len(self._by_age) == self._size:
            del self._by_value[bisect_left(self._by_value, self._by_age.popleft())]
        self._by_age.append(value)
        insort(self._by_value, value)

    def at(self, share: float) -> float:
        return self._by_value[int(share * len(self._by_value))]
