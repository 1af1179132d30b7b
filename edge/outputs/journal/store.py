"""The journal file: the unit's records in SQLite, with a mark on those that wait for the broker."""

import contextlib
import fcntl
import glob
import itertools
import logging
import os
import sqlite3
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from edge.outputs.journal.ageing import Ageing
from edge.outputs.journal.labels import Clock
from edge.outputs.journal.reader import (
    APPLICATION_ID,
    DAMAGE_ERRORS,
    FORMAT_VERSION,
    Contents,
    format_of,
    is_damage,
    salvage,
)
from edge.outputs.journal.records import AlertRecord, type_of
from edge.settings.outputs import JournalSettings

log = logging.getLogger(__name__)

PRUNE_EVERY_S = 3600.0
PRUNE_EVERY_ROWS = 100

# A record's stamp is `written` + `shift`, so that a jump of the clock rewrites only one row.
_CREATE = f"""
CREATE TABLE tally (alerts INTEGER NOT NULL, shift REAL NOT NULL);
INSERT INTO tally VALUES (0, 0);
CREATE TABLE records (
    id INTEGER PRIMARY KEY,
    type TEXT NOT NULL,
    boot TEXT NOT NULL,
    seq INTEGER NOT NULL,
    waiting INTEGER NOT NULL,
    written REAL NOT NULL,
    record TEXT NOT NULL,
    UNIQUE (boot, type, seq)
);
CREATE INDEX by_type ON records (type);
CREATE INDEX by_age ON records (written);
CREATE INDEX to_send ON records (type) WHERE waiting;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
"""
# Their age counts from now, so that the upgrade itself expires none.
_FROM_FORMAT_1 = """
INSERT INTO records SELECT id, 'alert', boot, seq, NOT delivered, {now}, alert FROM alerts;
UPDATE tally SET alerts = (SELECT count(*) FROM records);
DROP TABLE alerts;
"""
_ADD = """
INSERT INTO records (type, boot, seq, record, waiting, written)
VALUES (?, ?, ?, CAST(? AS TEXT), ?, ? - (SELECT shift FROM tally))
ON CONFLICT (boot, type, seq) DO UPDATE SET record = excluded.record
"""
_EXPIRE = """
DELETE FROM records WHERE written < ? - (SELECT shift FROM tally)
AND NOT (waiting AND type = 'alert' AND ?)
"""
_KEEP_LATEST = """
DELETE FROM records WHERE type = :type
AND id <= (SELECT id FROM records WHERE type = :type ORDER BY id DESC LIMIT 1 OFFSET :most)
"""


class Row(NamedTuple):
    type: str
    boot: str
    seq: int
    text: bytes


def journal_path(settings: JournalSettings) -> Path:
    if settings.file:
        return Path(os.path.expanduser(settings.file))  # noqa: PTH111 - never raises
    if systemd := os.environ.get("STATE_DIRECTORY"):
        return Path(systemd.split(":")[0], "journal.sqlite")
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")  # noqa: PTH111
    return Path(state, "lidwatch", "journal.sqlite")


class Journal:
    """The one writer. Raises OSError or sqlite3.Error; opening again is the way to recover.

    Records of the types in `to_send` are written as waiting for the broker.
    """

    def __init__(
        self, path: Path, settings: JournalSettings, clock: Clock, to_send: Collection[str] = ()
    ) -> None:
        self.damage: Contents | None = None
        """Set if the file was found damaged, and replaced."""
        self._path, self._settings, self._clock, self._to_send = path, settings, clock, to_send
        self._prune_at, self._unpruned = clock.uptime(), 0
        if path.exists() and not path.is_file():  # A device must never be set aside as damaged.
            raise OSError("not a plain file")
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with contextlib.ExitStack() as undo:
            # It also holds the number of alerts, for when nothing of the journal can be read.
            self._lock = os.open(f"{path}.lock", os.O_RDWR | os.O_CREAT, 0o600)
            undo.callback(os.close, self._lock)
            try:
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise OSError("another monitor is using it") from None
            try:
                if path.exists() and not path.stat().st_size and self._alerts_noted():
                    raise sqlite3.DatabaseError("emptied")
                self._db = self._open(path)
            except DAMAGE_ERRORS as error:
                if not is_damage(error):
                    raise
                self._replace_damaged()
                self._db = self._open(path)
            undo.callback(self._db.close)
            query = "SELECT max(written) + (SELECT shift FROM tally) FROM records"
            self._ageing = Ageing(clock, settings.keep_days, *self._db.execute(query).fetchone())
            self.write([])
            self.close = undo.pop_all().close

    def waiting(self, record_type: str, most: int) -> list[Row]:
        """Oldest first."""
        query = "SELECT boot, seq, record FROM records WHERE waiting AND type = ? ORDER BY id"
        found = self._db.execute(f"{query} LIMIT ?", (record_type, most)).fetchall()
        return [Row(record_type, boot.decode(errors="replace"), *rest) for boot, *rest in found]

    def write(self, added: Collection[Row], delivered: Iterable[Row] = ()) -> None:
        """One transaction, on the disk when this returns. Repeating it is harmless."""
        now, shift = self._ageing.read()
        self._unpruned += len(added)
        with self._db as db:
            if shift:
                db.execute("UPDATE tally SET shift = shift + ?", (shift,))
            db.executemany(_ADD, ((*row, row.type in self._to_send, now) for row in added))
            db.executemany(
                "UPDATE records SET waiting = 0 WHERE type = ? AND boot = ? AND seq = ?",
                (row[:3] for row in delivered),
            )
            overdue = self._clock.uptime() >= self._prune_at
            if pruning := overdue or self._unpruned >= PRUNE_EVERY_ROWS:
                self._prune(now - self._ageing.keep_s)
            if pruning or any(row.type == "alert" for row in added):
                self._tally()

    def _prune(self, oldest: float) -> None:
        db, settings = self._db, self._settings
        self._prune_at, self._unpruned = self._clock.uptime() + PRUNE_EVERY_S, 0
        db.execute(_EXPIRE, (oldest, "alert" in self._to_send))
        # Whatever the clock says, the file stops growing.
        most = dict.fromkeys(("alert", "curves", "yawn", "trip", "unit"), settings.alerts)
        most["minute"] = round(self._ageing.keep_s / 30)
        db.executemany(_KEEP_LATEST, ({"type": name, "most": most[name]} for name in most))
        for aside in self._path.parent.glob(f"{glob.escape(self._path.name)}.damaged-*"):
            if aside.stat().st_mtime < oldest:
                aside.unlink()

    def _tally(self) -> None:
        (count,) = self._db.execute("SELECT count(*) FROM records WHERE type = 'alert'").fetchone()
        self._db.execute(
            "UPDATE tally SET alerts = :count WHERE alerts != :count", {"count": count}
        )
        os.pwrite(self._lock, b"%10d\n" % count, 0)

    def _alerts_noted(self) -> int | None:
        note = os.pread(self._lock, 11, 0).strip()
        return int(note) if note.isdigit() else None

    def _open(self, path: Path) -> sqlite3.Connection:
        if not path.exists():
            path.touch(mode=0o600)  # It tells when, and perhaps where, a person dozed.
        with contextlib.ExitStack() as undo:
            db = sqlite3.connect(path, timeout=2.0)
            undo.callback(db.close)
            db.text_factory = bytes
            # Not WAL: a journal copied off the device as one file must be whole.
            for pragma in ("synchronous = EXTRA", "secure_delete = ON", "cache_size = -256"):
                db.execute(f"PRAGMA {pragma}")
            version = format_of(db)
            if db.execute("PRAGMA integrity_check(1)").fetchone()[0] != b"ok":
                raise sqlite3.DatabaseError("damaged")
            if version < FORMAT_VERSION:
                migration = _FROM_FORMAT_1.format(now=self._clock.wall()) if version else ""
                db.executescript(f"BEGIN; {_CREATE} {migration} COMMIT;")
            # The check above passes a garbled column name, or a record that is no longer one.
            columns = "id, type, boot, seq, waiting, written, alerts, shift"
            db.execute(f"SELECT {columns} FROM records, tally LIMIT 1").fetchall()
            if db.execute("SELECT 1 FROM records WHERE NOT json_valid(record)").fetchone():
                raise sqlite3.DatabaseError("damaged")
            undo.pop_all()
        return db

    def _replace_damaged(self) -> None:
        """What can be read goes to a new file, which takes the old one's name only when whole."""
        try:
            contents = salvage(self._path.resolve())
        except DAMAGE_ERRORS:
            contents = Contents(damaged=True, lost_alerts=None)
        if (noted := self._alerts_noted()) is not None:
            saved = sum(type(record) is AlertRecord for record in contents.records)
            contents.lost_alerts = max(noted - saved, 0)
        fresh, now = Path(f"{self._path}.new"), self._clock.wall()
        fresh.unlink(missing_ok=True)
        with contextlib.closing(self._open(fresh)) as db, db:
            # Their stamps may be garbled too, so their age counts from now.
            for kept, (_, text, waiting) in zip(contents.records, contents.rows, strict=True):
                db.execute(_ADD, (type_of(kept), kept.boot, kept.seq, text, bool(waiting), now))
        names = (Path(f"{self._path}.damaged-{number}") for number in itertools.count(1))
        aside = next(name for name in names if not name.exists())
        with contextlib.suppress(FileNotFoundError):
            Path(f"{self._path}-journal").rename(f"{aside}-journal")
        self._path.rename(aside)
        fresh.rename(self._path)
        self.damage = Contents(damaged=True, lost_alerts=contents.lost_alerts)
        lost = "an unknown number of" if contents.lost_alerts is None else contents.lost_alerts
        log.warning(
            "journal: %s was damaged, and %s alert messages were lost; it is now named %s",
            *(self._path, lost, aside.name),
        )
