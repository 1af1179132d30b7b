"""Alerts on their way to the broker: sent from memory, and kept in the journal meanwhile.

The disk has a thread of its own, so a slow, full or hung card delays no alert.
"""

import itertools
import logging
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Iterable
from pathlib import Path

from edge.events import Alert, Event
from edge.outputs.journal import Journal
from edge.outputs.messages import Sender, StoredAlert
from edge.outputs.output import Worker

log = logging.getLogger(__name__)

RETRY_S = 10.0
LAST_WRITE_S = 0.5


class Outbox(Worker):
    name = "journal"

    def __init__(self, path: Path, capacity: int, sender: Sender) -> None:
        super().__init__()
        self.opened = threading.Event()
        """Set once the journal's own alerts are at the front, or it has failed to open."""
        self._path = path
        self._capacity = capacity
        self._sender = sender
        self._seq = itertools.count(1)
        self._lock = threading.Lock()
        self._unsent: deque[StoredAlert] = deque(maxlen=capacity)
        self._unwritten: deque[StoredAlert] = deque(maxlen=capacity)
        self._unmarked: deque[StoredAlert] = deque(maxlen=capacity)
        # The disk thread's own: enough to fill a new journal if this one is damaged.
        self._undelivered: dict[tuple[str, int], StoredAlert] = {}
        self._recovered = False
        self._warned_full = False
        self.start()

    def __len__(self) -> int:
        return len(self._unsent)

    def send(self, event: Event) -> None:
        if isinstance(event, Alert):
            stored = self._sender.label(event, next(self._seq))
            with self._lock:
                self._unsent.append(stored)
                self._unwritten.append(stored)
            self.wake()

    def take(self) -> StoredAlert | None:
        with self._lock:
            return self._unsent.popleft() if self._unsent else None

    def put_back(self, alerts: Iterable[StoredAlert]) -> None:
        """Put older alerts at the front. If there is no room, the oldest go."""
        with self._lock:
            self._unsent = deque([*alerts, *self._unsent], maxlen=self._capacity)

    def delivered(self, alerts: list[StoredAlert]) -> None:
        if alerts:
            with self._lock:
                self._unmarked.extend(alerts)
            self.wake()

    def behind(self) -> bool:
        return len(self._unwritten) > self._capacity // 2

    def finish(self) -> None:
        """Not yet: the deliveries of the last moments are still to be marked."""

    def join(self, deadline: float) -> None:
        super().finish()
        super().join(max(deadline, time.monotonic() + LAST_WRITE_S))
        if self._unsent:
            fate = "are lost" if self.stuck() else f"wait in {self._path}"
            log.warning("mqtt: %d alerts were not delivered, and %s", len(self._unsent), fate)

    def work(self) -> None:
        while True:
            last = self.finishing
            try:
                self._keep_journal()
                return
            except (OSError, sqlite3.Error, UnicodeDecodeError) as error:
                cause = getattr(error, "strerror", None) or error
                self.note_problem(f"{self._path}: {cause}; alerts wait in memory only")
            self.opened.set()
            if last:
                return
            self.rest(RETRY_S)

    def _keep_journal(self) -> None:
        self.note_waiting()
        journal = Journal(self._path, self._capacity)
        try:
            if not self._recovered:
                self._recovered = True
                self._remember(journal.undelivered, [])
                self.put_back(journal.undelivered)
            self.opened.set()
            journal.undelivered.clear()
            journal.write(self._undelivered.values(), [])
            while True:
                last = self.finishing
                self._write_news(journal)
                if last:
                    return
                self.wait(None)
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
                self._unwritten = deque([*added, *self._unwritten], maxlen=self._capacity)
                self._unmarked = deque([*delivered, *self._unmarked], maxlen=self._capacity)
            raise
        self._remember(added, delivered)
        self.note_progress()
        self.note_problem(None)

    def _remember(self, added: list[StoredAlert], delivered: list[StoredAlert]) -> None:
        self._undelivered.update({(alert.boot, alert.seq): alert for alert in added})
        for alert in delivered:
            self._undelivered.pop((alert.boot, alert.seq), None)
        surplus = max(len(self._undelivered) - self._capacity, 0)
        for key in list(itertools.islice(self._undelivered, surplus)):
            del self._undelivered[key]
        if len(self._unsent) == self._capacity and not self._warned_full:
            self._warned_full = True
            log.warning("journal: %d alerts are waiting; the oldest now give way", self._capacity)
