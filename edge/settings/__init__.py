"""The typed settings, and reading them from TOML."""

import logging
import re
import tomllib
import unicodedata
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin, get_type_hints

import msgspec
from msgspec import Meta, field

from edge.errors import InputError, naming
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

    def changed(self, changes: Mapping[str, object]) -> "Settings":
        """With new values, named like "mqtt.url", and checked as a file's are."""
        tables = msgspec.to_builtins(self)
        for name, value in changes.items():
            section, _, key = name.rpartition(".")
            (tables[section] if section else tables)[key] = value
        try:
            return msgspec.convert(tables, Settings)
        except msgspec.ValidationError as error:
            raise InputError(_explained(error, Settings)) from error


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
    with naming(path), path.open("rb") as file:
        if len(contents := file.read(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
            raise ValueError("a settings file may be at most 1 MB")
        try:
            if DEEP_KEY.search(text := contents.decode("utf-8-sig")):
                raise RecursionError
            amend(tables := tomllib.loads(text))
            return msgspec.convert(tables, kind)
        except RecursionError:
            raise ValueError("its keys or brackets are nested too deeply") from None
        except tomllib.TOMLDecodeError as error:
            raise ValueError(f"{error}{_look_alike(text, str(error))}") from error
        except msgspec.ValidationError as error:
            raise ValueError(_explained(error, kind)) from error


def _look_alike(text: str, problem: str) -> str:
    """Text that is pasted from a document brings curly quotes and no-break spaces with it."""
    place = re.search(r"line (\d+), column (\d+)", problem)
    sign = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1] if place else ""
    return "" if sign.isascii() else f"; retype the {unicodedata.name(sign, 'sign').lower()} there"


def _explained(error: msgspec.ValidationError, hint: Any) -> str:
    """msgspec's words, with the choices if the value is not one of them."""
    problem = str(error)
    if problem.startswith("Invalid enum value"):
        for name in problem.rpartition("`$.")[2].rstrip("`").split("."):
            hint = get_type_hints(hint)[name.partition("[")[0]]
            while get_origin(hint) not in (None, Literal):  # A list's items, or a table's keys.
                hint = get_args(hint)[0]
        problem += f"; choose from {', '.join(get_args(hint) or hint)}"
    return problem.replace("`$.", "`")
