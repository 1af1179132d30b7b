"""What is worth telling, and in what words. A notice waits in the store until it is delivered."""

import re
from collections.abc import Sequence
from urllib.parse import urlencode

from edge.office.history import wording
from edge.office.history.episodes import FAULT_KINDS, YAWN, Episode
from edge.office.history.period import Period
from edge.office.history.reading import Entry
from edge.office.service.store import Store
from edge.office.settings import OfficeSettings

TRACCAR = "Traccar"
KMH_PER_KNOT = 1.852
LONGEST_TEXT = 200
# Chat services read these as markup, links and mentions. Their wide forms are only letters.
INERT = {ord(sign): ord(sign) + 0xFEE0 for sign in "<>&@*`[]|~\\"}


def inert(text: str) -> str:
    """A unit's text, made safe for any service."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text[:LONGEST_TEXT])
    return re.sub(r":(?=//)", "\N{FULLWIDTH COLON}", printable).translate(INERT)


def fault_words(alert: Entry) -> str:
    cause = wording.cause((alert.evidence or {}).get("cause", ""))[:LONGEST_TEXT]
    return f"{wording.sentence(cause)}." if cause else "The driver may not be protected."


class Notices:
    """Use it within the store's `writing`. One key gives one notice to each destination."""

    def __init__(self, store: Store, settings: OfficeSettings, people: Sequence[str]) -> None:
        """`people` names the destinations that get words, which are all but Traccar."""
        self._store, self._settings, self.people = store, settings, people
        self._period = Period(zone=settings.zone)
        self.link = ""
        """The address of the fleet page, ending with a slash."""
        self.prefix = ""

    def tell(self, key: str, happened: float, title: str, body: str, page: str = "") -> None:
        link = f"\n{self.link}{page}" * bool(self.link)
        for destination in self.people:
            self._add(key, destination, happened, self.prefix + title, body + link)

    def clock(self, moment: float) -> str:
        local = self._period.local(moment)
        return f"{local:%H:%M:%S %Z} on {wording.day(local)}"

    def of_episode(self, number: int, episode: Episode, raised: float) -> None:
        """Called at each of its messages. Until it is sent, a notice gets the latest words."""
        notify, first = self._settings.notify, episode.entries[0]
        sounded = [e for e in episode.entries if e.phase == "start" and not e.muted]
        if not sounded:
            return
        key, began = f"episode {number}", raised + sounded[0].t - episode.raised
        wanted = [entry for entry in sounded if entry.kind in notify.kinds]
        is_fault = episode.kind in FAULT_KINDS
        if is_fault and episode.closed and episode.end - sounded[0].t >= notify.fault_after_s:
            wanted = sounded  # It lasted, though the office hears of it only now.
        # A yawn tells nobody. It only corrects a notice that took it for sleep, and still waits.
        is_yawn, sql = (
            episode.kind == YAWN,
            "SELECT 1 FROM notices WHERE key = ? AND destination != ?",
        )
        if wanted and (not is_yawn or self._store.value(sql, key, TRACCAR)):
            title = f"{first.device}: {inert(wording.kind(episode.kind).name)}"
            if first.source not in ("camera", None):
                title = f"Replay, not a real driver: {title}"
            body = self._account(episode, sounded[0], began)
            self.tell(key, raised + wanted[0].t - episode.raised, title, body, f"alert?id={number}")
        # Until a yawn has ended, it may turn out to be sleep.
        decided = not is_yawn or episode.closed
        if episode.is_alarm and decided and self._settings.traccar.url and first.source == "camera":
            form = self._traccar_form(episode, sounded[0], began)
            self._add(key, TRACCAR, began, f"{first.device}: {inert(episode.kind)}", form)

    def _account(self, episode: Episode, alert: Entry, began: float) -> str:
        speed = "" if alert.speed_kmh is None else f", at {alert.speed_kmh:.0f} km/h"
        lines = [f"The alarm sounded at {self.clock(began)}{speed}."]
        if episode.kind in FAULT_KINDS:
            lines.append(inert(fault_words(alert)))
        if episode.closed:
            lines.append(f"It lasted {wording.lasted(episode)}.")
        else:
            lines.append("It had not ended when the unit sent this.")
        if alert.driver_id:
            lines.append(f"Driver: {inert(alert.driver_id)}")
        if alert.position:
            lines.append("Position: {:.4f}, {:.4f}".format(*alert.position))
        return "\n".join(lines)

    def _traccar_form(self, episode: Episode, alert: Entry, began: float) -> str:
        """Its OsmAnd protocol. Traccar has an alarm for fatigue, and none for distraction."""
        device, tired = alert.device or "", episode.is_closure or episode.kind == "drowsy"
        form = {
            "id": self._settings.traccar.ids.get(device, device),
            "timestamp": round(began),
            "alarm": "fatigueDriving" if tired else "general",
            "lidwatch": episode.kind,
        }
        if alert.position and abs(alert.position[0]) <= 90 and abs(alert.position[1]) <= 180:
            form["lat"], form["lon"] = alert.position
        if alert.speed_kmh is not None:
            form["speed"] = round(alert.speed_kmh / KMH_PER_KNOT, 1)
        if alert.driver_id:
            form["driverUniqueId"] = alert.driver_id
        return urlencode(form)

    def _add(self, key: str, destination: str, happened: float, title: str, body: str) -> None:
        sql = """INSERT INTO notices (key, destination, happened, title, body, due)
            VALUES (?1, ?2, ?3, ?4, ?5, 0)
            ON CONFLICT DO UPDATE SET title = ?4, body = ?5 WHERE due NOT NULL"""
        self._store.run(sql, key, destination, happened, title, body)
