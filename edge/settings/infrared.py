"""The bright-pupil tracker."""

from edge.settings.section import Section


class InfraredSettings(Section, frozen=True):
    pass
