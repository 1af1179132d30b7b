"""Which states are worth their bytes on a mobile link."""

import math

from msgspec.structs import asdict, replace

from edge.events import Alert, AlertKind, Status
from edge.observations import Mode
from edge.outputs.journal.labels import Sender
from edge.outputs.messages import PROTOCOL_VERSION, State

# A change goes at once, but a state that flaps gets one message per CHANGE_EVERY_S after a burst.
CHANGE_BURST = 10
CHANGE_EVERY_S = 5.0

NOT_YET_JUDGING = Status(0.0, "unknown", None, None, None, None, Mode.NONE)


class StateThrottle:
    """`note` is called by the frame loop and `due` by one other thread."""

    def __init__(self, sender: Sender, interval_s: float) -> None:
        self._sender = sender
        self._interval_s = interval_s
        self._latest: tuple[Status, tuple[AlertKind, ...]] = (NOT_YET_JUDGING, ())
        self.forget()
        self._allowance_from = -math.inf

    def forget(self) -> None:
        """The host may have missed the last one: send the state again."""
        self._sent: tuple[Status | None, tuple[AlertKind, ...]] = (None, ())
        self._sent_at = -math.inf

    def note(self, event: Status | Alert) -> bool:
        """Returns whether it changes anything but the figures."""
        before = status, alerts = self._latest
        if isinstance(event, Status):
            self._latest = (event, alerts)
        elif not (event.phase == "end" and event.continued):
            others = tuple(kind for kind in alerts if kind != event.kind)
            in_force = event.phase == "start" and not event.muted
            self._latest = (status, tuple(sorted((*others, event.kind))) if in_force else others)
        return _without_figures(*before) != _without_figures(*self._latest)

    def due(self, now: float, last: bool = False) -> State | None:
        status, alerts = latest = self._latest
        # With no new status, nothing is repeated: a hung monitor must fall silent.
        if latest == self._sent:
            return None
        allowance_from = max(self._allowance_from, now - CHANGE_BURST * CHANGE_EVERY_S)
        changed = _without_figures(*latest) != _without_figures(*self._sent)
        if changed and now - allowance_from >= CHANGE_EVERY_S:
            self._allowance_from = allowance_from + CHANGE_EVERY_S
        elif not last and now - self._sent_at < self._interval_s:
            return None
        self._sent, self._sent_at = latest, now
        return State(
            **asdict(replace(status, source=self._sender.source)),
            alerts=alerts,
            device=self._sender.device,
            boot=self._sender.boot,
            version=PROTOCOL_VERSION,
            system_time=self._sender.system_time(),
        )


def _without_figures(status: Status | None, alerts: tuple[AlertKind, ...]) -> object:
    health = status and status.health and (status.health.stuck_outputs, status.health.settings)
    return status and (status.state, status.driver_id, health, alerts)
