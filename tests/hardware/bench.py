"""The real camera and strobe code, wired to the fakes."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import msgspec

from edge.capture.pi.camera import PiCamera
from edge.feedback import CaptureHint
from edge.frames import Frame, Light
from edge.settings import Settings
from tests.capture.fake_picamera2 import Board, fake_picamera2
from tests.hardware.fake_sensor import OV9281, FakeSensor, Truth
from tests.hardware.virtual_clock import VirtualClock
from tests.hardware.wired_pins import WiredPins

SMALL = (80, 64)
EYES = (32 + 26j, 48 + 26j)
SHOWN_BY = {"on-axis": Light.BRIGHT, "off-axis": Light.DARK}


class Shot(NamedTuple):
    frame: Frame
    truth: Truth

    @property
    def paired(self):
        return self.frame.light in (Light.BRIGHT, Light.DARK)

    @property
    def wrong(self):
        """Called bright or dark, though that ring alone did not light all of every row."""
        return self.paired and self.frame.light is not SHOWN_BY.get(self.truth.ring)


def settings_with(**tables):
    tables["camera"] = {"size": SMALL} | tables.get("camera", {})
    return msgspec.convert({"speaker": {"enabled": False}} | tables, Settings)


@dataclass
class Bench:
    model: object = OV9281
    settings: Settings = field(default_factory=settings_with)
    clock: object = field(default_factory=VirtualClock)
    sensor_options: dict = field(default_factory=dict)
    wiring: tuple[int, int] = (17, 27)
    pins: WiredPins | None = None
    hint: CaptureHint = field(default_factory=lambda: CaptureHint(EYES))
    pupils_show: bool = False

    def __post_init__(self):
        self.pins = self.pins or WiredPins(self.clock.now, self.clock.hold_up)
        self.rings = [self.pins.pin(number) for number in self.wiring]
        self.sensor = FakeSensor(self.model, *self.rings, **self.sensor_options)
        self.board = Board(self.sensor, self.clock)
        self.picamera2 = fake_picamera2(self.board)
        self.camera = None

    def open(self):
        self.camera = PiCamera(self.settings, self.picamera2, lambda: self.pins, self.clock)
        self._frames = iter(self.camera)
        return self.camera

    def shots(self, seconds):
        """Plays the monitor's part: takes each frame and steers."""
        if self.camera is None:
            self.open()
        end = self.clock.now() + seconds
        while self.clock.now() < end:
            frame = next(self._frames)
            truth = self.sensor.truth(frame.pixels)
            yield Shot(frame, truth)
            if self.pupils_show:
                self.camera.steer(replace(self.hint, seen_light=SHOWN_BY.get(truth.ring)))
            else:
                self.camera.steer(self.hint)

    def run(self, seconds):
        return list(self.shots(seconds))

    def want(self, **changes):
        self.hint = replace(self.hint, **changes)

    def pulses(self, since=0.0):
        """When any ring was lit, in order."""
        return sorted(
            tuple(spell) for pin in self.rings for spell in pin.spells if spell[1] > since
        )

    @property
    def dark(self):
        return not any(pin.state for pin in self.rings)


def share(shots, test):
    return sum(map(test, shots)) / len(shots)
