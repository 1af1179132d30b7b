"""The typed settings, and reading them from TOML."""

import logging
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, field

from edge.errors import InputError
from edge.settings.fatigue import FatigueSettings
from edge.settings.hardware import CameraSettings, IgnitionSettings, LedSettings
from edge.settings.infrared import InfraredSettings
from edge.settings.outputs import (
    OFFICES_MOST_MUTE_KMH,
    BuzzerSettings,
    ClipSettings,
    DeviceSettings,
    JournalSettings,
    MqttSettings,
    PrivacySettings,
    RemoteSettings,
    SerialSettings,
    SpeakerSettings,
    VehicleSettings,
)
from edge.settings.retired import migrate
from edge.settings.seat import SeatSettings
from edge.settings.section import Section
from edge.settings.visible import VisibleSettings

log = logging.getLogger(__name__)

Lighting = Literal["steady", "alternating", "interlaced"]
S = TypeVar("S", bound=Section)

MAX_FILE_BYTES = 1_000_000
# The parser's time and memory grow with the square of a dotted key's length.
DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")


class Settings(Section, frozen=True):
    source: str = "camera"
    """The Pi camera is "camera". Or give a webcam such as "/dev/video0", an rtsp:// or http://
    camera, a file, or "sim"."""
    lighting: Lighting = "steady"
    """How any other than the Pi camera is lit: "steady", "alternating" or "interlaced"."""
    video_fps: Annotated[float, Meta(ge=1, le=1000)] | None = None
    """The frame rate of a video file that has no timestamps, or wrong ones."""
    pixel_aspect: Annotated[float, Meta(ge=0.25, le=4)] | None = None
    """A pixel's width over its height, if the source gives a wrong one. A picture that looks half
    as wide as it should needs 2."""
    models: str = "default"
    """The trained models: "default", "open" for those made only from openly licensed data, or a
    folder of your own."""
    device: DeviceSettings = field(default_factory=DeviceSettings)
    camera: CameraSettings = field(default_factory=CameraSettings)
    leds: LedSettings = field(default_factory=LedSettings)
    ignition: IgnitionSettings = field(default_factory=IgnitionSettings)
    seat: SeatSettings = field(default_factory=SeatSettings)
    infrared: InfraredSettings = field(default_factory=InfraredSettings)
    visible: VisibleSettings = field(default_factory=VisibleSettings)
    fatigue: FatigueSettings = field(default_factory=FatigueSettings)
    buzzer: BuzzerSettings = field(default_factory=BuzzerSettings)
    speaker: SpeakerSettings = field(default_factory=SpeakerSettings)
    serial: SerialSettings = field(default_factory=SerialSettings)
    mqtt: MqttSettings = field(default_factory=MqttSettings)
    vehicle: VehicleSettings = field(default_factory=VehicleSettings)
    journal: JournalSettings = field(default_factory=JournalSettings)
    clips: ClipSettings = field(default_factory=ClipSettings)
    privacy: PrivacySettings = field(default_factory=PrivacySettings)
    remote: RemoteSettings = field(default_factory=RemoteSettings)

    @property
    def highest_mute_kmh(self) -> float:
        """The office may raise the muting speed this far while the unit runs."""
        offices_most = OFFICES_MOST_MUTE_KMH if self.remote.accept_settings else 0.0
        return max(self.fatigue.mute_below_kmh, offices_most)


def load_settings(path: Path | None, quiet: bool = False) -> Settings:
    """The file's settings, or the defaults when there is no file.

    Each retired setting is migrated, with a line in the log unless `quiet`.
    """
    if path is None:
        return Settings()
    changes: list[str] = []
    settings = read_settings_file(path, Settings, lambda tables: changes.extend(migrate(tables)))
    for change in () if quiet else changes:
        log.warning("%s: %s", path, change)
    return settings


def read_settings_file(
    path: Path, kind: type[S], amend: Callable[[dict[str, Any]], None] = lambda _: None
) -> S:
    """`amend` may change the tables before they are checked. Raises InputError."""
    try:
        with path.open("rb") as file:
            contents = file.read(MAX_FILE_BYTES + 1)
        if len(contents) > MAX_FILE_BYTES:
            raise InputError(f"{path}: a settings file may be at most 1 MB")
        text = contents.decode("utf-8-sig")
        if DEEP_KEY.search(text):
            raise RecursionError
        tables = tomllib.loads(text)
        amend(tables)
        return msgspec.convert(tables, kind)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error
    except RecursionError:
        raise InputError(f"{path}: its keys or brackets are nested too deeply") from None
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{path}: {str(error).replace('`$.', '`')}") from error
