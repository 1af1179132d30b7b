"""From the units' messages to the store. A repeat changes nothing, and a bad one is dropped."""

import logging
import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from edge.office.history import wording
from edge.office.history.episodes import Episode, pair_alerts
from edge.office.history.reading import AVAILABILITIES, MAX_LINE, Entry
from edge.office.service.notices import Notices
from edge.office.service.records import BAD_RECORD, decode_entry, entries
from edge.office.service.remote import Remote
from edge.office.service.store import Store
from edge.outputs.remote.messages import decode_answer

log = logging.getLogger(__name__)

TOPIC = re.compile(r"lidwatch/([A-Za-z0-9_-]{1,32})/(\w{1,32})", re.ASCII)
BOOT = re.compile(r"[A-Za-z0-9]{1,32}")
NOT_RECORDS = ("check", "summary")
LONGEST_NAME = 100
NEIGHBOURS = 200
"""The messages of one episode are sought within this many of each other, or of its start."""
FRESH_S = 60.0


class Message(NamedTuple):
    topic: str
    payload: bytes
    retained: bool = False
    """The broker repeats it from memory, so it is no sign of life."""


class Intake:
    def __init__(self, store: Store, notices: Notices, remote: Remote) -> None:
        self._store, self._notices, self._remote = store, notices, remote
        self.on_news: Callable[[dict[str, bool]], None] = lambda _: None
        """Told which units were heard, and for each whether its figures have changed much."""

    def take(self, messages: Iterable[Message], now: float, not_before: float) -> None:
        """The broker was sent none of these before `not_before`. Raises sqlite3.Error."""
        news: dict[str, bool] = {}
        with self._store.writing():
            for message in messages:
                self._store.run("SAVEPOINT message")
                try:
                    if not (topic := TOPIC.fullmatch(message.topic)):
                        raise ValueError("this is not a unit's topic")
                    notable = self._take(topic[1], topic[2], message, now, not_before)
                    news[topic[1]] = notable or news.get(topic[1], False)
                except BAD_RECORD as error:
                    self._store.run("ROLLBACK TO message")
                    log.warning("dropped a message on %.80a: %.150a", message.topic, str(error))
                self._store.run("RELEASE message")
        self.on_news(news)

    def _take(self, device: str, leaf: str, sent: Message, now: float, not_before: float) -> bool:
        store, payload = self._store, sent.payload
        if len(payload) >= MAX_LINE:
            raise ValueError(f"it has {len(payload):,} bytes, and the limit is {MAX_LINE:,}")
        if leaf in NOT_RECORDS or not payload:  # An empty message clears a retained one.
            return False
        if store.run("INSERT OR IGNORE INTO units (device) VALUES (?)", device).rowcount:
            self._remote.ask_settings(device)
        if leaf == "availability":
            return self._take_availability(device, payload.decode())
        if leaf in ("settings", "clip"):
            self._remote.take_answer(device, decode_answer(payload))
            return False
        entry = _checked(decode_entry(payload), device, leaf)
        when = happened(entry, now, not_before)
        if leaf == "state":
            sql = """UPDATE units SET state = ?1, boot = ?2, retired = 0,
                heard = iif(?3, coalesce(heard, ?4), max(coalesce(heard, 0), ?4))
                WHERE device = ?5 AND state IS NOT ?1"""
            when = happened(entry, now, -math.inf) if sent.retained else when
            store.run(sql, payload, entry.boot, sent.retained, when, device)
            return False
        key = device, entry.boot, leaf, entry.seq
        sql = "INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?, ?, ?, ?)"
        if not store.run(sql, *key, entry.t, now, payload).rowcount:
            return False
        sql = "INSERT INTO runs VALUES (?1, ?2, ?3, ?3) ON CONFLICT DO UPDATE SET last = ?3"
        store.run(sql, device, entry.boot, now)
        # A unit sends its state first. One that has no pictures has no state, but it has an alert.
        is_present = leaf == "alert" and entry.age_exact and now - when < FRESH_S
        sql = """UPDATE units SET heard = max(coalesce(heard, 0), ?), retired = 0,
            revision = revision + 1, boot = iif(? OR state IS NULL, ?, boot) WHERE device = ?"""
        store.run(sql, when + (entry.age or 0), is_present, entry.boot, device)
        if leaf == "alert":
            self._take_alert(entry, when - entry.t)
        return leaf in ("alert", "trip")

    def _take_availability(self, device: str, word: str) -> bool:
        if word not in AVAILABILITIES:
            raise ValueError(f"it should be one of {', '.join(AVAILABILITIES)}")
        sql = """UPDATE units SET availability = ?1, revision = revision + 1
            WHERE device = ?2 AND availability IS NOT ?1"""
        return self._store.run(sql, word, device).rowcount > 0

    def _take_alert(self, alert: Entry, epoch: float) -> None:
        store, run = self._store, (alert.device, alert.boot)
        sql = """SELECT max(seq) FROM episodes INDEXED BY episodes_open
            WHERE device = ? AND boot = ? AND kind = ? AND NOT closed"""
        opened = store.value(sql, *run, alert.kind)  # Drowsiness or a fault can last for hours.
        sql = """SELECT record FROM records WHERE (device, boot, type) = (?1, ?2, 'alert')
            AND seq BETWEEN min(?3 - ?4, coalesce(?5, ?3)) AND ?3 + ?4 ORDER BY t, seq"""
        rows = store.rows(sql, *run, alert.seq, NEIGHBOURS, opened)
        episodes = pair_alerts(entries(rows), 0, math.inf)
        episode = next(e for e in episodes if any(m.seq == alert.seq for m in e.entries))
        number, raised = self._list(episode, epoch + episode.raised)
        self._notices.of_episode(number, episode, raised)

    def _list(self, episode: Episode, raised: float) -> tuple[int, float]:
        """Its row keeps its number, in whatever order its messages come."""
        store, first = self._store, episode.entries[0]
        sql = """SELECT id, raised, t FROM episodes WHERE device = ? AND boot = ?
            AND seq IN (SELECT value FROM json_each(?)) ORDER BY seq"""
        numbers = str([entry.seq for entry in episode.entries])
        if rows := store.rows(sql, first.device, first.boot, numbers):
            number, raised = rows[0]["id"], rows[0]["raised"] + episode.raised - rows[0]["t"]
        else:
            number = store.run("INSERT INTO episodes DEFAULT VALUES").lastrowid
        for part in rows[1:]:
            store.run("DELETE FROM episodes WHERE id = ?", part["id"])
        sql = """UPDATE episodes SET (device, boot, seq, t, raised, kind, alarm, muted, closed,
            lasted, driver, source, has_clip) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
            WHERE id = ?"""
        store.run(
            *(sql, first.device, first.boot, first.seq, episode.raised, raised, episode.kind),
            *(episode.is_alarm, episode.muted, episode.closed, wording.lasted(episode)),
            *(first.driver_id, first.source, episode.clip_saved, number),
        )
        return number, raised


def _checked(entry: Entry, device: str, leaf: str) -> Entry:
    """The broker's rules vouch for the topic only, so the payload must agree with it."""
    if (entry.device, entry.type) != (device, "status" if leaf == "state" else leaf):
        raise ValueError("its device or type is not that of its topic")
    if leaf in (*AVAILABILITIES, "review", "status"):
        raise ValueError("a unit sends no record of this type")
    if not BOOT.fullmatch(entry.boot or "") or (entry.seq is None and leaf != "state"):
        raise ValueError("its boot or seq is missing or wrong")
    if max(len(entry.driver_id or ""), len(entry.kind), len(entry.source or "")) > LONGEST_NAME:
        raise ValueError(f"it has a name of over {LONGEST_NAME} characters")
    return entry


def happened(entry: Entry, now: float, not_before: float) -> float:
    """By the office's clock. The unit's may be far out, so it only picks a time within the limits
    that the alert's `age` and the wait in the broker's queue allow."""
    age = max(entry.age or 0.0, 0.0)
    earliest = not_before - age if entry.age_exact or entry.age is None else -math.inf
    with suppress(ValueError):
        stamp = datetime.fromisoformat(entry.utc or entry.system_time or "")
        if stamp.year >= 2020:  # A board with no clock of its own starts in 1970.
            told = stamp.replace(tzinfo=stamp.tzinfo or UTC).timestamp()
            return min(max(told, earliest), now - age)
    return now - age
