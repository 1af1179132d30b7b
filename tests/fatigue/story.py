"""A driver's story, told in seconds and played to the policy."""

import math
import random
from dataclasses import dataclass, replace

import pytest

from edge.events import Alert, Blink, FrameEvent, Status, Yawn
from edge.fatigue import Policy
from edge.feedback import VehicleState
from edge.observations import (
    Eye,
    EyeState,
    Gaze,
    HeadPose,
    Impairment,
    Mode,
    Mouth,
    Observation,
    View,
)
from edge.settings.fatigue import FatigueSettings

CLOSURES = {"microsleep", "sleep", "unresponsive"}
SPEECH, LIPS_MOVE = 1.2, 0.025
"""A usual `face_change` of real people who talk, and how far their lips swing."""


@dataclass(frozen=True)
class Look:
    """What the camera sees. An openness of None is a hidden eye, and 0 a lid seen shut."""

    left: float | None = 1.0
    right: float | None = 1.0
    yaw: float = 0.0
    pitch: float = 0.0
    height: float = 3.0
    face: bool = True
    view: View = View.CLEAR
    roll: float = 0.0
    mouth: float | None = 0.05
    smile: float = 0.0
    shut: float | None = None
    """The network's probability, where it is not simply sure of the openness."""
    looking_down: float = 0.0
    busy: bool = False
    """The mouth and chin move, as in speech, a laugh or a yawn."""
    gaze: tuple[float, float] | None = None
    rigid: bool = False
    """It does not even sway, like a face on a poster."""
    flaw: Impairment | None = None
    seat_in_doubt: bool = False
    bright: bool = False
    impairment: Impairment | None = None
    rotation: int = 0


def lids(openness, **pose):
    return Look(openness, openness, **pose)


AWAKE = Look()
SHUT = lids(0)
EYES_HIDDEN = lids(None)
SUNGLASSES = lids(None, impairment=Impairment.SUNGLASSES)
NO_FACE = Look(face=False)
ASIDE = Look(yaw=45)


def about(seconds):
    """The tolerance of Euro NCAP's microsleep and sleep tests."""
    return pytest.approx(seconds, abs=0.2001)


class Drive:
    """With `network`, each eye has a probability as well as a state and a gap."""

    def __init__(
        self, fps=30, dropping=False, network=False, gap=0.13, noise=0.0, start=0.0, **settings
    ):
        self._network = network
        self.policy = Policy(FatigueSettings(**settings))
        self.vehicle = VehicleState()
        self.mounting = (0.0, 0.0)
        self.gap, self.driver = gap, 0
        self.events = []
        self.now = self._start = start
        self._fps, self._dropping, self._noise = fps, dropping, noise
        self._index = 0
        self._random = random.Random(1)

    def see(self, look, seconds):
        self.now += seconds
        while (t := self._start + self._index / self._fps) < self.now - 1e-6:
            if not (self._dropping and self._index % 7 == 3):
                self.events += self.policy.observe(self._observation(t, look), self.vehicle)
            self._index += 1
        return self

    def repeat(self, times, *scenes):
        for _ in range(times):
            for look, seconds in scenes:
                self.see(look, seconds)
        return self

    def awake(self, seconds, look=AWAKE):
        """With a quick blink every four seconds."""
        self.repeat(int(seconds // 4), (look, 3.85), (replace(look, left=0, right=0), 0.15))
        return self.see(look, seconds % 4)

    def frames_of(self, seconds, *looks):
        """One frame of each look in turn."""
        return self.repeat(
            round(seconds * self._fps / len(looks)), *[(x, 1 / self._fps) for x in looks]
        )

    def without_frames(self, seconds):
        self.now += seconds
        self._start += seconds
        return self

    def vehicle_is(self, **state):
        self.vehicle = replace(self.vehicle, **state)
        return self

    def finish(self):
        self.events += self.policy.finish()
        return self

    def alerts(self, kind=None, phase=None):
        return [
            alert
            for alert in self._of(Alert)
            if kind in (None, alert.kind) and phase in (None, alert.phase)
        ]

    def starts(self, kind):
        return [alert.t for alert in self.alerts(kind, "start") if not alert.continued]

    def ends(self, kind):
        return [alert.t for alert in self.alerts(kind, "end") if not alert.continued]

    @property
    def kinds(self):
        return {alert.kind for alert in self.alerts()}

    @property
    def blinks(self):
        return self._of(Blink)

    @property
    def yawns(self):
        return self._of(Yawn)

    @property
    def statuses(self):
        return self._of(Status)

    @property
    def frames(self):
        return self._of(FrameEvent)

    def _of(self, event_type):
        return [event for event in self.events if isinstance(event, event_type)]

    def _observation(self, t, look):
        if not look.face:
            return Observation(t, self._index, driver=self.driver, view=look.view)
        x = 280 + (0.0 if look.rigid else 5 * math.sin(t))
        eyes = (self._eye(x, look.left, look), self._eye(x + 70, look.right, look))
        yaw, pitch = self.mounting
        head = HeadPose(yaw + look.yaw, pitch + look.pitch, look.roll, look.height)
        lips = look.busy * LIPS_MOVE * (-1) ** int(t * 10 + 0.02)
        mouth = None if look.mouth is None else Mouth(look.mouth + lips, look.smile)
        seen = (t, self._index, Mode.VISIBLE, eyes, head, self.driver, look.view)
        return Observation(
            *seen,
            mouth=mouth,
            rotation=look.rotation,
            gaze=look.gaze and Gaze(*look.gaze),
            face_change=SPEECH if look.busy else 0.0,
            flaw=look.flaw,
            seat_in_doubt=look.seat_in_doubt,
        )

    def _eye(self, x, openness, look):
        if openness is None:
            return Eye(x, 200.0, EyeState.UNKNOWN, None, impairment=look.impairment)
        state, gap = EyeState.OPEN, openness * self.gap + self._random.gauss(0, self._noise)
        if openness == 0:
            state, gap = EyeState.CLOSED, self._random.uniform(0, 0.025)
        odds = 20 * (0.25 - openness) if self._network else None
        if look.shut is not None:
            odds = math.log(look.shut / (1 - look.shut))
        return Eye(x, 200.0, state, max(0.0, gap), odds, look.looking_down, look.bright)
