"""The tracker for ordinary light."""

from typing import Literal

from edge.settings.section import Section

ParticleFilter = Literal["nonparametric", "parametric"]


class VisibleSettings(Section, frozen=True):
    enabled: bool = True
    """Follow the eyes in ordinary light. Sunlight swamps bright pupils, so without this the
    driver goes unseen for most of the day."""
    particle_filter: ParticleFilter = "nonparametric"
    """Weigh particles by every point that the detector kept, or by one Gaussian fitted to them.
    The first is misled less when a brow or the rim of a pair of glasses is kept too."""
