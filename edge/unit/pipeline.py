"""The only frame loop: a source, the monitor, the alarm, the outputs and the taps."""

import gc
import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from msgspec.structs import replace

from edge import __version__
from edge.capture.pacing import Pace
from edge.capture.pi.health import read_health
from edge.capture.pixel_shape import NO_STRETCH
from edge.capture.source import FrameSource, source_kind
from edge.capture.trace import read_trace
from edge.events import Event, FrameEvent, Health, Status, Summary
from edge.fatigue.judge import NOTHING_KNOWN, Judge
from edge.feedback import CaptureHint, VehicleState
from edge.frames import Frame
from edge.models import models_version
from edge.observations import Observation
from edge.outputs.hub import Outputs
from edge.outputs.sound.alarm import Alarm
from edge.outputs.taps import Tap
from edge.settings import Settings
from edge.settings.seat import SeatSettings
from edge.threads.parts import Parts
from edge.unit.service import in_service
from edge.unit.service.last_good import Probation
from edge.unit.service.watchdog import Watchdog
from edge.unit.sources import check_source, is_trace, open_source
from edge.vehicle.inputs import VehicleInputs

if TYPE_CHECKING:
    from edge.monitor import Monitor

log = logging.getLogger(__name__)

STOPPED = "stopped before the end of the source"

Judged = tuple[Frame | None, Observation, list[Event]]


class Pipeline:
    """With no `stdout` there are no outputs and no vehicle inputs: only the alarm and the taps.

    `pace` holds a replay to real time. `steer` may change the hint on its way to the camera.
    """

    def __init__(
        self,
        settings: Settings,
        stdout: BinaryIO | None = None,
        frames: bool = False,
        taps: Iterable[Tap] = (),
        *,
        open_frames: Callable[[Settings], FrameSource] = open_source,
        sound: bool = True,
        pace: Pace | None = None,
        steer: Callable[[CaptureHint], CaptureHint] | None = None,
    ) -> None:
        if open_frames is open_source:
            check_source(settings.source)
        self.settings, self.taps = settings, list(taps)
        self.source: FrameSource | None = None
        self.monitor: Monitor | None = None
        """Both are set before a tap sees a picture."""
        self._stdout, self._frames, self._sound = stdout, frames, sound
        self._open_frames, self._steer = open_frames, steer
        self._kind = source_kind(settings.source)
        self._live = self._kind == "camera"
        self._pace = None if self._live else pace
        self._watchdog, self._probation = Watchdog(), Probation()
        self._judge = Judge(settings)
        self._alarm: Alarm | None = None
        self._outputs: Outputs | None = None
        self._parts: list[Alarm | Parts] = []
        self._vehicle: Callable[[], VehicleState] = lambda: NOTHING_KNOWN
        self._faults: dict[str, str | None] = {}
        self._fault: str | None = None
        self._seat = settings.seat
        self._changed = self._stopping = False
        self._last_status = (0.0, 0)
        self.set_fault("service", self._probation.fault)

    def stop(self) -> None:
        """End cleanly after the current frame. Safe in a signal handler."""
        self._stopping = True

    def set_fault(self, part: str, cause: str | None) -> None:
        """Hold `hardware_fault` while any part has a cause. Safe before `run` and in any thread."""
        if self._faults.get(part) != cause:
            self._faults[part] = cause
            self._changed = True

    def set_seat(self, seat: SeatSettings, saved: bool = False) -> None:
        """Safe in any thread. Saved or not, it lasts as long as this run."""
        self._seat, self._changed = seat, True

    def run(self) -> None:
        """However it ends, the lights go out first, then alerts end and the outputs are flushed."""
        unattended = self._live and in_service()
        with ExitStack() as sinks:
            if self._sound:
                alarm = Alarm(self.settings, self._live, unattended=unattended)
                self._alarm = sinks.enter_context(alarm)
                self._parts.append(alarm)
            if self._stdout:
                inputs = sinks.enter_context(VehicleInputs(self.settings, self._live, unattended))
                self._outputs = outputs = Outputs(
                    self.settings,
                    self._kind,
                    self._stdout,
                    self._frames,
                    unattended,
                    vehicle=inputs.vehicle,
                )
                self._parts += [sinks.enter_context(outputs), inputs]
                self._vehicle = inputs.vehicle.state
                self.taps += outputs.taps
                self._follow_the_office()
            try:
                with ExitStack() as devices:
                    self._loop(self._judge_source(devices))
            except Exception as error:
                cause = str(error) or repr(error)
                # Whatever stops a camera's run, the driver must hear that nobody is watching.
                if self._live:
                    self.set_fault("source", cause)
                    self._send(self._fault_events())
                if self._live or self._judge.frames:
                    self._finish(cause)
                raise
            self._finish(STOPPED if self._stopping and not self._live else None)

    def _loop(self, judged: Iterable[Judged]) -> None:
        for frame, observation, events in judged:
            if self._pace:
                self._pace.wait_for(observation.t)
            if self._changed:
                self._changed = False
                events += self._fault_events()
                self._move_seat()
            if self._frames or len(events) > 1:  # Most frames have only their own event.
                self._send(events)
            for tap in self.taps:
                try:
                    tap.see(frame, observation, events)
                except Exception as error:
                    self._drop(tap, error)
            self._watchdog.feed(observation.t)
            if self._stopping:
                return

    def _judge_source(self, devices: ExitStack) -> Iterator[Judged]:
        settings, vehicle = self.settings, self._vehicle
        if is_trace(settings.source):
            for seen in read_trace(Path(settings.source)):
                yield None, seen, self._judge.judge(seen, vehicle(), time.thread_time())
            return
        # A bad file is refused before the kernels load; a camera starts only once they have.
        file = None if self._live else devices.enter_context(self._open_frames(settings))
        from edge.monitor import Monitor

        self.monitor = monitor = Monitor(settings, self._judge)
        gc.freeze()  # A full collection of numba's objects would stall a frame.
        self.source = source = file or devices.enter_context(self._open_frames(settings))
        self._watchdog.ready()
        self._probation.ready()
        steer, fault = self._steer, None
        for frame in source.watch():
            if fault != (fault := source.fault()):
                self.set_fault("source", fault)
            if isinstance(frame, float):  # An outage: time passes, and nothing is seen.
                seen = Observation(
                    frame, monitor.observation.index, driver=monitor.observation.driver
                )
                events = self._judge.judge(seen, vehicle(), time.thread_time())
                self._judge.frames -= 1
                yield None, seen, events
                continue
            events = monitor.process(frame, vehicle())
            yield frame, monitor.observation, events
            source.steer(steer(monitor.hint) if steer else monitor.hint)

    def _move_seat(self) -> None:
        if self.monitor and self._seat != self.settings.seat:
            self.settings = replace(self.settings, seat=self._seat)
            self.monitor.set_seat(self.settings.seat)

    def _fault_events(self) -> list[Event]:
        cause = "; ".join(filter(None, list(self._faults.values()))) or None
        if cause == self._fault:
            return []
        self._fault = cause
        return self._judge.hardware_fault(None) + self._judge.hardware_fault(cause)

    def _drop(self, tap: Tap, error: Exception) -> None:
        self.taps = [other for other in self.taps if other is not tap]
        if not self._live:
            raise error
        log.error("%s; the monitor goes on", str(error) or repr(error))

    def _send(self, events: list[Event]) -> None:
        if self._alarm:
            self._alarm.send(events)
        for event in events:
            if type(event) is Status:
                event.source, event.health = self._kind, self._health(event.t)
        if self._outputs:
            if self._frames and self.source and self.source.stretch is not NO_STRETCH:
                undo = self.source.stretch.undo
                events = [
                    replace(e, eyes=undo(e.eyes)) if type(e) is FrameEvent else e for e in events
                ]
            self._outputs.send(events)
            self._follow_the_office()

    def _follow_the_office(self) -> None:
        if self._outputs and (changed := self._outputs.new_settings()):
            self._judge.policy.set_limits(changed.fatigue)
            if self._alarm:
                self._alarm.set_volume(changed.speaker.volume)

    def _health(self, t: float) -> Health:
        (then, frames_then), frames = self._last_status, self._judge.frames
        self._last_status = (t, frames)
        stuck = tuple(name for parts in self._parts for name in parts.stuck())
        health = Health(__version__, models_version(self.settings.models), stuck_outputs=stuck)
        health.fps = round((frames - frames_then) / (t - then), 1) if frames_then else None
        if frames > frames_then and not self._faults.get("source"):
            self._probation.count_working_second()
        if self._live:  # A file gives the same events every time.
            health.temperature_c, health.under_voltage = read_health()
            self.set_fault("sound", self._alarm.fault() if self._alarm else None)
        return health

    def _finish(self, error: str | None) -> None:
        self._watchdog.stopping()
        events = self._judge.finish()
        if type(summary := events[-1]) is Summary:
            summary.source, summary.error = self._kind, error
        self._send(events)
        for tap in self.taps:
            try:
                tap.end(events)
            except Exception as failure:
                self._drop(tap, failure)
