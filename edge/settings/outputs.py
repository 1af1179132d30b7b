"""The buzzer, the serial line and MQTT."""

from edge.settings.section import Section


class DeviceSettings(Section, frozen=True):
    pass


class BuzzerSettings(Section, frozen=True):
    pass


class SerialSettings(Section, frozen=True):
    pass


class MqttSettings(Section, frozen=True):
    pass
