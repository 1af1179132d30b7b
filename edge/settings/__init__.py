"""The typed settings, and reading them from TOML."""

import tomllib
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import field

from edge.errors import InputError
from edge.settings.fatigue import FatigueSettings
from edge.settings.hardware import CameraSettings, IgnitionSettings, LedSettings
from edge.settings.infrared import InfraredSettings
from edge.settings.outputs import BuzzerSettings, DeviceSettings, MqttSettings, SerialSettings
from edge.settings.seat import SeatSettings
from edge.settings.section import Section
from edge.settings.visible import VisibleSettings

Lighting = Literal["steady", "alternating", "interlaced"]

MAX_FILE_BYTES = 1_000_000


class Settings(Section, frozen=True):
    source: str = "camera"
    lighting: Lighting = "steady"
    device: DeviceSettings = field(default_factory=DeviceSettings)
    camera: CameraSettings = field(default_factory=CameraSettings)
    leds: LedSettings = field(default_factory=LedSettings)
    ignition: IgnitionSettings = field(default_factory=IgnitionSettings)
    seat: SeatSettings = field(default_factory=SeatSettings)
    infrared: InfraredSettings = field(default_factory=InfraredSettings)
    visible: VisibleSettings = field(default_factory=VisibleSettings)
    fatigue: FatigueSettings = field(default_factory=FatigueSettings)
    buzzer: BuzzerSettings = field(default_factory=BuzzerSettings)
    serial: SerialSettings = field(default_factory=SerialSettings)
    mqtt: MqttSettings = field(default_factory=MqttSettings)


def load_settings(path: Path | None) -> Settings:
    """The file's settings, or the defaults when there is no file."""
    if path is None:
        return Settings()
    try:
        with path.open("rb") as file:
            contents = file.read(MAX_FILE_BYTES + 1)
        if len(contents) > MAX_FILE_BYTES:
            raise InputError(f"{path}: a settings file may be at most 1 MB")
        return msgspec.convert(tomllib.loads(contents.decode("utf-8-sig")), Settings)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {str(error).replace('`$.', '`')}") from error
