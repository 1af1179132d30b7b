"""The thresholds of the fatigue rules, each beside its reason."""

from edge.settings.section import Section


class FatigueSettings(Section, frozen=True):
    pass
