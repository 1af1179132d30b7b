"""What one frame showed of the driver: all that the fatigue rules get to see."""

from enum import StrEnum

from msgspec import Struct

TURNED = {90: "sideways", 180: "upside_down", 270: "sideways"}
"""The name of each `rotation` that is not upright."""


class EyeState(StrEnum):
    OPEN = "open"
    CLOSED = "closed"
    UNKNOWN = "unknown"


class Mode(StrEnum):
    INFRARED = "infrared"
    VISIBLE = "visible"
    NONE = "none"


class View(StrEnum):
    """What the picture as a whole looks like."""

    CLEAR = "clear"
    COVERED = "covered"
    BLINDED = "blinded"
    FROZEN = "frozen"


class Impairment(StrEnum):
    """Why the lids of a face in view cannot be read. It is the cause of `driver_unseen`."""

    SUNGLASSES = "sunglasses"
    TOO_DARK = "too_dark"
    TOO_SMALL = "too_small"
    OUT_OF_FOCUS = "out_of_focus"
    TURNED_AWAY = "turned_away"
    GLARE = "glare"
    SQUEEZED = "squeezed"
    EYES_HIDDEN = "eyes_hidden"


class Eye(Struct, gc=False):
    x: float | None
    y: float | None
    """A trace has no positions."""
    state: EyeState
    """What this eye alone looks like. A trace says OPEN for any measured gap."""
    gap: float | None
    """In eye distances from a picture, in any unit from a trace; None when UNKNOWN."""
    odds: float | None = None
    """The log odds, from this eye alone, that its lid is shut. A trace has none."""
    looking_down: float = 0.0
    """The probability that a low lid is following a look down."""
    bright_pupil: bool = False
    """The infrared tracker verified this pupil, which is physical evidence of an open eye."""
    impairment: Impairment | None = None
    """Why it is UNKNOWN."""
    readability: float = 1.0
    """How well it shows, as a weight beside the other eye's."""


class HeadPose(Struct, gc=False):
    """Degrees from facing the camera."""

    yaw: float
    """Positive toward the image's right."""
    pitch: float
    """Positive upward."""
    roll: float
    """Positive clockwise in the image."""
    height: float
    """The eyes' height above the frame's bottom edge, in this driver's usual eye distances."""


class Gaze(Struct, gc=False):
    """Degrees by which the eyes are turned in the head, with the signs of HeadPose."""

    yaw: float
    pitch: float


class Mouth(Struct, gc=False):
    opening: float
    """The gap between the lips, in eye distances. Speech stays under about 0.3."""
    smile: float
    """The probability of a broad smile or a laugh."""


class Observation(Struct, gc=False):
    t: float
    index: int
    mode: Mode = Mode.NONE
    eyes: tuple[Eye, ...] = ()
    """Two, image-left first, or none when no face is in view."""
    head: HeadPose | None = None
    """The latest pose while a face is in view; it is measured about ten times a second."""
    driver: int = 0
    """Goes up when somebody else may have taken the seat."""
    view: View = View.CLEAR
    gap_in_eye_distances: bool = True
    """False for a trace, whose unit is not known."""
    mouth: Mouth | None = None
    """Measured with the head; None while it is covered."""
    rotation: int = 0
    """Degrees clockwise by which the picture shows the driver turned: 0, 90, 180 or 270.

    Eye positions are in the source's pixels; the head's pose is that of the upright picture.
    """
    gaze: Gaze | None = None
    """None while no pupil can be placed."""
    face_change: float | None = None
    """How much the mouth and chin have just changed, apart from shaking. It is near 0 in a still
    face and near 1 in speech, and is measured only while the lids are low."""
    flaw: Impairment | None = None
    """The lids are read, but the picture is so near to this fault that a sleep might be missed."""
    seat_in_doubt: bool = False
    """Two faces could each be the driver's, and no seat region says which."""
