"""What one frame showed of the driver: all that the fatigue rules get to see."""

from dataclasses import dataclass
from enum import StrEnum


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


@dataclass(slots=True)
class Eye:
    x: float | None
    y: float | None
    """A trace has no positions."""
    state: EyeState
    """CLOSED only where a shut lid was seen. A trace says OPEN for any measured gap."""
    gap: float | None
    """In eye distances from a picture, in any unit from a trace; None when UNKNOWN."""


@dataclass(slots=True)
class HeadPose:
    """Degrees from facing the camera."""

    yaw: float
    """Positive toward the image's right."""
    pitch: float
    """Positive upward."""
    roll: float
    """Positive clockwise in the image."""
    height: float
    """The eyes' height above the frame's bottom edge, in this driver's usual eye distances."""


@dataclass(slots=True)
class Observation:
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
