"""From what the networks say of an eye to open, closed or unknown."""

from edge.face.reader import Reading
from edge.observations import Eye, EyeState

SEEN_UNDER = 0.5
SHUT_OVER = 0.5
# Calling a hidden eye shut is the worst mistake, so a shut lid must be seen more surely,
# and the checker, which sees the whole hand, may object.
SHUT_SEEN_UNDER = 0.4
COVERED_OVER = 0.9
PLAINLY_SEEN = 0.1
LOW_GAP, WIDE_OPEN_GAP = 0.045, 0.06


def plainly_open(reading: Reading) -> bool:
    return reading.gap > WIDE_OPEN_GAP and reading.hidden < PLAINLY_SEEN


def judge_eye(reading: Reading, covered: float) -> Eye:
    """`covered` is the checker's probability that something hides this eye."""
    shut = reading.shut > SHUT_OVER
    if shut or reading.gap < LOW_GAP:
        seen = reading.hidden < SHUT_SEEN_UNDER and covered < COVERED_OVER
    else:
        seen = reading.hidden < SEEN_UNDER
    if not seen:
        return Eye(reading.x, reading.y, EyeState.UNKNOWN, None)
    return Eye(reading.x, reading.y, EyeState.CLOSED if shut else EyeState.OPEN, reading.gap)
