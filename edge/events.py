"""What the monitor tells the world. Hosts rely on these names: add fields, rename none."""

from enum import StrEnum
from typing import Literal

import msgspec

from edge.observations import EyeState, Mode

SourceKind = Literal["camera", "file", "sim"]


class AlertKind(StrEnum):
    MICROSLEEP = "microsleep"
    SLEEP = "sleep"
    UNRESPONSIVE = "unresponsive"
    DROWSY = "drowsy"
    DISTRACTED = "distracted"
    DRIVER_UNSEEN = "driver_unseen"
    CAMERA_BLOCKED = "camera_blocked"
    HARDWARE_FAULT = "hardware_fault"


class EyeReport(msgspec.Struct):
    x: float | None
    y: float | None
    state: EyeState
    openness: float | None


class Health(msgspec.Struct, omit_defaults=True):
    """The device's own condition. What is not known is left out."""

    software: str
    models: str
    fps: float | None = None
    temperature_c: float | None = None
    under_voltage: bool | None = None
    stuck_outputs: tuple[str, ...] = ()
    settings: str | None = None  # "local", or the name of the office's change that is in force
    remote: tuple[str, ...] = ()  # the [remote] settings that are on


class Timed(msgspec.Struct, tag_field="type", omit_defaults=True):
    t: float


class FrameEvent(Timed, tag="frame"):
    """The driver's eyes in one frame."""

    index: int
    mode: Mode
    eyes: tuple[EyeReport, ...]
    gaze: tuple[float, float] | None = None  # yaw and pitch, in degrees from straight ahead


class Blink(Timed, tag="blink"):
    """A blink that began at `t`."""

    duration: float


class Yawn(Timed, tag="yawn"):
    """A yawn that began at `t`."""

    duration: float


class Alert(Timed, tag="alert"):
    """An alert raised or cleared at `t`."""

    kind: AlertKind
    phase: Literal["start", "end"]
    duration: float | None = None
    level: int | None = None
    muted: bool = False
    evidence: dict[str, float | str] = {}
    speed_kmh: float | None = None
    utc: str | None = None
    position: tuple[float, float] | None = None
    continued: bool = False  # this end or start only changes the level or muting of one alert
    driver_id: str | None = None
    settings: str | None = None  # as in Health
    clip: bool = False  # on a start: the unit keeps a clip of this alert


class Curves(Timed, tag="curves"):
    """The eyelids and the head around an alert, up to `t`. The lists are of one length."""

    times: list[float]
    eyes: str  # a letter a sample: o for an open eye, else c for a closed one, else u for unknown
    left: list[float | None]
    right: list[float | None]
    yaw: list[int | None]
    pitch: list[int | None]
    gaze_yaw: list[int | None] = []  # both are left out if gaze was never measured
    gaze_pitch: list[int | None] = []


class Status(Timed, tag="status"):
    """Sent each second. A figure not yet known is null."""

    state: str
    perclos: float | None
    drowsiness: float | None
    coverage: float | None
    blink_rate: float | None
    mode: Mode
    source: SourceKind | None = None
    health: Health | None = None
    picture: str | None = None  # "good", or what is wrong with the camera's view of the driver
    watching: Literal["eyes", "head", "nothing"] | None = None
    speed_kmh: float | None = None
    speed_source: str | None = None
    driver_id: str | None = None


class Summary(Timed, tag="summary"):
    """The last event of a run."""

    frames: int
    cpu_ms_per_frame: float | None
    source: SourceKind | None = None
    error: str | None = None  # why the run ended before its source did


Event = FrameEvent | Blink | Yawn | Alert | Curves | Status | Summary
