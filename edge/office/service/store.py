"""The office's folder: one SQLite file, and the clips beside it."""

import logging
import math
import secrets
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from edge.errors import InputError

log = logging.getLogger(__name__)

RETRY_S = 10.0
"""After a write has failed."""
APPLICATION_ID = 0x4C574F46
FORMAT_VERSION = 1

# Times are Unix times by the office's clock, except `t`, which is the run's own.
_CREATE = f"""
BEGIN IMMEDIATE;
-- In this order, one unit's records lie together on the disk.
CREATE TABLE records (
    device TEXT, boot TEXT, type TEXT, seq INTEGER, t REAL, received REAL, record BLOB,
    PRIMARY KEY (device, boot, type, seq)
) WITHOUT ROWID;
CREATE TABLE runs (device TEXT, boot TEXT, first REAL, last REAL, PRIMARY KEY (device, boot));
CREATE TABLE units (
    device TEXT PRIMARY KEY, heard REAL, boot TEXT, availability TEXT, state BLOB,
    retired INTEGER DEFAULT 0,
    revision INTEGER DEFAULT 0, -- rises with whatever changes its history
    asked TEXT, answer BLOB -- the name of the settings that it should have, and its last answer
);
-- For lists and verdicts. Nothing is counted from it. `seq` is that of the first message.
CREATE TABLE episodes (
    id INTEGER PRIMARY KEY AUTOINCREMENT, device TEXT, boot TEXT, seq INTEGER, t REAL, raised REAL,
    kind TEXT, alarm INTEGER, muted INTEGER, closed INTEGER, lasted TEXT, driver TEXT, source TEXT,
    has_clip INTEGER, verdict TEXT DEFAULT '',
    UNIQUE (device, boot, seq)
);
CREATE INDEX episodes_by_time ON episodes (raised);
CREATE INDEX episodes_by_verdict ON episodes (verdict, raised) WHERE alarm;
CREATE INDEX episodes_open ON episodes (device) WHERE NOT closed;
CREATE TABLE notices (
    id INTEGER PRIMARY KEY, key TEXT, destination TEXT, happened REAL, title TEXT, body TEXT,
    due REAL, -- NULL once it is sent or given up
    tries INTEGER DEFAULT 0, error TEXT, sent REAL,
    UNIQUE (key, destination)
);
CREATE INDEX notices_waiting ON notices (destination, tries, id) WHERE due NOT NULL;
-- What the broker should retain for the units. An empty payload withdraws a request.
CREATE TABLE requests (topic TEXT PRIMARY KEY, payload BLOB, published INTEGER DEFAULT 0);
CREATE TABLE clip_requests (
    episode INTEGER PRIMARY KEY, id TEXT UNIQUE, asked REAL, done INTEGER DEFAULT 0, reason TEXT
);
CREATE TABLE clip_pieces (id TEXT, number INTEGER, data BLOB, PRIMARY KEY (id, number));
CREATE TABLE wishes (device TEXT PRIMARY KEY, settings BLOB); -- '' is the whole fleet
CREATE TABLE changes (name TEXT PRIMARY KEY, settings BLOB);
CREATE TABLE histories (device TEXT PRIMARY KEY, stamp TEXT, history BLOB); -- only a cache
CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT);
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Store:
    """Any thread may use it. Write only within `writing`."""

    def __init__(self, folder: Path, create: bool = True) -> None:
        self.folder, self._file = folder, folder / "office.sqlite"
        self._own, self._writer = threading.local(), threading.Lock()
        self._failed = -math.inf, ""
        if not (create or self._file.is_file()):
            raise InputError(f"{folder}: the office has stored nothing here yet")
        try:
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            if not self._file.exists():
                self._file.touch(mode=0o600)
            if not self.value("SELECT count(*) FROM sqlite_master"):
                self.run("PRAGMA journal_mode = WAL")
                self._connection().executescript(_CREATE)
            if self.value("PRAGMA application_id") != APPLICATION_ID:
                raise InputError(f"{self._file}: this is not the office's database")
            if self.value("PRAGMA user_version") > FORMAT_VERSION:
                raise InputError(f"{self._file}: a later lidwatch wrote it; upgrade this one")
        except OSError as error:
            raise InputError(f"{folder}: {error.strerror}") from error
        except sqlite3.Error as error:
            raise InputError(f"{self._file}: {error}") from error

    def run(self, sql: str, *values: object) -> sqlite3.Cursor:
        return self._connection().execute(sql, values)

    def rows(self, sql: str, *values: object) -> list[sqlite3.Row]:
        return self.run(sql, *values).fetchall()

    def row(self, sql: str, *values: object) -> Any:
        return next(iter(self.rows(sql, *values)), None)

    def value(self, sql: str, *values: object) -> Any:
        return row[0] if (row := self.row(sql, *values)) else None

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All or nothing, and on the disk when it ends."""
        try:
            with self._writer, self._connection():
                self.run("BEGIN IMMEDIATE")
                yield
        except sqlite3.OperationalError as error:  # Such as a full disk.
            failure = f"cannot write in {self.folder} ({error})"
            if not self.failure:
                log.warning("%s", failure)
            self._failed = time.monotonic(), failure
            raise

    @property
    def failure(self) -> str | None:
        """Why writing has failed, if it just has."""
        when, why = self._failed
        return why if time.monotonic() - when < 3 * RETRY_S else None

    def secret(self, name: str) -> str:
        """Random at first, and then the same at every start."""
        with self.writing():
            self.run("INSERT OR IGNORE INTO secrets VALUES (?, ?)", name, secrets.token_hex(16))
            return str(self.value("SELECT value FROM secrets WHERE name = ?", name))

    def clip_folder(self, device: str) -> Path:
        return self.folder / "clips" / device

    def erase_before(self, device: str, moment: float) -> None:
        with self.writing():
            self.run("DELETE FROM records WHERE device = ? AND received < ?", device, moment)
            self.run("DELETE FROM runs WHERE device = ? AND last < ?", device, moment)
            self.run("DELETE FROM episodes WHERE device = ? AND raised < ?", device, moment)
            self.run("UPDATE units SET state = NULL WHERE device = ? AND heard < ?", device, moment)
        for clip in self.clip_folder(device).glob("*"):
            if clip.stat().st_mtime < moment:
                clip.unlink()

    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._own, "connection"):
            connection = sqlite3.connect(self._file, timeout=30, isolation_level=None)
            connection.row_factory = sqlite3.Row
            connection.execute("PRAGMA synchronous = FULL")
            self._own.connection = connection
        return self._own.connection
