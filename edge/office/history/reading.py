"""Reading an events file, a journal or a capture of `mosquitto_sub`, as found after real use."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import msgspec

from edge.errors import InputError
from edge.outputs.journal.reader import read_journal

MAX_LINE = 100_000
MAX_RECORDS = 2_000_000
"""For one unit, frames aside: two weeks of events day and night, or a year of a capture."""
MAX_LEADING_JUNK = 1000

SQLITE_SIGNATURE = b"SQLite format 3\0"
EVENT_OPENING = '{"type":'
USED_TYPES = {"status", "alert", "summary", "curves", "yawn", "minute", "trip", "unit", "damage"}
USED_TYPES |= {"review"}  # The office adds these.
AVAILABILITIES = ("online", "offline", "stopped")
TOPIC = re.compile(r"lidwatch/([^/ ]+)/(\S+)")
OTHER_TOPIC = re.compile(r"[^\s{}\"]+/[^\s{}\"]+ ")

Number = Annotated[float, msgspec.Meta(ge=-1e10, le=1e10)]
Count = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]


class Condition(msgspec.Struct, gc=False, omit_defaults=True):
    under_voltage: bool | None = None
    stuck_outputs: tuple[str, ...] = ()
    settings: str | None = None
    remote: tuple[str, ...] = ()


class Entry(msgspec.Struct, gc=False, omit_defaults=True):
    """Any event or record that the report uses. It is looser than their own types, so that the
    kinds, modes and fields of another release do not spoil it."""

    type: str
    t: Number
    source: str | None = None
    device: str | None = None
    boot: str | None = None
    seq: Count | None = None
    trip: Count | None = None
    driver_id: str | None = None
    utc: str | None = None
    system_time: str | None = None
    speed_kmh: Number | None = None

    state: str = ""
    mode: str | None = None
    picture: str | None = None
    drowsiness: Number | None = None
    perclos: Number | None = None
    coverage: Number | None = None
    health: Condition | None = None

    start: Number | None = None
    driving_s: Number = 0.0
    unwatched_s: Number = 0.0
    ended: str | None = None
    error: str | None = None
    lost_alerts: Count | None = None

    kind: str = ""
    phase: str = ""
    continued: bool = False
    duration: Number | None = None
    level: Count | None = None
    muted: bool = False
    evidence: dict[str, object] | None = None
    position: tuple[float, float] | None = None
    clip: bool = False
    settings: str | None = None
    age: Number | None = None
    age_exact: bool | None = None
    verdict: str = ""

    times: tuple[Number, ...] = ()
    eyes: str | tuple[object, ...] = ""
    left: tuple[Number | None, ...] = ()
    right: tuple[Number | None, ...] = ()
    yaw: tuple[Number | None, ...] = ()
    pitch: tuple[Number | None, ...] = ()
    gaze_yaw: tuple[Number | None, ...] = ()
    gaze_pitch: tuple[Number | None, ...] = ()

    def __post_init__(self) -> None:
        if self.type == "alert":
            if not (self.kind and self.phase):
                raise ValueError("an alert has a kind and a phase")
            facts = (self.evidence or {}).items()
            self.evidence = {key: fact for key, fact in facts if not isinstance(fact, list | dict)}
        elif self.type == "curves":
            if not self.gaze_yaw:  # Earlier releases measured no gaze.
                self.gaze_yaw = self.gaze_pitch = (None,) * len(self.times)
            angles = (self.yaw, self.pitch, self.gaze_yaw, self.gaze_pitch)
            if len(set(map(len, (self.times, self.eyes, self.left, self.right, *angles)))) > 1:
                raise ValueError("curves are of one length")


class _Typed(msgspec.Struct):
    type: str = ""


_decode = msgspec.json.Decoder(Entry).decode
_UNREADABLE = (msgspec.DecodeError, RecursionError)


def too_many(name: object) -> InputError:
    return InputError(f"{name}: over {MAX_RECORDS:,} events of one unit; split the file")


class InputFile:
    """Iterate once. Lines that cannot be read are passed over, and `damage` then tells of them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.is_journal = False
        self.damage = ""
        self._unreadable = self._first_unreadable = 0

    def __iter__(self) -> Iterator[Entry]:
        try:
            # A power cut can leave half a character, which must cost only its own line.
            with self.path.open(encoding="utf-8", errors="replace") as file:
                opening = file.buffer.peek(len(SQLITE_SIGNATURE))  # type: ignore[attr-defined]
                self.is_journal = opening.startswith(SQLITE_SIGNATURE)
                if self.is_journal:
                    yield from self._entries(self._journal_lines())
                    return
                if file.seekable():
                    self._refuse_oversized()
                    file.seek(0)
                yield from self._entries(iter(partial(file.readline, MAX_LINE), ""))
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}") from error

    def not_events(self) -> InputError:
        return InputError(
            f"{self.path}: the journal is empty"
            if self.is_journal
            else f"{self.path}: no events found; give the output of `lidwatch run` or of "
            "`mosquitto_sub -v`, as UTF-8 text, or a journal"
        )

    def _refuse_oversized(self) -> None:
        """Counting takes a tenth of the time that reading up to the limit would."""
        lines = 0
        with self.path.open("rb") as file:
            for block in iter(partial(file.read, 1 << 20), b""):
                if b'"device"' in block or b"\n" not in block:
                    return  # It may be of many units, or it is no text.
                lines += block.count(b"\n") - block.count(b'"frame"')
                if lines > MAX_RECORDS:
                    raise too_many(self.path)

    def _journal_lines(self) -> Iterator[str]:
        journal = read_journal(self.path)
        if journal.damaged:
            lost = "some" if journal.lost_alerts is None else f"{journal.lost_alerts:,}"
            self.damage = f"The journal is damaged, and {lost} of its alert messages are lost"
        return (text.decode() for _, text, *_ in journal.rows)

    def _entries(self, lines: Iterator[str]) -> Iterator[Entry]:
        found, with_records = False, set[str | None]()
        last_states: dict[str, str] = {}
        for number, line in enumerate(lines, 1):
            payload = line[max(line.find("{"), 0) :] if line.startswith("lidwatch/") else line
            if payload.startswith('{"type":"frame"') and payload.endswith("]}\n"):
                continue
            # Most of a capture is retained states, and only the last adds to a run's records.
            if with_records and payload.startswith('{"type":"status"'):
                boot = payload.rpartition('"boot":"')[2].partition('"')[0]
                if boot in with_records and payload.count('"type"') == 1:
                    last_states[boot] = payload
                    continue
            entry: Entry | None = None
            try:
                entry = _decode(payload)
            except _UNREADABLE:
                if self._unreadable > MAX_LEADING_JUNK and not found:
                    break
            if not entry or (payload is not line and not entry.device):
                entry = self._read_unusual(line, number)
            if entry and (entry.type in USED_TYPES or entry.type in AVAILABILITIES):
                found = True
                if entry.type in ("minute", "unit"):
                    with_records.add(entry.boot)
                yield entry
        for payload in last_states.values():
            with suppress(*_UNREADABLE):
                if (state := _decode(payload)).device:
                    yield state
        if self._unreadable and not found:
            raise self.not_events()

    def _read_unusual(self, line: str, number: int) -> Entry | None:
        """A line that needs its topic, is of another kind, or is damaged."""
        if len(line) == MAX_LINE and "\0" not in line:  # Zeros are a power cut's work.
            raise InputError(f"{self.path}: line {number} is too long to be an event")
        line = line.strip("\ufeff \t\n")
        front, brace, rest = line.partition("{")
        topic = TOPIC.search(front)
        if not brace and (word := front.rpartition(" ")[2]) in AVAILABILITIES:
            return Entry(word, 0.0, device=topic[1]) if topic else None
        if topic or not front:
            try:
                entry = _decode(brace + rest)
            except _UNREADABLE:
                pass
            else:
                entry.device = entry.device or (topic[1] if topic else None)
                return entry
        if _is_someone_elses(front, brace + rest, topic):
            return None
        self._note_unreadable(number)
        try:  # After a cut, the next event lands on the same line.
            return _decode(line[max(line.rfind(EVENT_OPENING), 0) :])
        except _UNREADABLE:
            return None

    def _note_unreadable(self, number: int) -> None:
        self._unreadable += 1
        first = self._first_unreadable = self._first_unreadable or number
        self.damage = (
            f"Line {first} is cut short or is not an event"
            if self._unreadable == 1
            else f"{self._unreadable:,} lines are cut short or are not events, "
            f"the first at line {first}"
        )


def _is_someone_elses(front: str, payload: str, topic: re.Match[str] | None) -> bool:
    """A blank line, a topic or type that the report does not use, or another program's message."""
    if topic and topic[2] not in {*USED_TYPES, "state"} and EVENT_OPENING not in payload:
        return True
    if not topic and (OTHER_TOPIC.match(front) or not front + payload):
        return True
    try:
        return msgspec.json.decode(payload, type=_Typed).type not in USED_TYPES
    except _UNREADABLE:
        return False
