"""Labels a record with its unit, its run and the clocks, so that repeats and old news show."""

import math
import secrets
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec.structs import asdict, replace

from edge.events import Alert, AlertKind, SourceKind
from edge.outputs.journal.records import StoredAlert
from edge.outputs.messages import SentAlert
from edge.outputs.privacy import without_figures

LIVE_WITHIN_S = 5.0
KERNEL_BOOT = Path("/proc/sys/kernel/random/boot_id")


def _kernel_boot() -> str:
    try:
        return KERNEL_BOOT.read_text().strip()
    except OSError:
        return secrets.token_hex(8)  # Ages are then exact within this run only.


def _uptime() -> float:
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


@dataclass(frozen=True)
class Clock:
    wall: Callable[[], float] = time.time
    uptime: Callable[[], float] = _uptime
    """Seconds since the kernel started, time asleep included."""
    kernel_boot: str = field(default_factory=_kernel_boot)


@dataclass(frozen=True)
class Sender:
    """This run of the monitor on this device. Each link counts its records with a copy."""

    device: str
    source: SourceKind
    clock: Clock = field(default_factory=Clock)
    boot: str = field(default_factory=lambda: secrets.token_hex(6))
    shares_figures: bool = True
    _sent: Counter[str] = field(default_factory=Counter, init=False)

    def system_time(self) -> str:
        return datetime.fromtimestamp(self.clock.wall(), UTC).isoformat(timespec="milliseconds")

    def label(self, record_type: str) -> dict[str, Any]:
        """The fields that every record has, with the type's next `seq`."""
        self._sent[record_type] += 1
        names = {"device": self.device, "boot": self.boot, "source": self.source}
        return {**names, "seq": self._sent[record_type], "system_time": self.system_time()}

    def stored(self, alert: Alert, trip: int | None = None) -> StoredAlert:
        # JSON has no NaN, and a null there could not be read back from the journal.
        evidence = {
            name: value
            for name, value in alert.evidence.items()
            if isinstance(value, str) or math.isfinite(value)
        }
        return StoredAlert(
            **asdict(replace(alert, evidence=evidence)),
            **self.label("alert"),
            trip=trip,
            kernel_boot=self.clock.kernel_boot,
            uptime=self.clock.uptime(),
            figures_private=not self.shares_figures,
        )

    def aged(self, stored: StoredAlert) -> SentAlert:
        """The alert as of now. The wall clock plays no part, because it may jump."""
        fields = asdict(stored)
        private = fields.pop("figures_private") or not self.shares_figures
        if private and stored.kind == AlertKind.DROWSY:
            fields["evidence"] = without_figures(stored.evidence)
        exact = fields.pop("kernel_boot") == self.clock.kernel_boot
        # One from before the last power-up is at least as old as the uptime.
        age = self.clock.uptime() - fields.pop("uptime") * exact
        live = stored.boot == self.boot and age < LIVE_WITHIN_S
        return SentAlert(**fields, age=round(age, 3), age_exact=exact, live=live)
