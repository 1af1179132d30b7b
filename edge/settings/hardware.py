"""The camera, the LED rings and the ignition input."""

from edge.settings.section import Section


class CameraSettings(Section, frozen=True):
    pass


class LedSettings(Section, frozen=True):
    pass


class IgnitionSettings(Section, frozen=True):
    pass
