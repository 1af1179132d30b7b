"""From what the networks say of an eye to open, closed or unknown."""

from collections.abc import Sequence

from edge.face.reader import Reading
from edge.observations import Eye, EyeState

SEEN_UNDER = 0.5
SHUT_OVER, DOUBTFUL_OVER = 0.5, 0.15
# Calling a hidden eye shut is the worst mistake, so a shut lid must be seen more surely,
# and the checker, which sees the whole hand, may object.
SHUT_SEEN_UNDER = 0.4
COVERED_OVER = 0.6
PLAINLY_SEEN = 0.1
LOW_GAP, WIDE_OPEN_GAP = 0.045, 0.06


def plainly_open(reading: Reading) -> bool:
    return reading.gap > WIDE_OPEN_GAP and reading.hidden < PLAINLY_SEEN


def judge_eyes(readings: Sequence[Reading], covered: tuple[float, float]) -> tuple[Eye, Eye]:
    """`covered` is the checker's probability, for each eye, that something hides it."""
    left, right = readings
    return _judge(left, covered[0], right), _judge(right, covered[1], left)


def _judge(reading: Reading, covered: float, other: Reading) -> Eye:
    x, y, gap, shut, hidden = reading
    if hidden >= SEEN_UNDER or (
        gap < LOW_GAP and (hidden >= SHUT_SEEN_UNDER or covered >= COVERED_OVER)
    ):
        return Eye(x, y, EyeState.UNKNOWN, None)
    # Lids move together, so a doubtful one is taken to be like a surer one. A wink is not doubtful.
    backed = shut > DOUBTFUL_OVER and other.hidden < SEEN_UNDER and shut + other.shut > 1
    if shut > SHUT_OVER or backed:
        return Eye(x, y, EyeState.CLOSED, gap)
    # The network's gap is a mean over both cases; this is the gap given that the eye is open.
    return Eye(x, y, EyeState.OPEN, gap / (1 - shut))
