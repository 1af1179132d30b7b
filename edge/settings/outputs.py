"""The outputs, the vehicle's inputs, and what is kept and sent."""

from typing import Annotated, Literal

from msgspec import Meta, field

from edge.alert_kinds import CLOSURE_KINDS
from edge.errors import InputError
from edge.events import AlertKind
from edge.settings.section import Section

HeaderPin = Annotated[int, Meta(ge=0, le=27)]
Baud = Annotated[int, Meta(ge=4800, le=921_600)]
Text = Annotated[str, Meta(min_length=1, max_length=1000, pattern=r"^[^\x00-\x1f]*\Z")]
Topic = Annotated[str, Meta(max_length=1000, pattern=r"^[^\x00-\x1f#+]+\Z")]
DeviceName = Annotated[str, Meta(max_length=200, pattern=r"^[ -~]+\Z")]
Days = Annotated[float, Meta(ge=1, le=366)]
Sharing = Literal["nothing", "alerts", "everything"]

OFFICES_MOST_MUTE_KMH = 30.0


class DeviceSettings(Section, frozen=True):
    id: Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]{1,32}\Z")] | None = None
    """This unit's name in topics and sentences. Unset, it is the host name and the end of the
    board's serial number, so that units cloned from one card differ."""
    share_position: bool = False
    """Whether alerts say where they happened. Off, because that tracks a person."""


class BuzzerSettings(Section, frozen=True):
    enabled: bool | None = None
    """Whether the buzzer and the alarm line are driven. Unset, they are for a live camera on a
    board with GPIO, and not for a file or the simulator."""
    pin: HeaderPin = 22
    """BCM number. GPIO 22 is pulled low from power-on, so the buzzer is quiet during boot."""
    active_high: bool = True
    """False for the modules that sound when their input is low."""
    passive: bool = False
    """True for a bare piezo or speaker, which needs a square wave; most buzzers need a level."""
    alarm_pin: HeaderPin | None = None
    """BCM number of a steady level for a tracker's digital input."""
    alarm_active_high: bool = True
    """False makes the line rest high, so that a cut wire or a dead unit reads as an alarm."""
    alarm_kinds: tuple[AlertKind, ...] = CLOSURE_KINDS[::-1]
    """The alerts that make the alarm line active. By default, those for shut eyes."""

    def __post_init__(self) -> None:
        if self.alarm_pin == self.pin:
            raise ValueError("pin and alarm_pin must differ")


class SpeakerSettings(Section, frozen=True):
    enabled: bool | None = None
    """If unset, a live camera uses a speaker, and a missing one is a fault if there is no buzzer.
    To run with no sound and no fault, set both this and buzzer.enabled to false."""
    device: DeviceName | None = None
    """A name from `aplay -L`. Outside the service, one from `pactl list short sinks` works too.
    If unset, the system's default is used."""
    volume: Annotated[float, Meta(ge=0.05, le=1)] = 0.8
    """1 is the loudest. The system's own volume applies too."""
    sounds: dict[AlertKind, Text] = field(default_factory=dict)
    """WAV files of up to 10 s, played in place of these alerts' tones."""


class SerialSettings(Section, frozen=True):
    port: Text | None = None
    """Where events go and speed may come from. A /dev/serial/by-id/ name survives a re-plug."""
    baud: Baud = 4800
    """The NMEA 0183 standard rate, and the lowest that carries alerts promptly."""
    format: Literal["nmea", "json"] = "nmea"
    """Sentences suit a tracker or microcontroller; JSON Lines carry the evidence too."""
    speed_port: Text | None = None
    """A second port, only read, for a satellite receiver's RMC or VTG sentences."""
    speed_baud: Baud = 9600
    """The baud rate of speed_port. Most receivers use 9600."""

    def __post_init__(self) -> None:
        if self.port is not None and self.speed_port == self.port:
            # Not ValueError, because --serial can bring this about after the file is read.
            raise InputError(f"{self.port} is read for speed already; leave serial.speed_port out")


class MqttSettings(Section, frozen=True):
    url: str | None = None
    """mqtt://[user@]host[:port] or mqtts://[user@]host[:port]."""
    username: Text | None = None
    """The user name, if it is hard to write in the URL."""
    password_file: Text | None = None
    """A file that holds the password. If unset, LIDWATCH_MQTT_PASSWORD is used. The password
    cannot be written here, because settings files get copied and shown."""
    ca_file: Text | None = None
    """The authority that signed the broker's certificate, if the system does not trust it."""
    cert_file: Text | None = None
    """A client certificate, in PEM."""
    key_file: Text | None = None
    """Its unencrypted key, if cert_file does not hold it."""
    status_interval_s: Annotated[float, Meta(ge=1, le=3600)] = 30.0
    """How often an unchanged state is sent again. Mobile data is paid for by the megabyte."""
    home_assistant: bool = False
    """Make the unit appear in Home Assistant. This leaves retained messages in homeassistant/."""
    speed_topic: Topic | None = None
    """A topic that carries km/h as a plain number. Unset, because whoever can publish there can
    mute the alarm."""
    driver_topic: Topic | None = None
    """A topic that carries the driver's ID as plain text. An empty message signs the driver out."""

    def __post_init__(self) -> None:
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs cert_file")
        if self.driver_topic and self.driver_topic == self.speed_topic:
            raise ValueError("driver_topic and speed_topic must differ")


class VehicleSettings(Section, frozen=True):
    can_channel: Text | None = None
    """The truck's J1939 or FMS bus, for speed and the driver's card. It is only listened to."""
    can_interface: Text = "socketcan"
    """Its driver in python-can. For a serial adapter it is "slcan", and the channel is the port."""
    can_bitrate: Annotated[int, Meta(ge=10_000, le=1_000_000)] = 250_000
    """For an adapter. With socketcan, the system sets the rate."""
    gpsd: Text | None = None
    """The host, or host:port, of a gpsd that gives speed, time and position."""


class JournalSettings(Section, frozen=True):
    enabled: bool = True
    """False keeps no record, and what waits for the broker is then lost at a restart."""
    file: Text | None = None
    """Unset, it is journal.sqlite in the state directory."""
    keep_days: Days = 35.0
    """Older records are erased, except alerts that still wait for the broker."""
    alerts: Annotated[int, Meta(ge=100, le=50_000)] = 10_000
    """The most alert messages that are kept, and the most pieces of their curves."""


class ClipSettings(Section, frozen=True):
    enabled: bool = False
    """Keep a short video of each alert beside the journal. Off, because it shows a person."""
    kinds: tuple[AlertKind, ...] = (
        *reversed(CLOSURE_KINDS),
        AlertKind.DISTRACTED,
        AlertKind.CAMERA_BLOCKED,
    )
    """The alerts that get a clip."""
    keep_days: Days = 7.0
    """Older clips are deleted."""
    max_mb: Annotated[float, Meta(ge=1, le=100_000)] = 200.0
    """When the clips take more space than this, the oldest are deleted."""


class PrivacySettings(Section, frozen=True):
    share: Sharing = "everything"
    """What leaves the cab on MQTT and the serial line: "nothing", "alerts" or "everything".
    A picture leaves only with remote.send_clips."""
    withhold_muted: bool = False
    """Keep naps private: while the vehicle is slow, nothing about the driver is kept or sent,
    except an alarm that sounds."""


class RemoteSettings(Section, frozen=True):
    send_clips: bool = False
    """Send an alert's clip when the office asks for it. Off, because it shows a person."""
    accept_settings: bool = False
    """Let the office change alarm times, speeds and the volume, within fixed bounds."""
