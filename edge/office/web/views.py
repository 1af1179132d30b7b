"""What each page shows. Every figure comes from the history, as it does in a report."""

import json
import math
import re
import sqlite3
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from edge.alert_kinds import ALERT_KINDS, CLOSURE_KINDS
from edge.office.history import wording
from edge.office.history.episodes import Episode
from edge.office.history.period import Period
from edge.office.report import pages, tables
from edge.office.service.office import Office
from edge.office.service.records import episodes_around
from edge.office.service.remote import FLEET
from edge.office.service.store import Store
from edge.office.service.watch import Presence
from edge.outputs.remote.messages import BOUNDS, SettingsAnswer, decode_answer
from edge.outputs.remote.settings import ChangeableSettings
from edge.settings import Settings

pages.add_templates(Path(__file__).parent / "templates")

Fields = Mapping[str, str]

FRESH_S, RECENT_S = 300, 12 * 3600
ROWS = 100
IS_SLEEP = f"(kind IN {tuple(map(str, CLOSURE_KINDS))})"
FILTERS = {"sleep": f"alarm AND verdict = '' AND {IS_SLEEP}", "all": "1"}
FILTERS["other"] = f"alarm AND verdict = '' AND NOT {IS_SLEEP}"
FILTERS |= {verdict: f"alarm AND verdict = '{verdict}'" for verdict in ("real", "false")}


class NotFoundError(Exception):
    pass


class Standing(NamedTuple):
    """How far a unit has come with the settings that it should have."""

    presence: Presence
    tone: str
    word: str
    why: str
    answer: SettingsAnswer | None
    has_own: bool


class Views:
    def __init__(self, office: Office) -> None:
        self._office, self._store = office, office.store
        self._zone = Period(zone=office.settings.zone)

    def fleet(self, asked: Fields) -> str:
        # Whole rankings of a large fleet would take most of the time, here and in the browser.
        values = self._shared() | self._attention()
        values |= {"unfolded": asked["all"]} if "all" in asked else {"most": ROWS}
        return pages.fleet_page(self._office.counting.fleet(), "", "live_fleet.html", **values)

    def attention(self, _: Fields) -> str:
        return self._render("attention", **self._attention())

    def member(self, asked: Fields) -> str:
        fleet, kind = self._office.counting.fleet(), asked["page"].partition("-")[0]
        for name in fleet.totals_of[kind]:
            if wording.file_name(kind, name, "") == asked["page"]:
                return pages.member_page(fleet, kind, name, "live_member.html", **self._shared())
        days = wording.counted(self._office.settings.days, "day")
        raise NotFoundError(f"This {kind} has no trip in the last {days}.")

    def trip(self, asked: Fields) -> str:
        counting = self._office.counting
        device = counting.unit_of_trip(asked["page"])
        history, trips = counting.history(device, in_full=True) if device else (None, [])
        for trip, row in zip(trips, history.rows if history else (), strict=True):
            if row.page == asked["page"]:
                sql = "SELECT boot, seq, id FROM episodes WHERE device = ?"
                values = self._shared() | {"clips": _clip_links(trip.episodes)}
                values["numbers"] = {found[:2]: found[2] for found in self._store.rows(sql, device)}
                return pages.trip_page(trip, row, counting.period, "live_trip.html", **values)
        raise NotFoundError

    def table(self, asked: Fields) -> str:
        return tables.fleet_tables(self._office.counting.fleet())[asked["table"]]

    def alerts(self, asked: Fields) -> str:
        show, unit = asked.get("show", "sleep"), asked.get("unit", "")
        if show not in FILTERS:
            raise NotFoundError
        skip = _number(asked.get("skip", "0"))
        sql = f"""SELECT * FROM episodes WHERE {FILTERS[show]} AND ? IN ('', device)
            ORDER BY raised DESC, id DESC LIMIT {ROWS + 1} OFFSET ?"""
        rows = self._store.rows(sql, unit, skip)
        older = skip + ROWS if rows[ROWS:] else None
        return self._render(
            "alerts", rows=rows[:ROWS], show=show, unit=unit, skip=skip, older=older
        )

    def alert(self, asked: Fields) -> str:
        store = self._store
        row = listed_episode(store, asked.get("id"))
        if not (episode := episodes_around(store, row)[0]):
            raise NotFoundError
        sql = f"{_like(row)} AND (raised, id) > (?, ?) ORDER BY raised, id LIMIT 1"
        return self._render(
            "alert",
            row=row,
            episode=episode,
            clips=_clip_links([episode]),
            request=store.row("SELECT * FROM clip_requests WHERE episode = ?", row["id"]),
            presence=self._office.watch.units.get(row["device"]),
            values=self._office.remote.change_named(episode.entries[0].settings),
            following=next_to_review(store, row),
            previous=store.value(sql, row["raised"], row["id"]),
            marked=asked.get("marked") and listed_episode(store, asked["marked"]),
        )

    def units(self, _: Fields) -> str:
        now, watch = time.time(), self._office.watch
        problems: dict[str, list[object]] = {device: [] for device in watch.units}
        for problem in watch.problems:
            problems.setdefault(problem.device, []).append(problem)
        rows = [(s, s.presence.unit.judged(now)) for s in self._standings()]
        rows.sort(key=lambda row: (row[1].contact != "silent", not problems.get(row[1].name)))
        return self._render("units", rows=rows, problems=problems)

    def settings(self, asked: Fields) -> str:
        unit = named_unit(self._store, asked["unit"]) if asked.get("unit") else FLEET
        standings = [s for s in self._standings() if unit in (FLEET, s.presence.unit.name)]
        return self._render(
            "settings",
            unit=unit,
            bounds=BOUNDS,
            defaults=ChangeableSettings(Settings(), None).values(),
            wishes=self._office.remote.wishes(unit),
            fleet_wishes=self._office.remote.wishes(FLEET),
            standings=sorted(standings, key=lambda s: (s.tone != "danger", s.tone != "warning")),
            saved="saved" in asked,
        )

    def notifications(self, _: Fields) -> str:
        waiting = self._store.rows(f"SELECT * FROM notices WHERE due NOT NULL LIMIT {ROWS}")
        sql = f"SELECT * FROM notices WHERE due IS NULL ORDER BY id DESC LIMIT {ROWS}"
        return self._render("notifications", waiting=waiting, done=self._store.rows(sql))

    def sorry(self, text: str) -> str:
        return self._render("sorry", text=text)

    def _render(self, template: str, **values: object) -> str:
        return pages.render(f"{template}.html", **self._shared() | values)

    def _shared(self) -> dict[str, Any]:
        return {"office": self._office, "when": self._when, "ago": _ago}

    def _when(self, moment: float, form: str = "%H:%M:%S") -> str:
        local, today = self._zone.local(moment), self._zone.local(time.time()).date()
        return local.strftime(form if local.date() == today else f"%a {local.day} %b, {form}")

    def _attention(self) -> dict[str, Any]:
        store, now, kinds = self._store, time.time(), self._office.settings.notify.kinds
        sql = """SELECT * FROM episodes WHERE alarm AND verdict = '' AND raised > ?
            AND kind IN (SELECT value FROM json_each(?)) ORDER BY raised DESC"""
        alarms = store.rows(sql, now - RECENT_S, json.dumps([*kinds, *CLOSURE_KINDS]))
        urgency = {str(kind): place for place, kind in enumerate(ALERT_KINDS)}
        alarms.sort(key=lambda row: (now - row["raised"] > FRESH_S, urgency[row["kind"]]))
        sql = """SELECT destination, count(*) AS count, max(id), error FROM notices
            WHERE due NOT NULL AND tries GROUP BY destination"""
        units = self._office.watch.units.values()
        return {
            "alarms": alarms,
            "undelivered": store.rows(sql),
            "refused": [s for s in self._standings() if s.word == "Refused"],
            "contacts": Counter(p.unit.judged(now).contact for p in units if p.unit.live),
        }

    def _standings(self) -> list[Standing]:
        units = self._office.watch.units
        sql = """SELECT device, asked, answer, length(settings) > length('{}') AS has_own
            FROM units LEFT JOIN wishes USING (device)"""
        rows = [row for row in self._store.rows(sql) if row["device"] in units]
        rows.sort(key=lambda row: re.sub(r"\d+", lambda n: n[0].zfill(32), row["device"].lower()))
        return [_standing(units[row["device"]], row) for row in rows]


def _standing(presence: Presence, row: sqlite3.Row) -> Standing:
    answer: Any = row["answer"] and decode_answer(row["answer"])
    health, asked = presence.report.health, row["asked"]
    if health and "accept_settings" not in health.remote:
        why = "To allow them, set remote.accept_settings in the unit's own file."
        told = "warning" if asked else "fault", "Takes no changes", why
    elif not asked:
        told = "fault", "Not changed", ""
    elif not answer or answer.name != asked:
        told = "warning", "Waiting", "The unit gets the change when it next connects."
    elif answer.refused:
        told = "danger", "Refused", f"{wording.sentence(answer.refused[:300])}."
    else:
        told = "good", "In force", ""
    return Standing(presence, *told, answer, bool(row["has_own"]))


def listed_episode(store: Store, number: str | None) -> sqlite3.Row:
    if rows := store.rows("SELECT * FROM episodes WHERE id = ?", _number(number)):
        return rows[0]
    raise NotFoundError


def named_unit(store: Store, name: str | None) -> str:
    if device := store.value("SELECT device FROM units WHERE device = ?", name):
        return str(device)
    raise NotFoundError


def next_to_review(store: Store, episode: sqlite3.Row) -> int | None:
    """The next older one or, after the oldest, the newest."""
    sql = f"""{_like(episode)} AND (raised, id) < (?1, ?2) AND id != ?2
        ORDER BY raised DESC, id DESC LIMIT 1"""
    older = store.value(sql, episode["raised"], episode["id"])
    return older or store.value(sql, math.inf, episode["id"])


def _like(episode: sqlite3.Row) -> str:
    """A reviewer who is going through the sleeps is not handed a glance."""
    show = "sleep" if episode["kind"] in CLOSURE_KINDS else "other"
    return f"SELECT id FROM episodes WHERE {FILTERS[show]}"


def _number(text: str | None) -> int:
    if not re.fullmatch("[0-9]{1,15}", text or ""):
        raise NotFoundError
    return int(text or 0)


def _clip_links(episodes: Iterable[Episode]) -> dict[Path, str]:
    paths = (clip.path for episode in episodes for clip in episode.clips)
    return {path: f"/clips/{path.parent.name}/{path.name}" for path in paths}


def _ago(moment: float) -> str:
    seconds = time.time() - moment
    return "just now" if seconds < 60 else f"{wording.long_length(seconds // 60 * 60)} ago"
