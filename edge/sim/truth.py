"""What a simulated frame really shows. Pairs are image-left first."""

from dataclasses import dataclass

from edge.frames import EyePoints, Light
from edge.observations import Gaze, HeadPose


@dataclass(frozen=True, slots=True)
class PersonTruth:
    eyes: EyePoints
    """Where the pupils would be, looking straight ahead. They may lie outside the frame."""
    pupils: EyePoints
    """The centres of the whole discs, whatever the lids hide."""
    pupil_radius: float
    """In pixels."""
    gaps: tuple[float, float]
    """The lid gaps, in eye distances, as if seen from the front."""
    covered: tuple[bool, bool]
    """Hidden by anything but its own lid: a hand, glare, the nose, the frame's edge..."""
    pupils_showing: tuple[bool, bool]
    """Not covered, and the lid is clear of the pupil's centre."""
    head: HeadPose
    eye_distance: float
    """In pixels, as if seen from the front."""
    gaze: Gaze


@dataclass(frozen=True, slots=True)
class Truth:
    t: float
    light: Light
    """BRIGHT, DARK or STEADY."""
    people: tuple[PersonTruth, ...]
    """In the script's order, in view or not."""
    reflections: tuple[complex, ...]
    """The highlights on the glass of water."""
