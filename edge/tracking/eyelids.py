"""What the networks and the pupils measured of each eye, and whether that can be relied on."""

import math

from edge.frames import EyePoints, Pixels
from edge.kernels import kernel
from edge.kernels.sampling import survey_box
from edge.nets.eye_state import EyeReading
from edge.nets.head_pose import Head
from edge.observations import Eye, EyeState, Impairment
from edge.tracking.face_quality import is_blurred

READABLE_UNDER = 0.5
COVERED_OVER, SUNGLASSES_OVER = 0.8, 0.5
SURE_SUNGLASSES, MURKY_LENS = 0.85, 0.05
"""Dark rims look like sunglasses from afar, but leave the eye clear. The second is the product of
the two networks' doubts."""
PER_SUSPICION = 6.0
"""The edge of a covering looks like a lid, so an eye must look more shut the more that both
networks suspect one."""
PLAINLY_OPEN, PLAINLY_SHUT = -4.0, 1.0
"""Log odds. Beside a lamp's reflection, which looks like the white of an eye, no less will do."""
SPOT_REACH, SPOT_SHARE = 0.2, 0.04
"""A reflection is white over this share of the pixels within this many eye distances."""
PUSHED_ASIDE = 1.5
"""How much further a reflection is sought, when the other eye is lost in one."""
SMALLEST_READABLE = 20.0
"""The eye distance, in pixels, at which a narrow eye's gap is a single pixel."""
DARKEST_READABLE, DIM, BURNT_OUT, WHITE = 4.0, 30.0, 215.0, 245
"""Grey levels."""
TURNED_YAW, TURNED_PITCH = 40.0, 35.0
LEAST_GAP_WITH_PUPIL = 0.04
OPEN, CLOSED, UNKNOWN = EyeState.OPEN, EyeState.CLOSED, EyeState.UNKNOWN
GLARE = Impairment.GLARE

Readings = tuple[EyeReading, EyeReading]


def _is_readable(reading: EyeReading, head: Head, side: int) -> bool:
    """The head-pose network, which sees the whole hand or lens, may object."""
    covered = head.covered[side]
    return (
        reading.unreadable < READABLE_UNDER
        and covered < COVERED_OVER
        and not 0 < reading.shut <= PER_SUSPICION * math.sqrt(reading.unreadable * covered)
        and head.sunglasses < SURE_SUNGLASSES
        and head.sunglasses * reading.unreadable < MURKY_LENS
        and reading.level >= DARKEST_READABLE
        and abs(head.axis) >= SMALLEST_READABLE
    )


@kernel
def is_dazzled(pixels: Pixels, at: complex, size: float) -> bool:
    x, y, reach = round(at.real), round(at.imag), round(SPOT_REACH * size)
    return survey_box(pixels, x - reach, y - reach, x + reach, y + reach, 1, WHITE)[1] > SPOT_SHARE


def measure_both(
    pixels: Pixels, readings: Readings, head: Head, at: EyePoints, pupils: bool
) -> tuple[Eye, Eye]:
    """Verified `pupils` outweigh the networks."""
    left = _measure_eye(pixels, readings[0], head, 0, at[0], pupils)
    right = _measure_eye(pixels, readings[1], head, 1, at[1], pupils)
    if left.impairment is GLARE:
        return left, _beside_glare(pixels, right, at[1], abs(head.axis))
    if right.impairment is GLARE:
        return _beside_glare(pixels, left, at[0], abs(head.axis)), right
    return left, right


def _beside_glare(pixels: Pixels, eye: Eye, at: complex, size: float) -> Eye:
    """A lamp that blinds one lens shines in the other too, and pushes that eye's place aside."""
    if eye.state is OPEN and (
        (eye.odds or 0.0) > PLAINLY_OPEN or is_dazzled(pixels, at, PUSHED_ASIDE * size)
    ):
        return Eye(eye.x, eye.y, UNKNOWN, None, impairment=GLARE)
    return eye


def _measure_eye(
    pixels: Pixels, reading: EyeReading, head: Head, side: int, at: complex, pupil: bool
) -> Eye:
    """`side` is 0 for the left eye."""
    if pupil:
        gap = max(reading.gap, LEAST_GAP_WITH_PUPIL)
        return Eye(at.real, at.imag, OPEN, gap, min(reading.shut, 0.0), bright_pupil=True)
    if not _is_readable(reading, head, side) or (
        PLAINLY_OPEN < reading.shut < PLAINLY_SHUT and is_dazzled(pixels, at, abs(head.axis))
    ):
        cause = _impairment(pixels, reading, head, side, at)
        return Eye(at.real, at.imag, UNKNOWN, None, impairment=cause)
    # The far eye of a turned head is foreshortened.
    facing = 1 + math.sin(math.radians(-head.yaw if side else head.yaw))
    state, readability = CLOSED if reading.shut > 0 else OPEN, (1 - reading.unreadable) * facing
    gap, odds, down = reading.gap, reading.shut, reading.looking_down
    return Eye(at.real, at.imag, state, gap, odds, down, False, None, readability)


def _impairment(
    pixels: Pixels, reading: EyeReading, head: Head, side: int, at: complex
) -> Impairment:
    if abs(head.axis) < SMALLEST_READABLE:
        return Impairment.TOO_SMALL
    if head.sunglasses >= SUNGLASSES_OVER:
        return Impairment.SUNGLASSES
    if reading.glare > 0.5 or reading.level > BURNT_OUT or is_dazzled(pixels, at, abs(head.axis)):
        return GLARE
    if abs(head.yaw) > TURNED_YAW or abs(head.pitch) > TURNED_PITCH:
        return Impairment.TURNED_AWAY
    if head.covered[side] > 0.5 or head.score < 0:
        return Impairment.EYES_HIDDEN
    if reading.level < DIM:
        return Impairment.TOO_DARK
    blurred = is_blurred(pixels, head.bridge, head.axis)
    return Impairment.OUT_OF_FOCUS if blurred else Impairment.EYES_HIDDEN
