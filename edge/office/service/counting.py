"""Keeps each unit's history counted, so that the fleet's page has only to add them up."""

import logging
import math
import pickle
import threading
import time
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta

from edge import __version__
from edge.office.history.fleet import Fleet, UnitHistory
from edge.office.history.period import Period
from edge.office.history.trips import Trip
from edge.office.service.records import BAD_RECORD, runs_since
from edge.office.service.store import Store
from edge.office.settings import OfficeSettings

log = logging.getLogger(__name__)

DAY_S = 86_400
SOON_S, ROUTINE_S = 1.0, 60.0
"""When a unit is counted again: after an alert or a trip, and after any other record."""
SHARE_OF_A_CORE = 0.2
"""With many units, counting falls behind rather than take more than this."""


class Counting:
    def __init__(self, store: Store, settings: OfficeSettings) -> None:
        self._store, self._settings = store, settings
        self._histories: dict[str, UnitHistory] = {}
        self._stamps: dict[str, str] = {}
        self._due: dict[str, tuple[bool, float]] = {}
        """For each unit with news: whether that is only routine, and when to count it."""
        self._erased_on: dict[str, date | None] = {}
        self._lock = threading.Lock()
        for device, stamp, pickled in store.run("SELECT * FROM histories"):
            with suppress(Exception):  # It is only a cache.
                if stamp.startswith(f"{__version__} "):
                    self._histories[device], self._stamps[device] = pickle.loads(pickled), stamp

    @property
    def period(self) -> Period:
        today = Period(zone=self._settings.zone).local(time.time()).date()
        return Period(today - timedelta(days=self._settings.days - 1), None, self._settings.zone)

    @property
    def uncounted(self) -> int:
        """The units that have no figures yet."""
        return len(self._due.copy().keys() - self._histories.copy().keys())

    def fleet(self) -> Fleet:
        heard = {row[0]: row[1] for row in self._store.rows("SELECT device, heard FROM units")}
        histories = []
        for device, history in sorted(self._histories.copy().items()):
            if history.unit.contact == "reporting":  # It is not silent just because we are behind.
                unit = replace(history.unit, heard=heard[device], latest=heard[device])
                history = replace(history, unit=unit)
            histories.append(history)
        return Fleet(histories, self.period, time.time())

    def unit_of_trip(self, page: str) -> str | None:
        rows = (row for history in self._histories.copy().values() for row in history.rows)
        return next((row.unit for row in rows if row.page == page), None)

    def note(self, news: dict[str, bool]) -> None:
        for device, notable in news.items():
            routine = not notable and device in self._histories
            due = routine, time.monotonic() + (ROUTINE_S if routine else SOON_S)
            self._due[device] = min(due, self._due.get(device, (True, math.inf)))

    def run(self, stop: threading.Event) -> None:
        period = None
        while not stop.is_set():
            if period != (period := self.period):
                for (device,) in self._store.rows("SELECT device FROM units"):
                    self._due.setdefault(device, (device in self._histories, time.monotonic()))
            ready = [(due, d) for d, due in self._due.copy().items() if due[1] <= time.monotonic()]
            began = time.thread_time()
            if ready:
                self.count(min(ready)[1])
            spent_s = time.thread_time() - began
            stop.wait(spent_s * (1 / SHARE_OF_A_CORE - 1) if ready else SOON_S / 2)

    def count(self, device: str) -> None:
        store, keep_days = self._store, self._settings.keep_days
        with self._lock:
            self._due.pop(device, None)
            if keep_days and self._erased_on.get(device) != self.period.first:
                store.erase_before(device, time.time() - keep_days * DAY_S)
                self._erased_on[device] = self.period.first
            if (stamp := self._stamp(device)) == self._stamps.get(device):
                return
            history, self._stamps[device] = self.history(device)[0], stamp
            with store.writing():
                store.run("DELETE FROM histories WHERE device = ?", device)
                if history:
                    pickled = pickle.dumps(history)
                    store.run("INSERT INTO histories VALUES (?, ?, ?)", device, stamp, pickled)
            if history:
                self._histories[device] = history
            else:
                self._histories.pop(device, None)

    def history(self, device: str, in_full: bool = False) -> tuple[UnitHistory | None, list[Trip]]:
        """From the records. `in_full` adds the curves and clips, which only a trip's page needs."""
        store, period = self._store, self.period
        try:
            # A day more, for the trip that was under way when the period began.
            runs = runs_since(store, device, period.span[0] - DAY_S, in_full)
            if not runs:
                return None, []
            history, trips = UnitHistory.of(device, runs, period)
        except BAD_RECORD as error:
            log.warning("the records of %s cannot be counted: %.150a", device, error)
            return None, []
        if store.value("SELECT retired FROM units WHERE device = ?", device):
            if not history.rows:
                return None, []
            history.unit.contact = "unknown"  # Its silence is no longer news.
        return history, trips

    def _stamp(self, device: str) -> str:
        """Changes whenever the unit's history may have. `heard` moves with its state too."""
        unit = self._store.row("SELECT revision, heard FROM units WHERE device = ?", device)
        period = self.period
        return f"{__version__} {period.first} {period.zone_name} {unit and tuple(unit)}"
