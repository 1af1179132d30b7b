"""The office's own settings file. It holds secrets, so no message repeats a value from it."""

import os
import re
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec
from msgspec import Meta, field

from edge.alert_kinds import CLOSURE_KINDS
from edge.events import AlertKind
from edge.settings import read_settings_file
from edge.settings.outputs import MqttSettings, Text
from edge.settings.section import Section

Wait = Annotated[float, Meta(ge=1, le=86_400)]
WEB_ADDRESS = re.compile(r"https?://[^\s/?#]+[^\s?#]*")


def _check_address(name: str, address: str, example: str) -> None:
    if not WEB_ADDRESS.fullmatch(address):
        raise ValueError(f"{name} must be a web address such as {example}, with no ? or # part")


class NotifySettings(Section, frozen=True):
    urls: tuple[Text, ...] = ()
    kinds: tuple[AlertKind, ...] = (*CLOSURE_KINDS, AlertKind.DROWSY)
    silent_after_s: Wait = 300.0
    """Shorter gaps in mobile coverage are common."""
    fault_after_s: Wait = 300.0
    link: Text | None = None

    def __post_init__(self) -> None:
        if self.link is not None:
            _check_address("notify.link", self.link, "http://depot.local:8770")
        if urlsplit(self.link or "").username is not None:
            raise ValueError("link must hold no login, because it goes into every notification")


class TraccarSettings(Section, frozen=True):
    url: Text | None = None
    ids: dict[str, Text] = field(default_factory=dict)
    """Traccar's identifier for each unit, where it is not the unit's name."""

    def __post_init__(self) -> None:
        if self.url is not None or self.ids:  # With ids alone, nothing would be forwarded.
            _check_address("traccar.url", self.url or "", "http://localhost:5055")


class OfficeSettings(Section, frozen=True):
    folder: Text = "office-data"
    timezone: Text | None = None
    days: Annotated[int, Meta(ge=1, le=92)] = 30
    keep_days: Annotated[int, Meta(ge=1, le=36_500)] | None = None
    mqtt: MqttSettings = field(default_factory=MqttSettings)
    notify: NotifySettings = field(default_factory=NotifySettings)
    traccar: TraccarSettings = field(default_factory=TraccarSettings)

    def __post_init__(self) -> None:
        if self.keep_days and self.keep_days < self.days:
            raise ValueError(f"keep_days must be at least days, which is {self.days}")
        try:
            _ = self.zone
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError("timezone must be a name such as Europe/Warsaw") from None

    @property
    def zone(self) -> ZoneInfo | None:
        return ZoneInfo(self.timezone) if self.timezone else None


def load_office_settings(path: Path) -> OfficeSettings:
    """A relative path in the file starts from the file's folder, wherever the command is run."""
    settings = read_settings_file(path, OfficeSettings)

    def beside(name: str) -> str:
        return str(path.parent / os.path.expanduser(name))  # noqa: PTH111 - never raises

    names = ("password_file", "ca_file", "cert_file", "key_file")
    files = {name: beside(file) for name in names if (file := getattr(settings.mqtt, name))}
    mqtt = msgspec.structs.replace(settings.mqtt, **files)
    return msgspec.structs.replace(settings, folder=beside(settings.folder), mqtt=mqtt)
