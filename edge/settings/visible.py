"""The tracker for ordinary light."""

from edge.settings.section import Section


class VisibleSettings(Section, frozen=True):
    enabled: bool = True
