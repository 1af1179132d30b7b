"""The journal file: the latest alerts in SQLite, each marked once the broker has it."""

import contextlib
import fcntl
import itertools
import logging
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from edge.errors import InputError
from edge.outputs.messages import StoredAlert, encode
from edge.settings.outputs import MqttSettings

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"LIDW")

_CREATE = f"""
BEGIN;
CREATE TABLE alerts (
    id INTEGER PRIMARY KEY,
    boot TEXT NOT NULL,
    seq INTEGER NOT NULL,
    delivered INTEGER NOT NULL DEFAULT 0,
    alert TEXT NOT NULL,
    UNIQUE (boot, seq)
);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class JournalInUseError(OSError):
    pass


def journal_path(settings: MqttSettings) -> Path:
    if settings.journal:
        return Path(os.path.expanduser(settings.journal))  # noqa: PTH111 - never raises
    if systemd := os.environ.get("STATE_DIRECTORY"):
        return Path(systemd.split(":")[0], "journal.sqlite")
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")  # noqa: PTH111
    return Path(state, "lidwatch", "journal.sqlite")


def read_journal(path: Path) -> Iterator[StoredAlert]:
    """Every stored alert, delivered or not, oldest first. Safe while a monitor is writing."""
    try:
        path.stat()
        try:
            rows = _all_rows(f"{path.resolve().as_uri()}?mode=ro")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_READONLY_ROLLBACK:
                raise
            rows = _rows_after_power_cut(path.resolve())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise InputError(f"{path}: not a readable journal ({error})") from error
    return _decode(rows, path)


class Journal:
    """The one writer. Raises OSError or sqlite3.Error; opening again is the way to recover."""

    def __init__(self, path: Path, capacity: int) -> None:
        self._path = path
        self._capacity = capacity
        self.undelivered: list[StoredAlert] = []
        """What was waiting at opening, including what could be read from a damaged file."""
        if path.exists() and not path.is_file():  # A device must never be set aside as damaged.
            raise OSError("not a plain file")
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with contextlib.ExitStack() as undo:
            lock = undo.enter_context(Path(f"{path}.lock").open("ab"))
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise JournalInUseError("another monitor is using it") from None
            try:
                self._db = self._open()
            except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
                if not _is_damage(error):
                    raise
                log.warning("journal: %s is damaged; set aside as %s", path, self._set_aside().name)
                self._db = self._open()
            undo.callback(self._db.close)
            self.close = undo.pop_all().close

    def write(self, added: Iterable[StoredAlert], delivered: Iterable[StoredAlert]) -> None:
        """One transaction, on the disk when this returns. Repeating it is harmless."""
        with self._db as db:
            db.executemany(
                "INSERT OR IGNORE INTO alerts (boot, seq, alert) VALUES (?, ?, ?)",
                ((alert.boot, alert.seq, encode(alert).decode()) for alert in added),
            )
            db.executemany(
                "UPDATE alerts SET delivered = 1 WHERE boot = ? AND seq = ?",
                ((alert.boot, alert.seq) for alert in delivered),
            )
            db.execute(
                "DELETE FROM alerts WHERE id <= (SELECT max(id) FROM alerts) - ?", (self._capacity,)
            )

    def _open(self) -> sqlite3.Connection:
        if not self._path.exists():
            self._path.touch(mode=0o600)  # It tells when, and perhaps where, a person dozed.
        with contextlib.ExitStack() as undo:
            db = sqlite3.connect(self._path, timeout=2.0)
            undo.callback(db.close)
            db.text_factory = bytes
            # Not WAL: a journal copied off the device as one file must be whole.
            db.execute("PRAGMA synchronous = EXTRA")
            if _is_blank(db):
                db.executescript(_CREATE)
            _check_format(db)
            waiting = db.execute("SELECT alert FROM alerts WHERE NOT delivered ORDER BY id")
            for alert in _decode(waiting, self._path):
                self.undelivered.append(alert)  # One by one, to keep those before any damage.
            if db.execute("PRAGMA integrity_check(1)").fetchone()[0] != b"ok":
                raise _DamageError
            undo.pop_all()
        return db

    def _set_aside(self) -> Path:
        names = (Path(f"{self._path}.damaged-{number}") for number in itertools.count(1))
        aside = next(name for name in names if not name.exists())
        with contextlib.suppress(FileNotFoundError):
            Path(f"{self._path}-journal").rename(f"{aside}-journal")
        return self._path.rename(aside)


class _DamageError(sqlite3.DatabaseError):
    sqlite_errorcode = sqlite3.SQLITE_CORRUPT


def _is_damage(error: sqlite3.DatabaseError | UnicodeDecodeError) -> bool:
    if isinstance(error, UnicodeDecodeError):  # SQLite's complaint quotes the garbled bytes.
        return True
    # The plain SQLITE_ERROR is a garbled header or table definition, as our statements are fixed.
    damage = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
    return error.sqlite_errorcode & 0xFF in damage


def _is_blank(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0] == 0


def _check_format(db: sqlite3.Connection) -> None:
    if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise OSError("a database, but not a lidwatch journal")
    version = db.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise OSError(f"journal format {version} needs a newer lidwatch")


def _all_rows(uri: str) -> list[tuple[bytes]]:
    with contextlib.closing(sqlite3.connect(uri, uri=True)) as db:
        db.text_factory = bytes
        if _is_blank(db):
            return []
        _check_format(db)
        # All at once, so that a slow caller does not hold the writer off.
        return db.execute("SELECT alert FROM alerts ORDER BY id").fetchall()


def _rows_after_power_cut(path: Path) -> list[tuple[bytes]]:
    """Undoing a half-done write changes the file, so it is done on a copy."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "copy")
        shutil.copyfile(f"{path}-journal", f"{copy}-journal")
        shutil.copyfile(path, copy)
        return _all_rows(copy.as_uri())


def _decode(rows: Iterable[tuple[bytes]], path: Path) -> Iterator[StoredAlert]:
    garbled = 0
    for (text,) in rows:
        try:
            yield msgspec.json.decode(text, type=StoredAlert)
        except (msgspec.DecodeError, UnicodeDecodeError, TypeError):
            garbled += 1
    if garbled:
        log.warning("journal: %s: passed over %d damaged alerts", path, garbled)
