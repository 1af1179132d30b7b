"""The events as hosts get them over a link: labelled, so that repeats and old news show."""

import contextlib
import math
import re
import secrets
import socket
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import asdict, replace

from edge.events import Alert, AlertKind, SourceKind, Status
from edge.settings.outputs import DeviceSettings

PROTOCOL_VERSION = 1
LIVE_WITHIN_S = 5.0

BOARD_SERIAL = Path("/sys/firmware/devicetree/base/serial-number")
KERNEL_BOOT = Path("/proc/sys/kernel/random/boot_id")

# The hook turns NumPy's scalars into Python's.
encode = msgspec.json.Encoder(enc_hook=lambda number: number.item()).encode


class LabelledAlert(Alert, kw_only=True):
    device: str
    boot: str
    seq: int
    source: SourceKind
    system_time: str


class StoredAlert(LabelledAlert, kw_only=True):
    """An alert in the journal. `boot` names one run, and `seq` counts its alerts from 1."""

    kernel_boot: str
    uptime: float


class SentAlert(LabelledAlert, kw_only=True):
    """An alert on MQTT or a JSON serial line. (device, boot, seq) identifies it."""

    age: float
    age_exact: bool
    live: bool


class State(Status, kw_only=True):
    """The latest status and the alerts in force, retained on MQTT."""

    alerts: tuple[AlertKind, ...]
    device: str
    boot: str
    version: int


class Heartbeat(msgspec.Struct, tag_field="type", tag="heartbeat"):
    """Sent on the serial line whatever else happens. `judging` is false until status flows."""

    version: int
    device: str
    boot: str
    source: SourceKind
    judging: bool


@dataclass(frozen=True)
class Sender:
    """This run of the monitor on this device."""

    device: str
    source: SourceKind
    boot: str = field(default_factory=lambda: secrets.token_hex(6))

    def label(self, alert: Alert, seq: int) -> StoredAlert:
        # JSON has no NaN, and a null there could not be read back from the journal.
        evidence = {
            name: value
            for name, value in alert.evidence.items()
            if isinstance(value, str) or math.isfinite(value)
        }
        return StoredAlert(
            **asdict(replace(alert, evidence=evidence)),
            device=self.device,
            boot=self.boot,
            seq=seq,
            source=self.source,
            system_time=datetime.now(UTC).isoformat(timespec="milliseconds"),
            kernel_boot=_kernel_boot(),
            uptime=_uptime(),
        )

    def aged(self, stored: StoredAlert) -> SentAlert:
        """The alert as of now. The wall clock plays no part, because it may jump."""
        fields = asdict(stored)
        exact = fields.pop("kernel_boot") == _kernel_boot()
        raised = fields.pop("uptime")
        # One from before the last power-up is at least as old as the uptime.
        age = _uptime() - raised if exact else _uptime()
        live = stored.boot == self.boot and age < LIVE_WITHIN_S
        return SentAlert(**fields, age=round(age, 3), age_exact=exact, live=live)


def device_id(settings: DeviceSettings) -> str:
    if settings.id:
        return settings.id
    name = socket.gethostname().split(".")[0][:23] or "lidwatch"
    with contextlib.suppress(OSError):
        name += "-" + BOARD_SERIAL.read_text().strip("\0\n")[-8:]
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


@cache
def _kernel_boot() -> str:
    try:
        return KERNEL_BOOT.read_text().strip()
    except OSError:
        return secrets.token_hex(8)  # Ages are then exact within this run only.


def _uptime() -> float:
    """Seconds since the kernel started, time asleep included."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))
