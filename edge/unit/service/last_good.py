"""Which settings the service starts with: the file's, or the last ones that worked."""

import logging
import os
import threading
from pathlib import Path

from edge.capture.source import source_kind
from edge.errors import InputError
from edge.outputs.files import write_durably
from edge.settings import load_settings
from edge.unit.service import has_runtime_folder, read, runtime_file
from edge.unit.service.mounts import fstab_options, journal_problem
from edge.unit.service.restarts import TALLY

log = logging.getLogger(__name__)

# A start has succeeded once it has judged a working camera's frames for this long.
WORKING_AFTER_S = 20
STARTING, IN_USE, FALLBACK = "starting", "in-use.toml", "fallback"


def choose_settings(config: Path | None) -> Path | None:
    """The file to load. The service must watch even if its settings have just been spoilt."""
    if not (config and has_runtime_folder()):
        return config
    chosen: Path | None = config
    last_good, problem = _last_good(), _problem(config)
    usable = not _problem(last_good)
    # Valid settings may ask for what the unit cannot do. The next start tries them again.
    never_ready = runtime_file(STARTING).exists() and read(runtime_file(IN_USE))
    if not problem and usable and never_ready == read(config) != read(last_good):
        problem = f"{config}: the monitor did not start with these settings"
    if problem:
        chosen = last_good if usable else None
        problem += f"; running on the {'last good' if usable else 'default'} settings"
    runtime_file(FALLBACK).write_text(problem)
    runtime_file(IN_USE).write_bytes(read(chosen) if chosen else b"")
    runtime_file(STARTING).touch()
    return chosen


class Probation:
    """One start, until it has shown that its settings work. Does nothing outside a service."""

    def __init__(self) -> None:
        self._in_service = has_runtime_folder()
        self._seconds = 0
        self.fault: str | None = None
        """What this start has had to do without."""
        if self._in_service:
            state = _last_good().parent
            problems = [read(runtime_file(FALLBACK)).decode()]
            if fstab_options(state):
                problems.append(journal_problem(state) or "")
            self.fault = "; ".join(filter(None, problems)) or None
        if self.fault:
            log.error("%s", self.fault)

    def ready(self) -> None:
        if self._in_service:
            runtime_file(STARTING).unlink(missing_ok=True)

    def count_working_second(self) -> None:
        self._seconds += 1
        if self._in_service and self._seconds == WORKING_AFTER_S:
            threading.Thread(target=_note_success, name="last good", daemon=True).start()


def _note_success() -> None:
    runtime_file(TALLY).unlink(missing_ok=True)
    settings, target = read(runtime_file(IN_USE)), _last_good()
    if read(runtime_file(FALLBACK)) or settings == read(target):
        return
    try:
        write_durably(target, settings)
    except OSError as error:
        log.warning("%s: the last good settings cannot be kept: %s", target, error.strerror)


def _problem(config: Path) -> str:
    try:
        source = load_settings(config, quiet=True).source
    except InputError as error:
        return str(error)
    if source_kind(source) == "file" and not os.access(source, os.R_OK):
        return f"{config}: the source is neither a camera nor a file that can be read"
    return ""


def _last_good() -> Path:
    return Path(os.environ.get("STATE_DIRECTORY") or runtime_file(""), "last-good.toml")
