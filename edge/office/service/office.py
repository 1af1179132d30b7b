"""The parts of the office, put together, started and stopped."""

import fcntl
import logging
import secrets
import sqlite3
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Self

from edge.errors import InputError
from edge.office.service.counting import DAY_S, Counting
from edge.office.service.delivery import TIMEOUT_S, Courier, Send, destinations
from edge.office.service.intake import Intake
from edge.office.service.notices import TRACCAR, Notices
from edge.office.service.remote import Remote
from edge.office.service.session import Session
from edge.office.service.store import RETRY_S, Store
from edge.office.service.watch import Watch
from edge.office.settings import OfficeSettings
from edge.outputs.mqtt.broker import read_broker

log = logging.getLogger(__name__)

SWITCH_THREADS_S = 0.0005
"""At Python's usual 5 ms, an alarm would wait that long at each step while a page is made."""


class Office:
    """Raises InputError. It runs within `with`, and sets `stop` itself if a part breaks."""

    def __init__(self, settings: OfficeSettings, also_to: dict[str, Send] | None = None) -> None:
        self.settings, self.stop, self.broken = settings, threading.Event(), False
        broker, senders = read_broker(settings.mqtt), destinations(settings) | (also_to or {})
        self.store = store = Store(Path(settings.folder))
        self._lock_file = (store.folder / "lock").open("w")
        try:
            fcntl.flock(self._lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{store.folder}: another office is using this folder") from None
        self.destinations = list(senders)
        self.notices = Notices(store, settings, [name for name in senders if name != TRACCAR])
        self.remote = Remote(store)
        self.intake = Intake(store, self.notices, self.remote)
        self.session = Session(broker, store, self.intake)
        self.watch = Watch(store, settings.notify, self.notices, self.session)
        self.counting = Counting(store, settings)
        self._couriers = [Courier(store, *sender) for sender in senders.items()]
        self._threads: list[threading.Thread] = []
        self.intake.on_news = self._spread
        self._hand_on_notices()

    def __enter__(self) -> Self:
        sys.setswitchinterval(SWITCH_THREADS_S)
        self.watch.look(time.time())
        parts = [self.session.run, self.watch.run, self.counting.run, self._erase_notices]
        for run in parts + [courier.run for courier in self._couriers]:
            self._threads.append(threading.Thread(target=self._guard, args=[run], daemon=True))
            self._threads[-1].start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop.set()
        for courier in self._couriers:
            courier.news.set()
        deadline = time.monotonic() + 2 * TIMEOUT_S
        for thread in self._threads:  # A notice that is on its way must be marked as sent.
            thread.join(deadline - time.monotonic())
        self._lock_file.close()

    def review(self, episode: sqlite3.Row, verdict: str) -> None:
        with self.store.writing():
            self.store.run("UPDATE episodes SET verdict = ? WHERE id = ?", verdict, episode["id"])
            sql = "UPDATE units SET revision = revision + 1 WHERE device = ?"
            self.store.run(sql, episode["device"])
        self.counting.count(episode["device"])

    def retire(self, device: str) -> None:
        """It is not missed any more, until it is heard again. Its records stay."""
        with self.store.writing():
            sql = "UPDATE units SET retired = 1, revision = revision + 1 WHERE device = ?"
            self.store.run(sql, device)
        self.watch.note([device])
        self.watch.look(time.time())
        self.counting.count(device)

    def send_test(self) -> None:
        with self.store.writing():
            body = "Notifications from the office reach you."
            self.notices.tell(f"test {secrets.token_hex(8)}", time.time(), "A test", body)

    def give_up(self) -> None:
        with self.store.writing():
            self.store.run("UPDATE notices SET due = NULL WHERE due NOT NULL AND tries")

    def _spread(self, news: dict[str, bool]) -> None:
        self.watch.note(news)
        self.counting.note(news)
        for courier in self._couriers if any(news.values()) else ():
            courier.news.set()

    def _hand_on_notices(self) -> None:
        """When a wrong URL is corrected, what waited for the old one goes to the new ones."""
        store = self.store
        with store.writing():
            known = {name for (name,) in store.rows("SELECT DISTINCT destination FROM notices")}
            for old in known.difference(self.destinations):
                for new in set(self.notices.people) - known if old != TRACCAR else ():
                    sql = """INSERT OR IGNORE INTO notices (key, destination, happened, title, body,
                        due) SELECT key, ?, happened, title, body, 0 FROM notices
                        WHERE destination = ? AND due NOT NULL"""
                    store.run(sql, new, old)
                store.run("UPDATE notices SET due = NULL WHERE destination = ?", old)

    def _erase_notices(self, stop: threading.Event) -> None:
        while self.settings.keep_days and not stop.is_set():
            with self.store.writing():
                oldest = time.time() - self.settings.keep_days * DAY_S
                self.store.run("DELETE FROM notices WHERE happened < ?", oldest)
            stop.wait(DAY_S)

    def _guard(self, run: Callable[[threading.Event], None]) -> None:
        """An office that goes on without one of its parts would look well and tell nobody."""
        while not self.stop.is_set():
            try:
                return run(self.stop)
            except Exception as error:
                if isinstance(error, sqlite3.OperationalError) and self.store.failure:
                    self.stop.wait(RETRY_S)
                    continue
                log.exception("the office must stop")
                self.broken = True
                self.stop.set()
