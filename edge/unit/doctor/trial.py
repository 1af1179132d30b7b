"""Runs the monitor on the live camera for a few seconds, and judges how that went."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

from edge.capture.pi.camera import PiCamera
from edge.capture.pi.frame_timing import true_period
from edge.capture.pi.illuminator import SENSOR_DRIVE_NEEDS, StrobedRings
from edge.capture.pi.ring_check import WORKING_SHARE
from edge.capture.pi.rings import Ring
from edge.capture.source import FrameSource, public_name, source_kind
from edge.errors import HardwareError, InputError
from edge.events import Event
from edge.frames import Frame, Light
from edge.observations import Mode, Observation
from edge.outputs.taps import Tap
from edge.settings import Settings
from edge.settings.hardware import MIN_FPS
from edge.unit.doctor.finding import Finding, judged
from edge.unit.pipeline import Pipeline

# Exposure and the timing scan come first; what follows them is measured.
SETTLE_S, MEASURE_S = 3.0, 5.0
MIN_DELIVERED, MIN_PAIRED = 0.95, 0.95
# Of one core, for the monitor; of all of them, for everything that runs, libcamera included.
MAX_LOAD, MAX_BOARD_LOAD = 0.6, 0.7
MAX_IMBALANCE = 2.0
PROCESSOR_TIMES = Path("/proc/stat")
NEEDS_CAMERA = ("frame rate", "headroom", "driver", "sync", "ring balance", "pupils")


class Trial(Tap):
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self.times: list[float] = []
        self.counts: Counter[Light | Mode | str] = Counter()
        self.loads: list[tuple[float, int, int]] = []

    def see(self, frame: Frame | None, observation: Observation, events: Sequence[Event]) -> None:
        if frame is None:  # A stream that is down.
            self._pipeline.stop()
        elif frame.t >= SETTLE_S:
            self.times.append(frame.t)
            self.counts.update((frame.light, observation.mode))
            monitor = self._pipeline.monitor
            self.counts["face"] += bool(monitor and monitor.hint.eyes)
            done = frame.t >= self.times[0] + MEASURE_S
            if done or not self.loads:
                self.loads.append((time.process_time(), *_board_ticks()))
            if done:
                self._pipeline.stop()

    def share(self, *kinds: Light | Mode | str) -> float:
        return sum(self.counts[kind] for kind in kinds) / len(self.times)


def _board_ticks() -> tuple[int, int]:
    """The idle and the total, over all cores. Neither grows where the system does not say."""
    if not PROCESSOR_TIMES.exists():
        return 0, 0
    ticks = [int(count) for count in PROCESSOR_TIMES.read_text().split()[1:9]]
    return ticks[3] + ticks[4], sum(ticks)


def run_trial(
    settings: Settings, open_frames: Callable[[Settings], FrameSource]
) -> Iterator[Finding]:
    if source_kind(settings.source) != "camera":
        raise InputError(f"{public_name(settings.source)} is not a live camera: check the source")
    # Tried first so that a missing camera is reported without waiting for the kernels.
    open_frames(settings).close()
    # Pairs are wanted throughout, whatever the monitor would settle for.
    pipeline = Pipeline(
        settings, open_frames=open_frames, sound=False, steer=lambda h: replace(h, alternate=True)
    )
    pipeline.taps.append(trial := Trial(pipeline))
    pipeline.run()
    source = pipeline.source
    if len(trial.loads) < 2:
        raise HardwareError((source and source.fault()) or "the camera stopped sending")
    yield from _judge_stream(trial, source)
    yield _judge_load(trial)
    seen = trial.share("face")
    remedy = "sit in the driver's seat and try again; lidwatch aim shows what the camera sees"
    yield judged("driver", seen >= 0.5, f"a face in {seen:.0%} of frames", remedy)
    if isinstance(source, PiCamera) and settings.leds.drive != "none":
        yield from _judge_rings(trial, source)


def _judge_stream(trial: Trial, source: FrameSource | None) -> Iterator[Finding]:
    fps = (len(trial.times) - 1) / (trial.times[-1] - trial.times[0])
    if not isinstance(source, PiCamera):
        yield Finding("camera", "ok", "it keeps sending")
        remedy = f"blinks need {MIN_FPS}. Webcams slow down in dim light, so add some"
        yield judged("frame rate", fps >= MIN_FPS, f"{fps:.1f} a second", remedy)
        return
    (width, height), (seconds, gain) = source.camera.size, source.auto_exposure.wanted
    exposing = f"exposing for {seconds * 1000:.2f} ms at gain {gain:.1f}"
    yield Finding("camera", "ok", f"{source.camera.model} at {width}x{height}, {exposing}")
    exposed = 1 / true_period(trial.times, source.timing.period)
    measured, remedy = f"{fps:.1f} of {exposed:.1f} a second", "lower camera.fps or the load"
    yield judged("frame rate", fps >= MIN_DELIVERED * exposed, measured, remedy)


def _judge_load(trial: Trial) -> Finding:
    seconds, idle, total = (after - before for before, after in zip(*trial.loads, strict=True))
    load, board = seconds / (trial.times[-1] - trial.times[0]), (total - idle) / max(total, 1)
    measured = f"the monitor uses {load:.0%} of one core, and everything {board:.0%} of all cores"
    remedy = "lower camera.fps or camera.size" if load > MAX_LOAD else "stop other busy programs"
    enough = load <= MAX_LOAD and board <= MAX_BOARD_LOAD
    return judged("headroom", enough, measured, f"too little is left for a hot day; {remedy}")


def _judge_rings(trial: Trial, camera: PiCamera) -> Iterator[Finding]:
    rings = camera.illuminator
    remedy = "try in the dark, without spectacles; the inner ring must hug the lens"
    if isinstance(rings, StrobedRings):
        yield _judge_sync(trial, rings)
        yield _judge_balance(rings)
        if rings.schedule.bright_ring is not Ring.ON_AXIS:
            yield Finding("pupils", "FAIL", str(rings.fault))
            return
    elif trial.share(Mode.INFRARED) < 0.5:
        yield Finding("pupils", "FAIL", f"they are not bright: {SENSOR_DRIVE_NEEDS}; {remedy}")
        return
    if trial.share("face") < 0.5:
        yield Finding("pupils", "skip", "there is no face to look at")
    else:
        infrared = trial.share(Mode.INFRARED)
        yield judged("pupils", infrared >= 0.5, f"bright in {infrared:.0%} of frames", remedy)


def _judge_sync(trial: Trial, rings: StrobedRings) -> Finding:
    if rings.schedule.dead_ring:
        return Finding("sync", "skip", "it takes two working rings")
    paired = trial.share(Light.BRIGHT, Light.DARK)
    measured = f"{paired:.1%} of frames are lit by one ring"
    if paired < MIN_PAIRED:
        remedy = "pulses are late; stop other busy programs, or lower camera.fps"
        return Finding("sync", "FAIL", f"{measured}: {remedy}")
    if rings.measured_offset is None:
        remedy = "shade the cab, keep still and try again; in the dark, check the rings' supply"
        return Finding("sync", "FAIL", f"the pulses do not show in the pictures: {remedy}")
    offset_ms = rings.measured_offset * 1000
    return Finding("sync", "ok", f"{measured}; the sensor's offset is {offset_ms:+.1f} ms")


def _judge_balance(rings: StrobedRings) -> Finding:
    if rings.schedule.dead_ring:
        return Finding("ring balance", "FAIL", str(rings.fault))
    readings = rings.check.readings
    shares = {ring: median([each.share(ring) for each in readings] or [0.0]) for ring in Ring}
    weak, strong = sorted(Ring, key=shares.__getitem__)
    if shares[strong] < WORKING_SHARE:
        remedy = "shade the cab and try again; in the dark, check the rings' supply and the filter"
        return Finding("ring balance", "FAIL", f"neither ring adds much light: {remedy}")
    ratio = shares[strong] / max(shares[weak], shares[strong] / 100)
    if rings.schedule.bright_ring is not Ring.ON_AXIS:
        weak, strong = strong, weak
    measured = f"the {strong} ring gives {ratio:.1f} times the light of the {weak} one"
    remedy = "look for a dead LED, or give the stronger ring a larger resistor"
    return judged("ring balance", ratio <= MAX_IMBALANCE, measured, remedy)
