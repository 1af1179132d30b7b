"""The tracker for ordinary light."""

from typing import Literal

from edge.settings.section import Section

ParticleFilter = Literal["nonparametric", "parametric"]


class VisibleSettings(Section, frozen=True):
    enabled: bool = True
    """Follow the eyes in ordinary light. Sunlight swamps bright pupils, so without this the
    driver goes unseen for most of the day."""
    particle_filter: ParticleFilter = "parametric"
    """Weigh particles by one Gaussian fitted to the points that the detector kept, or by every
    point. The first has the smaller error on most of the real video that was measured."""
