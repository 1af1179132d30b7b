"""Reading a journal of either format, whole or damaged, without changing it."""

import contextlib
import re
import shutil
import sqlite3
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from edge.errors import InputError
from edge.outputs.journal.records import AlertRecord, Record, decode_record

FORMAT_VERSION = 2
APPLICATION_ID = int.from_bytes(b"LIDW")
# Ids are consecutive, so this many unreadable ones in a row is the end of a cut file.
GIVE_UP_AFTER = 2000

DAMAGE_ERRORS = (sqlite3.DatabaseError, UnicodeDecodeError)
_CLIP_NAME = re.compile(r"([0-9a-f]+)_(\d+)_(\d+)")
_ROWS = {
    1: "SELECT id, alert, NOT delivered FROM alerts WHERE id >= ? ORDER BY id",
    2: "SELECT id, record, waiting FROM records WHERE id >= ? ORDER BY id",
}
_ALERT_COUNT = {1: "SELECT count(*) FROM alerts", 2: "SELECT alerts FROM tally"}

StoredRow = tuple[int, bytes, bool]
"""Its id, the record, and whether it waits for the broker."""


@dataclass
class Contents:
    records: list[Record] = field(default_factory=list)
    """Oldest first, delivered or not."""
    damaged: bool = False
    lost_alerts: int | None = 0
    """Alert messages that the damage took. None if they cannot be counted."""
    rows: list[StoredRow] = field(default_factory=list)
    """The row that each record came from."""


def read_journal(path: Path) -> Contents:
    """Safe while a monitor is writing. Raises InputError if it is no journal."""
    try:
        path.stat()
        try:
            return salvage(path.resolve())
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_READONLY_ROLLBACK:
                raise
        # Undoing a write that a power cut left half done changes the file, so it is done on a copy.
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(scratch, "copy")
            shutil.copyfile(f"{path.resolve()}-journal", f"{copy}-journal")
            shutil.copyfile(path, copy)
            return salvage(copy, "rw")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except DAMAGE_ERRORS as error:
        raise InputError(f"{path}: not a readable journal ({error})") from error


def clip_folder(journal: Path) -> Path:
    return journal.parent / "clips"


def clips_beside(journal: Path, boot: str | None = None) -> list[tuple[float, float, Path]]:
    """One run's clips, or all, each with the `t` of its first and last picture."""
    named = (
        (_CLIP_NAME.fullmatch(path.stem), path) for path in clip_folder(journal).glob("*.webm")
    )
    return sorted(
        (int(name[2]) / 1000, int(name[3]) / 1000, path)
        for name, path in named
        if name and boot in (None, name[1])
    )


def format_of(db: sqlite3.Connection) -> int:
    """0 for a blank file. Raises OSError for a database that must be left alone."""
    if db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0] == 0:
        return 0
    if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise OSError("a database, but not a lidwatch journal")
    version = db.execute("PRAGMA user_version").fetchone()[0]
    if version not in _ROWS:
        raise OSError(f"journal format {version} needs a newer lidwatch")
    return int(version)


def is_damage(error: sqlite3.DatabaseError | UnicodeDecodeError) -> bool:
    if isinstance(error, UnicodeDecodeError):  # SQLite's complaint quotes the garbled bytes.
        return True
    # The plain SQLITE_ERROR is a garbled header or table definition, as our statements are fixed.
    damage = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in damage


def salvage(path: Path, mode: str = "ro") -> Contents:
    """Every record that can still be read."""
    with contextlib.closing(sqlite3.connect(f"{path.as_uri()}?mode={mode}", uri=True)) as db:
        db.text_factory = bytes
        db.execute("PRAGMA writable_schema = ON")  # Else a cut file is refused whole.
        db.execute("BEGIN")  # The count and the rows are then of one moment.
        if not (version := format_of(db)):
            return Contents()
        expected = None
        with contextlib.suppress(*DAMAGE_ERRORS, TypeError, ValueError):
            expected = int(db.execute(_ALERT_COUNT[version]).fetchone()[0])
        rows, broken = _readable_rows(db, _ROWS[version])
    contents = Contents()
    for row in rows:
        with contextlib.suppress(msgspec.DecodeError, UnicodeDecodeError, TypeError):
            contents.records.append(decode_record(row[1]))
            contents.rows.append(row)
    alerts = sum(type(record) is AlertRecord for record in contents.records)
    contents.damaged = broken or len(contents.rows) < len(rows) or alerts < (expected or 0)
    if contents.damaged:
        contents.lost_alerts = None if expected is None else max(expected - alerts, 0)
    return contents


def _readable_rows(db: sqlite3.Connection, query: str) -> tuple[list[StoredRow], bool]:
    """Steps over damaged pages. Also returns whether there were any."""
    try:
        return db.execute(query, (0,)).fetchall(), False
    except DAMAGE_ERRORS as error:
        if not is_damage(error):
            raise
    # One at a time: Python's cursor reads ahead, and would lose the row before each hole.
    rows: list[StoredRow] = []
    at = failures = 0
    while failures < GIVE_UP_AFTER:
        try:
            row = db.execute(f"{query} LIMIT 1", (at,)).fetchone()
        except DAMAGE_ERRORS:
            # Old rows expire, so the first id may be far from 0: the steps grow until one is found.
            at, failures = at + (1 if rows else 1 + at // 200), failures + 1
            continue
        if row is None or row[0] < at:
            break
        rows.append(row)
        at, failures = row[0] + 1, 0
    return rows, True
