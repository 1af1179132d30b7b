"""Reading what `lidwatch run` printed, or a journal, as it is found after a real drive."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

import msgspec

from edge.errors import InputError
from edge.outputs.journal import read_journal

MAX_LINE = 100_000
MAX_EVENTS = 2_000_000
"""Not counting frames: over two weeks of running day and night."""
MAX_SECONDS = 1e10

SQLITE_SIGNATURE = b"SQLite format 3\0"
EVENT_OPENING = '{"type":'
USED_TYPES = ("status", "alert", "summary")

Seconds = Annotated[float, msgspec.Meta(ge=-MAX_SECONDS, le=MAX_SECONDS)]


class Entry(msgspec.Struct, gc=False):
    """Any event that the report uses. It is looser than the event types, so that the kinds,
    modes and fields of a later release do not spoil it."""

    type: str
    t: Seconds
    source: str | None = None
    device: str | None = None
    boot: str | None = None

    state: str = ""
    mode: str | None = None
    drowsiness: float | None = None
    perclos: float | None = None
    coverage: float | None = None

    kind: str = ""
    phase: str = ""
    continued: bool = False
    duration: Seconds | None = None
    level: int | None = None
    muted: bool = False
    evidence: dict[str, object] | None = None
    speed_kmh: float | None = None
    position: tuple[float, float] | None = None
    utc: str | None = None
    system_time: str | None = None

    def __post_init__(self) -> None:
        if self.type == "alert" and not (self.kind and self.phase):
            raise ValueError("an alert has a kind and a phase")


class _Typed(msgspec.Struct):
    type: str


class EventFile:
    """Iterate once. Lines that cannot be read are passed over and counted in `unreadable`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_journal = False
        self.unreadable = 0
        self._first_unreadable = 0
        self._decode = msgspec.json.Decoder(Entry).decode

    @property
    def damage(self) -> str:
        if self.unreadable == 1:
            return f"Line {self._first_unreadable} is cut short or is not an event"
        return (
            f"{self.unreadable:,} lines are cut short or are not events, "
            f"the first at line {self._first_unreadable}"
        )

    def __iter__(self) -> Iterator[Entry]:
        try:
            yield from self._entries()
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}") from error

    def _entries(self) -> Iterator[Entry]:
        # A power cut can leave half a character, which must cost only its own line.
        with self.path.open(encoding="utf-8", errors="replace") as file:
            opening = file.buffer.peek(len(SQLITE_SIGNATURE))  # type: ignore[attr-defined]
            if opening.startswith(SQLITE_SIGNATURE):
                self.is_journal = True
                for alert in read_journal(self.path):
                    yield msgspec.convert(msgspec.to_builtins(alert), Entry)
                return
            count = 0
            for number, line in enumerate(iter(partial(file.readline, MAX_LINE), ""), 1):
                if line.startswith('{"type":"frame"') and line.endswith("]}\n"):
                    continue
                count += 1
                if count > MAX_EVENTS:
                    raise InputError(f"{self.path}: over {MAX_EVENTS:,} events; split the file")
                if len(line) == MAX_LINE and "\0" not in line:  # Zeros are a power cut's work.
                    raise InputError(f"{self.path}: line {number} is too long to be an event")
                if entry := self._read(line, number):
                    yield entry

    def _read(self, line: str, number: int) -> Entry | None:
        line = line.strip("\ufeff \t\n")
        try:
            entry = self._decode(line)
        except (msgspec.DecodeError, RecursionError):
            if not line or _is_of_another_type(line):
                return None
            self.unreadable += 1
            self._first_unreadable = self._first_unreadable or number
            # After a cut, the next run's first event lands on the same line.
            rest = line.rfind(EVENT_OPENING)
            try:
                entry = self._decode(line[max(rest, 0) :])
            except (msgspec.DecodeError, RecursionError):
                return None
        return entry if entry.type in USED_TYPES else None


def _is_of_another_type(line: str) -> bool:
    try:
        return msgspec.json.decode(line, type=_Typed).type not in USED_TYPES
    except (msgspec.DecodeError, RecursionError):
        return False
