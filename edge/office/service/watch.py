"""Each unit as it is now, and the problems that last: silence, faults, and a lost broker."""

import logging
import math
import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import msgspec

from edge.events import Health
from edge.office.history import wording
from edge.office.history.episodes import FAULT_KINDS
from edge.office.history.runs import EXPECTED_STUCK
from edge.office.history.units import Unit
from edge.office.service.notices import Notices, fault_words, inert
from edge.office.service.records import BAD_RECORD, decode_entry, present_run
from edge.office.service.session import Session
from edge.office.service.store import Store
from edge.office.settings import NotifySettings

log = logging.getLogger(__name__)

EVERY_S = 1.0
RECONNECTING_S = 60.0
"""After the office has been away, units need this long to be heard again."""
RELAPSE_S = 60.0
"""A problem that comes back within this time is the same one, as when a unit keeps restarting."""


class Report(msgspec.Struct):
    """What a unit last said of itself, in its state or a `unit` record."""

    state: str = ""
    speed_kmh: float | None = None
    driver_id: str | None = None
    picture: str | None = None
    health: Health | None = None


class Problem(NamedTuple):
    device: str
    """Empty for the office itself."""
    what: str
    """Tells it from the unit's other problems."""
    key: str
    """Its notice's key, which outlasts a restart of the office."""
    title: str
    text: str
    since: float
    page: str = "units"
    is_fault: bool = True


class Presence(NamedTuple):
    unit: Unit
    report: Report
    faults: list[Problem]
    failed: bool
    online: bool


@dataclass
class _Spell:
    since: float
    seen: float
    told: bool = False


class Watch:
    def __init__(
        self, store: Store, settings: NotifySettings, notices: Notices, session: Session
    ) -> None:
        self._store, self._settings, self._notices = store, settings, notices
        self._session = session
        self.units: dict[str, Presence] = {}
        self.problems: list[Problem] = []
        """Those that have lasted long enough to show. Both are replaced whole, never changed."""
        self._spells: dict[tuple[str, str], _Spell] = {}
        self._changed = {device for (device,) in store.rows("SELECT device FROM units")}
        self._lock = threading.Lock()

    def note(self, devices: Iterable[str]) -> None:
        self._changed.update(devices)

    def run(self, stop: threading.Event) -> None:
        while not stop.wait(EVERY_S):
            self.look(time.time())

    def look(self, now: float) -> None:
        with self._lock:
            units = dict(self.units)
            for device in [self._changed.pop() for _ in range(len(self._changed))]:
                units.pop(device, None)
                try:
                    if presence := self._presence(device, now):
                        units[device] = presence
                except BAD_RECORD as error:
                    log.warning("the state of %s cannot be read: %.150a", device, error)
            self.units = units
            self._follow([*self._own_problems(), *self._units_problems(now)], now)

    def _follow(self, problems: list[Problem], now: float) -> None:
        spells = self._spells
        settled_s = min(RECONNECTING_S, self._settings.silent_after_s)
        settled, shown = now - self._session.connected_at >= settled_s, []
        for problem in problems:
            spell = spells.setdefault(problem[:2], _Spell(problem.since, now))
            spell.seen, lasted_s = now, now - spell.since
            waits = self._settings.silent_after_s, self._settings.fault_after_s
            if lasted_s >= waits[problem.is_fault] / 10:
                shown.append(problem._replace(since=spell.since))
            if lasted_s >= waits[problem.is_fault] and not spell.told:
                if problem.device and not settled:
                    continue
                title = f"{problem.device or 'The office'}: {inert(problem.title)}"
                body = f"{inert(problem.text)}\nSince {self._notices.clock(spell.since)}."
                due = spell.since + waits[problem.is_fault]
                happened = due if due < self._session.connected_at else now  # Late if we were away.
                with self._store.writing():
                    self._notices.tell(problem.key, happened, title, body, problem.page)
                spell.told = True
        self._spells = {key: s for key, s in spells.items() if now - s.seen < RELAPSE_S}
        self.problems = sorted(shown, key=lambda p: (p.is_fault, -p.since))

    def _own_problems(self) -> Iterator[Problem]:
        if text := self._session.problem:
            key, since = f"broker {self._session.lost_at}", self._session.lost_at
            yield Problem("", key, key, "No alarm can arrive", f"{text}.", since, "", False)

    def _units_problems(self, now: float) -> Iterator[Problem]:
        for device, presence in self.units.items():
            unit, heard = presence.unit.judged(now), presence.unit.heard or now
            if unit.contact == "silent" and unit.live:
                key, text = f"silent {device} {heard}", f"{unit.why_silent}."
                what = "failed" if presence.failed else key
                yield Problem(device, what, key, "Silent", text, heard, is_fault=False)
            elif presence.online and unit.live:
                yield from presence.faults

    def _presence(self, device: str, now: float) -> Presence | None:
        store = self._store
        row = store.row("SELECT * FROM units WHERE device = ? AND NOT retired", device)
        if not row:
            return None
        runs = present_run(store, device)
        unit = Unit.from_runs(device, runs, (-math.inf, math.inf)) if runs else Unit(device)
        unit = replace(unit, heard=row["heard"], latest=row["heard"])  # By the office's clock.
        sql = "SELECT record FROM records WHERE (device, boot, type) = (?, ?, 'unit')"
        own = store.value(f"{sql} ORDER BY seq DESC LIMIT 1", device, row["boot"])
        state, record = _report(row["state"]), _report(own)
        report = msgspec.structs.replace(state, health=state.health or record.health)
        faults = [*self._faults(device, row["boot"]), *_troubles(device, row["boot"], report, now)]
        failed = any(run.failed for run in runs)
        return Presence(unit, report, faults, failed, row["availability"] == "online")

    def _faults(self, device: str, boot: str) -> Iterator[Problem]:
        sql = """SELECT id, kind, raised, record FROM episodes INDEXED BY episodes_open
            JOIN records USING (device, boot, seq)
            WHERE device = ? AND boot = ? AND NOT closed AND NOT muted AND type = 'alert'"""
        for number, kind, raised, record in self._store.rows(sql, device, boot):
            if kind in FAULT_KINDS:
                key, title = f"episode {number}", wording.kind(kind).name
                text = fault_words(decode_entry(record))
                what = kind if kind == "hardware_fault" else key
                yield Problem(device, what, key, title, text, raised, f"alert?id={number}")


def _report(text: bytes | None) -> Report:
    try:
        return msgspec.json.decode(text or b"{}", type=Report)
    except msgspec.ValidationError:  # It is stricter than what the counting needs.
        return Report()


def _troubles(device: str, boot: str, report: Report, now: float) -> Iterator[Problem]:
    if health := report.health:
        names = [name for name in health.stuck_outputs[:10] if name not in EXPECTED_STUCK]
        for name in names + ["under_voltage"] * bool(health.under_voltage):
            text = f"{wording.sentence(wording.trouble(name))}."
            yield Problem(device, name, f"trouble {device} {boot} {name}", "Faulty", text, now)
