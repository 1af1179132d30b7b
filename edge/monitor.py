"""Frames in, events out: the Python interface, and the core of every command."""

import math
import time
from dataclasses import replace
from functools import cache

import cv2

from edge import infrared, tracking, visible
from edge.errors import InputError
from edge.events import Event
from edge.fatigue import in_standby
from edge.fatigue.judge import NOTHING_KNOWN, Judge
from edge.feedback import CaptureHint, VehicleState
from edge.frames import Frame, checked_pixels
from edge.observations import Observation
from edge.settings import Settings
from edge.settings.seat import SeatSettings
from edge.tracking.observer import Observer

STANDBY = CaptureHint(standby=True)


@cache
def warm_up() -> None:
    """Load every kernel that a frame can need, compiling those that are not yet cached."""
    # The pictures are small: OpenCV's worker threads would cost more than they save.
    cv2.setNumThreads(0)
    for package in (infrared, visible, tracking):
        package.warm_up()


class Monitor:
    def __init__(self, settings: Settings | None = None, judge: Judge | None = None) -> None:
        """Pass a `judge` to go on using it beside the monitor, as for faults and outages."""
        settings = settings or Settings()
        self._judge = judge or Judge(settings)
        warm_up()
        self._observer = Observer(settings)
        self._vehicle, self._standby = NOTHING_KNOWN, False
        self.observation = Observation(-math.inf, -1)
        """What the last frame showed."""

    @property
    def hint(self) -> CaptureHint:
        """For the source's `steer`."""
        return STANDBY if self._judge.policy.standby else self._observer.hint

    def set_seat(self, seat: SeatSettings) -> None:
        """It takes effect at the next sweep for faces."""
        self._observer.cabin.seat = seat

    def process(self, frame: Frame, vehicle: VehicleState = NOTHING_KNOWN) -> list[Event]:
        """The frame's own event first, then any blink, alerts and status."""
        judge, last = self._judge, self.observation
        began = time.thread_time() if judge.timed_for else 0.0
        if not last.t < frame.t < math.inf:
            raise InputError(f"frame {frame.index}: t must be later than the last frame's")
        pixels = checked_pixels(frame.pixels)
        if pixels is not frame.pixels or type(frame.t) is not float:
            frame = replace(frame, pixels=pixels, t=float(frame.t))
        if vehicle is not self._vehicle:
            self._vehicle, self._standby = vehicle, in_standby(vehicle)
            self._observer.cabin.moving = vehicle.moving
        if self._standby:
            self.observation = Observation(frame.t, frame.index, driver=last.driver)
        else:
            self._observer.cabin.alarming = judge.policy.alarming
            self.observation = self._observer.observe(frame)
        return judge.judge(self.observation, vehicle, began)

    def finish(self) -> list[Event]:
        """Ends every live alert; the last event is the summary."""
        return self._judge.finish()
