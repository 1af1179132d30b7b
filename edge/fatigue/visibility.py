"""Saying when the driver cannot be judged, and why: `camera_blocked` and `driver_unseen`."""

from collections import Counter, defaultdict, deque

from edge.events import AlertKind
from edge.fatigue.alerts import Alerts
from edge.fatigue.baseline import ALIKE
from edge.fatigue.lids import OPEN, SURE, UNKNOWN, Lids
from edge.fatigue.situation import NEVER, SLACK_S, Situation
from edge.observations import TURNED, Eye, Impairment, Observation, View

BLOCKED, UNSEEN, CLEAR = AlertKind.CAMERA_BLOCKED, AlertKind.DRIVER_UNSEEN, View.CLEAR
GOOD, NO_FACE, ONE_EYE, NEEDS_SEAT = "good", "no_face", "one_eye_hidden", "seat_region_needed"
LOW_LIDS, SQUEEZED = "low_lids", Impairment.SQUEEZED
# These do not come and go from frame to frame, so the readings in between are strays.
LASTING = ("sunglasses", "too_dark", "too_small", "out_of_focus")

VERDICTS_KEPT = 20  # ticks
TELLING_SHARE = 0.3  # of a tick or of those verdicts, for a cause to count
STIRRED, POSTER_PACE = 0.06, 6  # eyes that do not even move this many eye distances are told sooner


class FaultTimer:
    """Times a fault that may come and go. A glimpse only pauses it; a steady view resets it."""

    def __init__(self) -> None:
        self.active = False
        self.since = self.faulty_s = self._sound_s = 0.0

    def step(self, t: float, dt: float, faulty: bool, limit_s: float, recovered_s: float) -> None:
        if faulty:
            if not self.faulty_s:
                self.since = t - dt
            self.faulty_s, self._sound_s = min(self.faulty_s + dt, limit_s), 0.0
            self.active = self.active or self.faulty_s >= limit_s - SLACK_S
            return
        self._sound_s += dt
        self.faulty_s -= dt / 2
        if self._sound_s >= recovered_s - SLACK_S or self.faulty_s <= 0:
            self.faulty_s, self.active = 0.0, False


class VisibilityRule:
    def __init__(self, situation: Situation, alerts: Alerts) -> None:
        self.troubled = False
        """Whether a fault is being timed. If not, frames that show the eyes can be skipped."""
        self.doubt: str | None = None
        """Why even the frames that seem to show the eyes are not believed."""
        self.unblinking_s = 0.0
        self._situation, self._alerts = situation, alerts
        self._blocked, self._unseen = FaultTimer(), FaultTimer()
        self._deficit_s, self._in_deficit = 0.0, False
        """Time unseen less time seen: steady views must not hide that most of a drive is unseen."""
        self._verdicts: deque[str] = deque(maxlen=VERDICTS_KEPT)
        self._unread: deque[str | None] = deque(maxlen=VERDICTS_KEPT)
        self._causes_s: defaultdict[str, float] = defaultdict(float)
        self._cause, self._unread_s = NO_FACE, 0.0
        self._rested_at, self._rested_s = 0j, 0.0
        self._needs_seat, self._low_at = False, NEVER

    @property
    def lost(self) -> bool:
        """Whether the eyes have been out of sight for more than a moment."""
        return self._unseen.faulty_s >= self._situation.limits.recovered_s

    @property
    def picture(self) -> str:
        """The commonest of the latest verdicts."""
        if self.doubt in LASTING:
            return self.doubt
        return Counter(reversed(self._verdicts)).most_common(1)[0][0]

    def tick(self, dt: float, seen: Observation) -> None:
        unread = self._unread_s > TELLING_SHARE * dt or not seen.eyes
        self._unread.append(self._cause if unread else None)
        self._verdicts.append(self._cause if unread else _verdict(seen))
        self._unread_s, self.doubt, self._needs_seat = 0.0, None, seen.seat_in_doubt
        if not unread:
            self._watch_for_life(dt, *seen.eyes)
        lifeless_s = max(self.unblinking_s, POSTER_PACE * min(self.unblinking_s, self._rested_s))
        if lifeless_s >= self._situation.limits.no_blink_s:
            self.doubt = "no_blinks"
        if seen.flaw is SQUEEZED:
            self.doubt = SQUEEZED.value
        if self.troubled:
            counts = [*map(self._unread.count, LASTING)]
            if sum(counts) >= TELLING_SHARE * VERDICTS_KEPT:
                self.doubt = LASTING[counts.index(max(counts))]
        self.troubled = self.troubled or self.doubt is not None or self._needs_seat

    def _watch_for_life(self, dt: float, left: Eye, right: Eye) -> None:
        self.unblinking_s += dt
        place = complex(left.x or 0.0, left.y or 0.0)
        apart = abs(complex(right.x or 0.0, right.y or 0.0) - place)
        if abs(place - self._rested_at) < STIRRED * apart:
            self._rested_s += dt
        else:
            self._rested_at, self._rested_s = place, 0.0

    def step(
        self, t: float, dt: float, lids: Lids, alarming: bool, seen: Observation, last_low: bool
    ) -> None:
        """Low lids are judged only once they alarm, so neither doubt nor a flicker is an escape.

        `last_low` is whether the lids were down for more than a blink when last seen.
        """
        read = lids.state is not UNKNOWN and not (seen.flaw and _is_a_guess(lids, *seen.eyes))
        judged = read and (alarming or _plainly_open(lids, seen))
        if judged and not self.troubled:
            return
        bad_view = not read and seen.view is not CLEAR
        if not read:
            self._unread_s += dt
            self._cause = seen.view.value if bad_view else _impairment(seen.eyes)
        cause = None if judged else LOW_LIDS if read else NO_FACE if bad_view else self._cause
        self._time(t, dt, self.doubt or cause, bad_view, last_low, read)

    def miss_frames(self, t: float, dt: float, last_low: bool) -> None:
        self._time(t, dt, "no_frames", False, last_low, False)

    def _time(
        self, t: float, dt: float, cause: str | None, bad_view: bool, last_low: bool, read: bool
    ) -> None:
        blocked, unseen, alerts = self._blocked, self._unseen, self._alerts
        limits, most_s = self._situation.limits, self._situation.limits.driver_unseen_s
        self._low_at = t if last_low else self._low_at
        blocked.step(t, dt, bad_view, limits.camera_blocked_s, limits.recovered_s)
        unseen.step(t, dt, cause is not None, most_s, limits.recovered_s)
        if cause is not None:
            self._causes_s[cause] += dt
        if blocked.active:
            self._deficit_s, self._in_deficit = 0.0, False
        elif unseen.active and not self._in_deficit:
            self._deficit_s = most_s / 4  # A steady view ends one long gap, but not a second one.
        else:
            self._deficit_s = min(max(self._deficit_s + (dt if cause else -dt), 0.0), most_s)
            self._in_deficit = self._deficit_s > (0 if self._in_deficit else most_s - SLACK_S)
        if not (unseen.faulty_s or self._deficit_s):
            self._causes_s.clear()
        self.troubled = any((unseen.faulty_s, self._deficit_s, blocked.faulty_s, self._needs_seat))
        if blocked.active:
            # The camera is to blame, so the driver is not.
            alerts.end(t, UNSEEN)
            alerts.start(t, BLOCKED, blocked.since, {"cause": self._cause})
            return
        alerts.end(t, BLOCKED)
        live, lost = alerts.live.get(UNSEEN), unseen.active or self._in_deficit
        level = 2 if lost and t - self._low_at < limits.sleep_s else None
        if not (lost or self._needs_seat):
            if live is not None:  # The next spell has causes of its own.
                alerts.end(t, UNSEEN)
                self._causes_s.clear()
        elif live is not None:
            # Low lids in plain view are the closure rule's to judge, so they only keep the level.
            alerts.set_level(t, UNSEEN, live.level and level if read else level, live.evidence)
        elif not lost:
            alerts.start(t, UNSEEN, t, {"cause": NEEDS_SEAT})
        elif cause is not None:
            commonest = max(self._causes_s, key=self._causes_s.__getitem__)
            alerts.start(t, UNSEEN, unseen.since, {"cause": commonest}, level)


def _plainly_open(lids: Lids, seen: Observation) -> bool:
    """Narrow eyes need no more proof than being as wide as usual, and a trace is exact."""
    exact = seen.eyes[0].odds is None is seen.eyes[1].odds
    return lids.state is OPEN and (exact or lids.openness >= ALIKE or (lids.odds or 0.0) <= -SURE)


def _is_a_guess(lids: Lids, left: Eye, right: Eye) -> bool:
    """In a flawed picture, a smear can pass for one faintly open eye."""
    lone = right if left.state is UNKNOWN else left if right.state is UNKNOWN else None
    return lone is not None and lids.state is OPEN and (lone.odds or -SURE) > -SURE


def _verdict(seen: Observation) -> str:
    """On a picture in which the lids can be read."""
    if seen.seat_in_doubt:
        return NEEDS_SEAT
    if UNKNOWN in (seen.eyes[0].state, seen.eyes[1].state) and _impairment(seen.eyes) != seen.flaw:
        return ONE_EYE  # Whatever covers half a lens is dark and blurred too.
    return seen.flaw.value if seen.flaw else TURNED.get(seen.rotation, GOOD)


def _impairment(eyes: tuple[Eye, ...]) -> str:
    if not eyes:
        return NO_FACE
    return (eyes[0].impairment or eyes[1].impairment or Impairment.EYES_HIDDEN).value
