"""Life as a systemd service: which settings to start with, and signs of life for the watchdog.

The unit runs this module before each start, to space out starts that keep failing. Bookworm's
systemd has no RestartSteps. All that is kept between starts is in the unit's runtime folder, which
is in memory and outlasts a restart but not a stop.
"""

import contextlib
import logging
import math
import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from edge.errors import InputError
from edge.settings import load_settings

log = logging.getLogger(__name__)

WATCHDOG_INTERVAL_S = 1.0
# Each failed start sounds the buzzer, reconnects and journals a fault. The last wait repeats.
WAITS_S = (0, 0, 0, 0, 5, 10, 20, 40, 80, 120)
# A start has succeeded once it has judged frames for this long.
WORKING_AFTER_S = 20.0
TALLY, STARTING, IN_USE, FALLBACK = "failed-starts", "starting", "in-use.toml", "fallback"
FSTAB, MOUNTS = Path("/etc/fstab"), Path("/proc/self/mounts")


def choose_settings(config: Path | None) -> Path | None:
    """The file to load. The service must watch even if its settings have just been spoilt."""
    if not (config and _in_service() and "RUNTIME_DIRECTORY" in os.environ):
        return config
    chosen: Path | None = config
    last_good, problem = _last_good(), _problem(config)
    usable = not _problem(last_good)
    # Valid settings may ask for what the unit cannot do. The next start tries them again.
    never_ready = _runtime(STARTING).exists() and _read(_runtime(IN_USE))
    if not problem and usable and never_ready == _read(config) != _read(last_good):
        problem = f"{config}: the monitor did not start with these settings"
    if problem:
        chosen = last_good if usable else None
        problem += f"; running on the {'last good' if usable else 'default'} settings"
    _runtime(FALLBACK).write_text(problem)
    _runtime(IN_USE).write_bytes(_read(chosen) if chosen else b"")
    _runtime(STARTING).touch()
    return chosen


def journal_problem(folder: Path) -> str | None:
    """Why what is written there would not outlast a power cut."""
    mounts = {Path(row[1]): row for row in mount_table(MOUNTS)}
    _, _, kind, options, *_ = next(mounts[at] for at in (folder, *folder.parents) if at in mounts)
    if "/media/root-rw" in options:
        return f"{folder} is in RAM under the overlay: it needs a partition, and recurse=0"
    if kind in ("tmpfs", "ramfs"):
        return f"{folder} is in RAM: mount a partition there"
    if fstab_options(folder) and not os.path.ismount(folder):
        return f"the partition for {folder} is not mounted: check the card and /etc/fstab"
    return None


def fstab_options(folder: Path) -> list[str]:
    """Empty if the folder is not meant to have a partition of its own."""
    return next((row[3].split(",") for row in mount_table(FSTAB) if Path(row[1]) == folder), [])


def mount_table(path: Path) -> list[list[str]]:
    rows = (line.split() for line in os.fsdecode(_read(path)).splitlines())
    return [row for row in rows if len(row) >= 4 and not row[0].startswith("#")]


class Notifier:
    """Does nothing outside a service. Never blocks."""

    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        watchdog_s = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6 or math.inf
        self._interval = min(WATCHDOG_INTERVAL_S, watchdog_s / 4)
        self._due = -math.inf
        self.in_service = _in_service()
        self._on_trial = self.in_service and "RUNTIME_DIRECTORY" in os.environ
        self.fault: str | None = None
        """What this start has had to do without."""
        if self._on_trial:
            state = _last_good().parent
            problems = [_read(_runtime(FALLBACK)).decode()]
            if fstab_options(state):
                problems.append(journal_problem(state) or "")
            self.fault = "; ".join(filter(None, problems)) or None
        if self.fault:
            log.error("%s", self.fault)

    def ready(self) -> None:
        self._send(b"READY=1")
        if self._on_trial:
            _runtime(STARTING).unlink(missing_ok=True)

    def progress(self, t: float) -> None:
        """Call with each judged frame's time. The watchdog is fed only as that time advances."""
        if t >= self._due:
            self._due = t + self._interval
            self._send(b"WATCHDOG=1")
            if self._on_trial and t >= WORKING_AFTER_S:
                self._on_trial = False
                threading.Thread(target=_note_success, name="last good", daemon=True).start()

    def stopping(self) -> None:
        self._send(b"STOPPING=1")

    def _send(self, message: bytes) -> None:
        if not self._address:
            return
        # A message that is lost ends in a restart, which is the right answer to that too.
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as out:
            out.sendto(message, socket.MSG_DONTWAIT, self._address)


def wait_before_start(sleep: Callable[[float], None] = time.sleep) -> None:
    """Counts this start as failed until a Notifier says otherwise."""
    failed = int(_read(_runtime(TALLY)) or 0)
    _runtime(TALLY).write_text(str(failed + 1))
    if wait := WAITS_S[min(failed, len(WAITS_S) - 1)]:
        print(
            f"lidwatch: {failed} starts have failed, so this one waits {wait} s; "
            "to skip that, stop the service and start it",
            file=sys.stderr,
        )
        sleep(wait)


def _note_success() -> None:
    _runtime(TALLY).unlink(missing_ok=True)
    settings, target = _read(_runtime(IN_USE)), _last_good()
    if _read(_runtime(FALLBACK)) or settings == _read(target):
        return
    try:
        # The power may be cut at any moment, and the settings may hold a password.
        with (draft := target.with_suffix(".new")).open("wb") as file:
            draft.chmod(0o600)
            file.write(settings)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        log.warning("%s: the last good settings cannot be kept: %s", target, error.strerror)


def _problem(config: Path) -> str:
    from edge.capture.source import source_kind  # It brings NumPy, which the wait does not need.

    try:
        source = load_settings(config, quiet=True).source
    except InputError as error:
        return str(error)
    if source_kind(source) == "file" and not os.access(source, os.R_OK):
        return f"{config}: the source is neither a camera nor a file that can be read"
    return ""


def _in_service() -> bool:
    return bool(os.environ.get("NOTIFY_SOCKET"))


def _runtime(name: str) -> Path:
    return Path(os.environ["RUNTIME_DIRECTORY"], name)


def _last_good() -> Path:
    return Path(os.environ.get("STATE_DIRECTORY") or _runtime(""), "last-good.toml")


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:
        return b""


if __name__ == "__main__":
    wait_before_start()
