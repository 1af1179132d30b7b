"""Records on their way to the journal and the broker.

The disk has a thread of its own, so a slow, full or hung card delays no alert: every alert that
waits is in memory too. Of the other records only a page is, and the journal holds the rest.
"""

import logging
import sqlite3
import threading
from collections import deque
from collections.abc import Callable, Collection
from pathlib import Path

from edge.outputs.journal.labels import Sender
from edge.outputs.journal.records import Damage, Record, TripSummary, UnitReport, type_of
from edge.outputs.journal.store import Journal, Row
from edge.outputs.messages import encode
from edge.settings.outputs import JournalSettings
from edge.threads.background import BackgroundPart

log = logging.getLogger(__name__)

PAGE = 1000


class Outbox(BackgroundPart):
    name, ends_last = "journal", True  # The deliveries of the last moments are to be marked.
    errors, retry_s = (OSError, sqlite3.Error, UnicodeDecodeError), 10.0

    def __init__(
        self, path: Path | None, settings: JournalSettings, sender: Sender, to_send: Collection[str]
    ) -> None:
        """`to_send` are the types of record for the broker. With no `path`, nothing is kept."""
        super().__init__()
        self.opened = threading.Event()
        """Set once the journal's own alerts are at the front, or it has failed to open."""
        self.on_news: Callable[[], None] = lambda: None
        self.alerts: deque[Row] = deque(maxlen=settings.alerts)
        self.others: deque[Row] = deque()
        self._path, self._settings, self._sender, self._to_send = path, settings, sender, to_send
        # A replay neither sends what a journal holds, nor leaves anything for a later run to send.
        self._resumes = path is not None and sender.source == "camera"
        self._lock = threading.RLock()
        self._unwritten: deque[Row] = deque(maxlen=settings.alerts)
        self._unmarked: deque[Row] = deque(maxlen=settings.alerts + 2 * PAGE)
        self._in_flight: set[tuple[str | int | bytes, ...]] = set()  # Not to be fetched again.
        self._more_on_disk = self._resumes and bool(to_send)
        self._recovered = self._warned_full = False
        self.start()

    def __len__(self) -> int:
        return len(self.alerts) + len(self.others)

    @property
    def drained(self) -> bool:
        return not (len(self) or (self._more_on_disk and not self.stuck()))

    def add(self, record: Record) -> None:
        row = Row(type_of(record), record.boot, record.seq, encode(record))
        unfinished = isinstance(record, TripSummary) and not record.ended
        # It tells a parked truck from a dead unit, so it must not wait behind a backlog.
        last_word = isinstance(record, UnitReport) and record.state != "on"
        with self._lock:
            if self._path:
                self._unwritten.append(row)
            if row.type not in self._to_send:
                pass
            elif row.type == "alert":
                self.alerts.append(row)
            elif unfinished:  # It is sent when it ends, or after the next start.
                self._in_flight.add(row[:3])
            elif last_word and len(self.others) < 2 * PAGE:
                self._in_flight.add(row[:3])
                self.others.appendleft(row)
            elif len(self.others) < PAGE:
                self._in_flight.add(row[:3])
                self.others.append(row)
            else:
                self._in_flight.discard(row[:3])
                self._more_on_disk = self._resumes
        if row.type in self._to_send and not unfinished:
            self.on_news()
        self.wake()

    def take(self, alerts: bool, others: bool) -> Row | None:
        """The next for the broker, from the queues that are asked for."""
        with self._lock:
            if alerts and self.alerts:
                return self.alerts.popleft()
            if not (others and self.others):
                return None
            if len(self.others) == 1 and self._more_on_disk:
                self.wake()
            return self.others.popleft()

    def put_back(self, rows: list[Row]) -> None:
        """Alerts go to the front, and the oldest give way if there is no room."""
        with self._lock:
            alerts = [row for row in rows if row.type == "alert"]
            self.alerts = deque([*alerts, *self.alerts], maxlen=self._settings.alerts)
            self.others.extend(row for row in rows if row.type != "alert")

    def delivered(self, rows: list[Row]) -> None:
        with self._lock:
            if self._resumes:
                self._unmarked.extend(rows)
            if not self._resumes or self.stuck():
                self._in_flight.difference_update(row[:3] for row in rows)
        # The marks of the others go with the next write, to spare the card.
        if any(row.type == "alert" for row in rows) or len(self._unmarked) > PAGE:
            self.wake()

    def behind(self) -> bool:
        return len(self._unwritten) > self._settings.alerts // 2

    def join(self, deadline: float) -> None:
        super().join(deadline)
        if self.alerts and not self.abandoned:
            fate = f"wait in {self._path}" if self._resumes and not self.stuck() else "are lost"
            log.warning("mqtt: %d alerts were not delivered, and %s", len(self.alerts), fate)

    def explain(self, error: Exception) -> str:
        cause = getattr(error, "strerror", None) or error
        return f"{self._path}: {cause}; records are kept only in memory for now"

    def back_off(self) -> None:
        self.opened.set()
        super().back_off()

    def work(self) -> None:
        if not self._path:
            return self.opened.set()
        self.note_waiting()
        to_send = self._to_send if self._resumes else ()
        journal = Journal(self._path, self._settings, self._sender.clock, to_send)
        try:
            if self._recovered:  # The file may have been damaged, or taken away.
                with self._lock:
                    waiting = [*self.alerts, *self.others]
                journal.write(waiting)
            elif "alert" in to_send:
                self.put_back(journal.waiting("alert", -1))
            self._recovered = True
            self.opened.set()
            if journal.damage:
                label = self._sender.label("damage")
                self.add(Damage(0.0, lost_alerts=journal.damage.lost_alerts, **label))
            for _ in self.rounds():
                self._write_news(journal)
                if self._more_on_disk and not (self.others or self.finishing):
                    self._fetch_page(journal)
        finally:
            journal.close()

    def _write_news(self, journal: Journal) -> None:
        with self._lock:
            added, delivered = list(self._unwritten), list(self._unmarked)
            self._unwritten.clear()
            self._unmarked.clear()
        self.note_waiting()
        try:
            journal.write(added, delivered)
        except Exception:
            with self._lock:
                self._unwritten = deque([*added, *self._unwritten], self._settings.alerts)
                self._unmarked.extend(delivered)
            raise
        with self._lock:
            self._in_flight.difference_update(row[:3] for row in delivered)
        self.note_progress()
        self.note_problem(None)
        if len(self.alerts) == self.alerts.maxlen and not self._warned_full:
            self._warned_full = True
            log.warning("journal: %d alerts are waiting; the oldest will be lost", len(self.alerts))

    def _fetch_page(self, journal: Journal) -> None:
        most = PAGE // len(self._to_send) + len(self._in_flight)
        pages = [journal.waiting(name, most) for name in self._to_send if name != "alert"]
        with self._lock:
            self._more_on_disk = bool(self._unwritten) or any(len(page) == most for page in pages)
            rows = [row for page in pages for row in page if row[:3] not in self._in_flight]
            self._in_flight.update(row[:3] for row in rows[:PAGE])
            self.others.extend(rows[:PAGE])
            self._more_on_disk |= len(rows) > PAGE
        self.on_news()
