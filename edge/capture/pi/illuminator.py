"""The ways a camera's frames can be lit, each of which labels the frames it lit."""

import logging
from pathlib import Path

from edge.capture.pi.clock import Clock
from edge.capture.pi.exposure import Exposure
from edge.capture.pi.frame_timing import Timing
from edge.capture.pi.ring_check import RingCheck
from edge.capture.pi.rings import LedPins, Ring, Rings
from edge.capture.pi.schedule import FILL, Purpose, Schedule
from edge.capture.pi.strobe import SILENCE_S, Pulse, Strobe
from edge.capture.pi.sync import PHASES, Scan
from edge.feedback import CaptureHint
from edge.frames import Light, Pixels
from edge.settings.hardware import LedSettings

log = logging.getLogger(__name__)

# A frame that a test left darker than this share of the usual grey is kept from the monitor.
READABLE = 0.7
RESCAN_AFTER_S = 20.0
FACELESS_S = 2.0
# The share of recent frames that missed their pulse, at which a fault is raised and cleared.
OUT_OF_STEP, IN_STEP = 0.5, 0.2
MISSES_MEMORY_S = 4.0
GATE_POLL_S = 0.1
STEADY, BRIGHT, DARK = Light.STEADY, Light.BRIGHT, Light.DARK  # An enum is slow to look in.
STROBE_WIDTH = Path("/sys/module/imx296/parameters/tout_width")
SENSOR_DRIVE_NEEDS = (
    'leds.drive = "sensor" needs a driver that pulses the strobe outputs, which the stock one does '
    "not: for an IMX296, a kernel with imx296.tout_width, set above 0 in cmdline.txt"
)


class Illuminator:
    fault: str | None = None
    testing = False
    """The frame just labelled must be inspected."""

    def label(self, stamp: float, period: float, exposure: float, arrived: float) -> Light:
        """How a frame was lit. Every frame comes here; only a few are inspected."""
        return Light.STEADY

    def inspect(self, pixels: Pixels, level: float, exposure: Exposure) -> bool:
        """Takes the frame just labelled and its face's grey. False if it is of no use."""
        return True

    def metered(self, longest: float, settled: bool, faceless_for: float) -> None:
        """Takes the state of the exposure control, and the longest exposure to expect."""

    def steer(self, hint: CaptureHint, labelled: Light) -> None:
        """Takes the monitor's wishes, and the label of the frame it has just judged."""

    def close(self) -> None:
        """Puts the lights out for good."""


class Lamp(Illuminator):
    """A steady lamp, or rings that the sensor pulses by turns. A pin may switch either off."""

    def __init__(self, settings: LedSettings, pins: LedPins | None, clock: Clock) -> None:
        self._pins, self._number, self._clock = pins, settings.enable_pin, clock
        self._light = Light.ALTERNATING if settings.drive == "sensor" else Light.STEADY
        self._standby = self._stopped = False
        self._heard = -float("inf")
        if settings.drive == "sensor" and not (
            STROBE_WIDTH.exists() and int(STROBE_WIDTH.read_text())
        ):
            log.warning("%s", SENSOR_DRIVE_NEEDS)
        if pins:
            clock.repeat(self._gate)

    def label(self, stamp: float, period: float, exposure: float, arrived: float) -> Light:
        self._heard = arrived
        return Light.STEADY if self._pins and self._standby else self._light

    def steer(self, hint: CaptureHint, labelled: Light) -> None:
        self._standby = hint.standby

    def close(self) -> None:
        self._stopped = True
        if self._pins:
            self._pins.close()

    def _gate(self) -> float | None:
        assert self._pins
        now = self._clock.now()
        allowed = not self._standby and now - self._heard < SILENCE_S
        self._pins.raise_only(self._number if allowed else None)
        return None if self._stopped else now + GATE_POLL_S


class StrobedRings(Illuminator):
    """Two pins pulse the rings, in step with the sensor."""

    def __init__(self, settings: LedSettings, pins: LedPins, timing: Timing, clock: Clock) -> None:
        self._pins, self._timing = pins, timing
        self._rings = Rings(settings, pins, clock)
        self.schedule = Schedule(timing.period)
        self.check = RingCheck(self.schedule, timing.period)
        self.measured_offset: float | None = None
        self._strobe = Strobe(self._rings, self.schedule, timing, clock)
        self._scan: Scan | None = None
        self._scanned: float | None = None
        self._pulse: Pulse | None = None
        self._lit = self._out_of_step = False
        self._stamp = self._usual_level = self._missed = 0.0

    def label(self, stamp: float, period: float, exposure: float, arrived: float) -> Light:
        pulse, lit = self._strobe.look_up(stamp, period, exposure, arrived)
        self._pulse, self._lit, self._stamp = pulse, lit, stamp
        self._missed += ((not lit) - self._missed) * period / MISSES_MEMORY_S
        test = pulse is not None and pulse.purpose.is_test
        self.testing = test or self.check.pending or self._scan is not None
        if not lit or test or pulse is None:
            return Light.MIXED
        if pulse.purpose is FILL:
            return STEADY
        return BRIGHT if pulse.ring is self.schedule.bright_ring else DARK

    def inspect(self, pixels: Pixels, level: float, exposure: Exposure) -> bool:
        pulse, scan = self._pulse, self._scan
        if pulse and pulse.purpose is Purpose.SCAN:
            if scan:
                scan.add(pixels, self._stamp, exposure, self._strobe.frames.scale)
        elif pulse:
            if scan and scan.frames:
                self._finish_scan(scan)
            if self._lit and not self.schedule.standby:
                self.check.see(pulse.ring, pulse.purpose, level, self._stamp, exposure)
        self._out_of_step = self._missed > (IN_STEP if self._out_of_step else OUT_OF_STEP)
        if self.fault != (fault := self._diagnose()) and fault:
            log.error("%s", fault)
        self.fault = fault
        if pulse and pulse.purpose.is_test:
            return level >= READABLE * self._usual_level
        if self._lit:
            self._usual_level = level
        return True

    def metered(self, longest: float, settled: bool, faceless_for: float) -> None:
        self._strobe.exposure = longest
        self.check.face_in_view = faceless_for < FACELESS_S
        if self.measured_offset is not None or self._scan or not settled:
            return
        # A scan blinds the monitor for a moment, so it is repeated only when it is blind anyway.
        if self._scanned is None or (
            faceless_for > FACELESS_S and self._stamp - self._scanned > RESCAN_AFTER_S
        ):
            self._scan = Scan(self._timing)
            self.schedule.scan_phases.extend(PHASES)

    def steer(self, hint: CaptureHint, labelled: Light) -> None:
        self.schedule.standby, self.schedule.alternate = hint.standby, hint.alternate
        if hint.seen_light and not self.check.confirmed and labelled in (Light.BRIGHT, Light.DARK):
            self.check.vote(labelled is hint.seen_light)

    def close(self) -> None:
        self._strobe.stopped = True
        self._pins.close()

    def _diagnose(self) -> str | None:
        pins = self._rings.numbers
        if self._out_of_step:
            return "the LED pulses cannot keep step with the camera: lower camera.fps, or run less"
        if ring := self.schedule.dead_ring:
            return f"the {ring} ring (GPIO {pins[ring]}) gives no light: check its wires and driver"
        if self.schedule.bright_ring is not Ring.ON_AXIS:
            return (
                f"the rings' wires are swapped: set leds.on_axis_pin = {pins[Ring.OFF_AXIS]} "
                f"and leds.off_axis_pin = {pins[Ring.ON_AXIS]}"
            )
        return None

    def _finish_scan(self, scan: Scan) -> None:
        self._scan, self._scanned = None, self._stamp
        self.measured_offset = offset = scan.offset(self._strobe.edges())
        if offset is not None and abs(offset) > self._timing.guard:
            self._strobe.offset = offset
            self.check.start_afresh()
