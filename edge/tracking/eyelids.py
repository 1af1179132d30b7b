"""What the networks and the pupils measured of each eye, and whether that can be relied on."""

import math

from edge.nets.eye_state import EyeReading
from edge.nets.head_pose import Head
from edge.observations import Eye, EyeState, Impairment

READABLE_UNDER = 0.5
COVERED_OVER, SUNGLASSES_OVER = 0.8, 0.5
CLEAR, SURE_SUNGLASSES = 0.1, 0.85
"""Dark rims and deep sockets look like sunglasses from afar, but leave the eye clear."""
PER_SUSPICION = 6.0
"""The edge of a covering looks like a lid, so an eye must look more shut the more that both
networks suspect one."""
SMALLEST_READABLE = 20.0
"""The eye distance, in pixels, at which a narrow eye's gap is a single pixel."""
DARKEST_READABLE, DIM, BURNT_OUT = 4.0, 30.0, 215.0
"""Grey levels."""
TURNED_YAW, TURNED_PITCH = 40.0, 35.0
LEAST_GAP_WITH_PUPIL = 0.04
OPEN, CLOSED, UNKNOWN = EyeState.OPEN, EyeState.CLOSED, EyeState.UNKNOWN

Readings = tuple[EyeReading, EyeReading]


def is_readable(reading: EyeReading, head: Head, side: int) -> bool:
    """The head-pose network, which sees the whole hand or lens, may object."""
    covered = head.covered[side]
    return (
        reading.unreadable < READABLE_UNDER
        and covered < COVERED_OVER
        and not 0 < reading.shut <= PER_SUSPICION * math.sqrt(reading.unreadable * covered)
        and head.sunglasses < (SURE_SUNGLASSES if reading.unreadable < CLEAR else SUNGLASSES_OVER)
        and reading.level >= DARKEST_READABLE
        and abs(head.axis) >= SMALLEST_READABLE
    )


def measure_eye(reading: EyeReading, head: Head, side: int, at: complex, pupil: bool) -> Eye:
    """`side` is 0 for the left eye. A verified `pupil` outweighs the networks."""
    if pupil:
        gap = max(reading.gap, LEAST_GAP_WITH_PUPIL)
        return Eye(at.real, at.imag, OPEN, gap, min(reading.shut, 0.0), bright_pupil=True)
    if not is_readable(reading, head, side):
        return Eye(at.real, at.imag, UNKNOWN, None, impairment=_impairment(reading, head, side))
    # The far eye of a turned head is foreshortened.
    facing = 1 + math.sin(math.radians(-head.yaw if side else head.yaw))
    state, readability = CLOSED if reading.shut > 0 else OPEN, (1 - reading.unreadable) * facing
    measures = reading.gap, reading.shut, reading.looking_down
    return Eye(at.real, at.imag, state, *measures, False, None, readability)


def _impairment(reading: EyeReading, head: Head, side: int) -> Impairment:
    causes = (
        (abs(head.axis) < SMALLEST_READABLE, Impairment.TOO_SMALL),
        (head.sunglasses >= SUNGLASSES_OVER, Impairment.SUNGLASSES),
        (reading.glare > 0.5 or reading.level > BURNT_OUT, Impairment.GLARE),
        (abs(head.yaw) > TURNED_YAW or abs(head.pitch) > TURNED_PITCH, Impairment.TURNED_AWAY),
        (head.covered[side] > 0.5 or head.score < 0, Impairment.EYES_HIDDEN),
        (reading.level < DIM, Impairment.TOO_DARK),
        (reading.unreadable < READABLE_UNDER, Impairment.EYES_HIDDEN),
    )
    # An eye that is large, lit, bare and facing the camera can only be blurred.
    return next((cause for holds, cause in causes if holds), Impairment.OUT_OF_FOCUS)
