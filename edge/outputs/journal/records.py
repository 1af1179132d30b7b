"""What the journal keeps and the broker is sent. (device, boot, type, seq) identifies a record.

`boot` names one run of the monitor, and `seq` counts that run's records of one type from 1.
`t`, `system_time` and `utc` are one instant: the end of whatever the record covers.
"""

from typing import Literal

import msgspec

from edge.events import Alert, AlertKind, Curves, Health, SourceKind, Timed

UNIT_REPORT_EVERY_S = 900.0

TripEnd = Literal["ignition", "driver", "stop"]
UnitState = Literal["on", "parked", "stopped", "failed"]


class AlertRecord(Alert, kw_only=True):
    device: str
    boot: str
    seq: int
    source: SourceKind
    system_time: str
    trip: int | None = None


class StoredAlert(AlertRecord, kw_only=True):
    """In the journal it has more fields: the clock for its age, and the privacy then in force."""

    kernel_boot: str
    uptime: float
    figures_private: bool = False


class CurvesRecord(Curves, kw_only=True):
    device: str
    boot: str
    seq: int
    source: SourceKind
    system_time: str
    trip: int | None = None
    utc: str | None = None
    driver_id: str | None = None


class Labelled(Timed, kw_only=True):
    """The two above repeat these fields, since a struct can inherit fields from one base only."""

    device: str
    boot: str
    seq: int
    source: SourceKind
    system_time: str
    trip: int | None = None
    utc: str | None = None
    driver_id: str | None = None


class YawnRecord(Labelled, tag="yawn", kw_only=True):
    """A yawn that began at `t`. The clocks are those of its end."""

    duration: float


class Minute(Labelled, tag="minute", kw_only=True):
    """A minute of a trip, or less at its end. There is none while the ignition is off."""

    start: float
    driving_s: float
    unwatched_s: float = 0.0
    coverage: float | None = None
    drowsiness: float | None = None
    perclos: float | None = None
    speed_kmh: float | None = None
    picture: str | None = None


class TripSummary(Labelled, tag="trip", kw_only=True):
    """One driver's spell with the ignition on. Without `ended`, it was cut off or still runs."""

    start: float
    driving_s: float
    unwatched_s: float = 0.0
    drowsiness: float | None = None
    alerts: dict[AlertKind, int] = msgspec.field(default_factory=dict)
    yawns: int = 0
    ended: TripEnd | None = None


class UnitReport(Labelled, tag="unit", kw_only=True):
    """A sign of life, with nothing about the driver."""

    state: UnitState
    health: Health | None = None


class Damage(Labelled, tag="damage", kw_only=True):
    """The journal was found damaged. `lost_alerts` is left out if they could not be counted."""

    lost_alerts: int | None = None


Record = AlertRecord | CurvesRecord | YawnRecord | Minute | TripSummary | UnitReport | Damage

decode_record = msgspec.json.Decoder(Record).decode
"""A journal's row or an MQTT payload. Raises msgspec.DecodeError for anything else."""


def type_of(record: Record) -> str:
    return str(record.__struct_config__.tag)
