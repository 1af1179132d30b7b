"""Frames in, events out: the Python interface, and the core of every command."""

import math
import time
from dataclasses import replace
from functools import cache

import cv2

from edge import face, infrared, visible
from edge.errors import InputError
from edge.events import Event
from edge.face.observer import Observer
from edge.feedback import CaptureHint, VehicleState
from edge.frames import Frame, checked_pixels
from edge.observations import Observation
from edge.settings import Settings
from edge.trip import NOTHING_KNOWN, Trip

STANDBY = CaptureHint(standby=True)


@cache
def warm_up() -> None:
    """Load every kernel that a frame can need, compiling those that are not yet cached."""
    # The pictures are small: OpenCV's worker threads would cost more than they save.
    cv2.setNumThreads(0)
    for package in (infrared, visible, face):
        package.warm_up()


class Monitor(Trip):
    def __init__(self, settings: Settings | None = None) -> None:
        self._settings = settings or Settings()
        super().__init__(self._settings)
        warm_up()
        self._observer = Observer(self._settings)
        self._standby = False
        self.observation = Observation(-math.inf, -1)
        """What the last frame showed."""

    @property
    def hint(self) -> CaptureHint:
        """For the source's `steer`."""
        return STANDBY if self._standby else self._observer.hint

    @property
    def infrared(self) -> infrared.InfraredTracker:
        return self._observer.infrared

    def process(self, frame: Frame, vehicle: VehicleState = NOTHING_KNOWN) -> list[Event]:
        """The frame's own event first, then any blink, alerts and status."""
        began = time.process_time()
        frame = self._checked(frame)
        self._standby = vehicle.ignition is False
        if self._standby:
            self.observation = Observation(frame.t, frame.index, driver=self.observation.driver)
        else:
            self.observation = self._observer.observe(frame)
        return self.judge(self.observation, vehicle, began)

    def _checked(self, frame: Frame) -> Frame:
        if not self.observation.t < frame.t < math.inf:
            raise InputError(f"frame {frame.index}: t must be later than the last frame's")
        pixels = checked_pixels(frame.pixels)
        if pixels is frame.pixels and type(frame.t) is float:
            return frame
        return replace(frame, pixels=pixels, t=float(frame.t))
