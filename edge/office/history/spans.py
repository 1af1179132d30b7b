"""Stretches of time, in seconds."""

from bisect import bisect_right
from collections.abc import Iterable

Span = tuple[float, float]


def merged(spans: Iterable[Span], gap: float = 1e-6) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1] + gap:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def without(spans: Iterable[Span], holes: list[Span]) -> list[Span]:
    """`holes` are in order and apart, as `merged` gives them."""
    left = []
    for start, end in spans:
        index = bisect_right(holes, start, key=lambda hole: hole[1])
        while index < len(holes) and holes[index][0] < end:
            left.append((start, holes[index][0]))
            start, index = holes[index][1], index + 1
        left.append((start, end))
    return [(start, end) for start, end in left if end > start]


def total(spans: Iterable[Span]) -> float:
    return sum(end - start for start, end in spans)
