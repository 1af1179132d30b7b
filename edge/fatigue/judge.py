"""One run, from its first observation to its summary. An eyelid trace needs no more than this."""

import time

from edge.events import Event, Summary
from edge.fatigue import Policy
from edge.fatigue.states import SleepModel
from edge.feedback import VehicleState
from edge.observations import Observation
from edge.settings import Settings

NOTHING_KNOWN = VehicleState()
ALL_TIMED, TIMED_EVERY = 300, 7  # frames: the clock is a system call, and a twentieth of a frame


class Judge:
    def __init__(self, settings: Settings, model: SleepModel | None = None) -> None:
        self.policy = Policy(settings.fatigue, settings.privacy.withhold_muted, model)
        self.frames = 0
        self._processor_s = 0.0
        self.timed_for = 1
        """How many frames the next one's processor time stands for. At 0 it need not be timed."""

    def judge(self, observation: Observation, vehicle: VehicleState, began: float) -> list[Event]:
        """`began` is the thread's processor time at which work on this frame started."""
        events = self.policy.observe(observation, vehicle)
        self.frames += 1
        if self.timed_for:
            self._processor_s += self.timed_for * (time.thread_time() - began)
        if self.frames > ALL_TIMED:
            self.timed_for = 0 if self.frames % TIMED_EVERY else TIMED_EVERY
        return events

    def hardware_fault(self, cause: str | None) -> list[Event]:
        """Starts `hardware_fault`, or ends it if there is no cause."""
        return self.policy.hardware_fault(self.policy.t, cause)

    def finish(self) -> list[Event]:
        """Ends every live alert; the last event is the summary."""
        mean_ms = round(1000 * self._processor_s / self.frames, 4) if self.frames else None
        return [
            *self.policy.finish(),
            Summary(round(self.policy.t, 3), self.frames, mean_ms),
        ]
