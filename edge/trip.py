"""One run from first observation to summary. A trace needs no more than this."""

import time

from edge.events import Event, Summary
from edge.fatigue import Judge
from edge.feedback import VehicleState
from edge.observations import Observation
from edge.settings import Settings

NOTHING_KNOWN = VehicleState()


class Trip:
    def __init__(self, settings: Settings) -> None:
        self._judge = Judge(settings.fatigue)
        self.frames = 0
        self._t = 0.0
        self._processor_s = 0.0

    def judge(self, observation: Observation, vehicle: VehicleState, began: float) -> list[Event]:
        """`began` is the processor time at which work on this frame started."""
        events = self._judge.observe(observation, vehicle)
        self.frames += 1
        self._t = observation.t
        self._processor_s += time.process_time() - began
        return events

    def hardware_fault(self, cause: str | None) -> list[Event]:
        """Starts `hardware_fault`, or ends it if there is no cause."""
        return self._judge.hardware_fault(self._t, cause)

    def finish(self) -> list[Event]:
        """Ends every live alert; the last event is the summary."""
        mean_ms = round(1000 * self._processor_s / self.frames, 4) if self.frames else None
        return [*self._judge.finish(), Summary(round(self._t, 3), self.frames, mean_ms)]
