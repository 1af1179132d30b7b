"""The bright-pupil tracker."""

from typing import Annotated

from msgspec import Meta

from edge.settings.section import Section

LONGEST_COAST_S = 2.0
SMALLEST_SCALE, LARGEST_SCALE = 20.0, 400.0

EyeDistance = Annotated[float, Meta(ge=SMALLEST_SCALE, le=LARGEST_SCALE)]


class InfraredSettings(Section, frozen=True):
    min_eye_distance_px: EyeDistance = 30.0
    """The smallest face whose bright pupils are searched for."""
    max_eye_distance_px: EyeDistance = 250.0
    """The largest face searched for."""
    coast_s: Annotated[float, Meta(ge=0.2, le=LONGEST_COAST_S)] = 0.6
    """How long an eye is followed without a pupil: longer than a slow blink."""

    def __post_init__(self) -> None:
        if self.min_eye_distance_px >= self.max_eye_distance_px:
            raise ValueError("min_eye_distance_px must be less than max_eye_distance_px")
