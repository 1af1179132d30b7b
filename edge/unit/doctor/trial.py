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
LIGHTEN_THE_LOAD = "Stop other busy programs, or lower camera.fps or camera.size"
SHADE_THE_CAB = "Shade the cab, keep still and try again. If it is dark, check the rings' supply"


class Trial(Tap):
    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.times: list[float] = []
        self.counts: Counter[Light | Mode | str] = Counter()
        self.loads: list[tuple[float, int, int]] = []

    def see(self, frame: Frame | None, observation: Observation, events: Sequence[Event]) -> None:
        if frame is None:  # A stream that is down.
            self.pipeline.stop()
        elif frame.t >= SETTLE_S:
            self.times.append(frame.t)
            self.counts.update((frame.light, observation.mode))
            monitor = self.pipeline.monitor
            self.counts["face"] += bool(monitor and monitor.hint.eyes)
            done = frame.t >= self.times[0] + MEASURE_S
            if done or not self.loads:
                self.loads.append((time.process_time(), *_board_ticks()))
            if done:
                self.pipeline.stop()

    def share(self, *kinds: Light | Mode | str) -> float:
        return sum(self.counts[kind] for kind in kinds) / len(self.times)

    @property
    def rings(self) -> StrobedRings | None:
        lights = getattr(self.pipeline.source, "illuminator", None)
        return lights if isinstance(lights, StrobedRings) else None

    @property
    def rings_swapped(self) -> bool:
        return bool(self.rings and self.rings.schedule.bright_ring is not Ring.ON_AXIS)

    def light_from(self, ring: Ring) -> float:
        """What it adds, over the light that is there without it."""
        readings = self.rings.check.readings if self.rings else ()
        return median([each.share(ring) for each in readings] or [0.0])

    @property
    def rings_show(self) -> bool:
        return max(map(self.light_from, Ring)) >= WORKING_SHARE


def _board_ticks() -> tuple[int, int]:
    """The idle and the total, over all cores. Neither grows where the system does not say."""
    if not PROCESSOR_TIMES.exists():
        return 0, 0
    ticks = [int(count) for count in PROCESSOR_TIMES.read_text().split()[1:9]]
    return ticks[3] + ticks[4], sum(ticks)


def run_trial(settings: Settings, open_frames: Callable[[Settings], FrameSource]) -> Trial:
    if source_kind(settings.source) != "camera":
        raise InputError(f"{public_name(settings.source)} is not a live camera. Check the source")
    # Pairs are wanted throughout, whatever the monitor would settle for.
    pipeline = Pipeline(
        settings, open_frames=open_frames, sound=False, steer=lambda h: replace(h, alternate=True)
    )
    pipeline.taps.append(trial := Trial(pipeline))
    pipeline.run()
    if len(trial.loads) < 2:
        fault = pipeline.source and pipeline.source.fault()
        raise HardwareError(fault or "the camera stopped sending pictures")
    return trial


def judge_pictures(trial: Trial) -> Iterator[Finding]:
    """What can be judged before the camera is aimed."""
    fps, source = (len(trial.times) - 1) / (trial.times[-1] - trial.times[0]), trial.pipeline.source
    if not isinstance(source, PiCamera):
        yield Finding("camera", "ok", "it keeps sending pictures")
        remedy = f"Blinks need at least {MIN_FPS}. Webcams slow down in dim light, so add a lamp"
        yield judged("frame rate", round(fps) >= MIN_FPS, f"{fps:.0f} frames a second", remedy)
        return
    (width, height), (seconds, gain) = source.camera.size, source.auto_exposure.wanted
    exposing = f"exposing for {seconds * 1000:.2f} ms at gain {gain:.1f}"
    yield Finding("camera", "ok", f"{source.camera.model} at {width}x{height}, {exposing}")
    exposed = 1 / true_period(trial.times, source.timing.period)
    measured = f"{fps:.1f} frames arrive, out of {exposed:.1f} a second"
    yield judged("frame rate", fps >= MIN_DELIVERED * exposed, measured, LIGHTEN_THE_LOAD)
    if trial.rings:
        yield _judge_sync(trial, trial.rings)
        yield _judge_balance(trial, trial.rings)


def judge_load(trial: Trial) -> Finding:
    seconds, idle, total = (after - before for before, after in zip(*trial.loads, strict=True))
    load, board = seconds / (trial.times[-1] - trial.times[0]), (total - idle) / max(total, 1)
    measured = f"lidwatch uses {load:.0%} of one core, and all programs {board:.0%} of all cores"
    remedy = f"That is too much for a hot day, when the board slows down. {LIGHTEN_THE_LOAD}"
    return judged("processor", load <= MAX_LOAD and board <= MAX_BOARD_LOAD, measured, remedy)


def judge_driver(trial: Trial) -> Iterator[Finding]:
    settings = trial.pipeline.settings
    seen, bright = trial.share("face"), trial.share(Mode.INFRARED)
    remedy = "Sit in the driver's seat and try again. lidwatch aim shows what the camera sees"
    yield judged("driver", seen >= 0.5, f"a face was seen in {seen:.0%} of frames", remedy)
    if settings.source != "camera" or settings.leds.drive == "none":
        return
    measured = f"they are bright in {bright:.0%} of frames"
    remedy = "Try in the dark, without spectacles. The inner ring must be very close to the lens"
    if trial.rings and trial.rings_swapped:
        yield Finding("pupils", "FAIL", str(trial.rings.fault))
    elif not trial.rings:
        yield judged("pupils", bright >= 0.5, measured, f"{SENSOR_DRIVE_NEEDS}. {remedy}")
    elif seen < 0.5:
        yield Finding("pupils", "skip", "there is no face to look at")
    else:
        yield judged("pupils", bright >= 0.5, measured, remedy)


def _judge_sync(trial: Trial, rings: StrobedRings) -> Finding:
    if rings.schedule.dead_ring:
        return Finding("sync", "skip", "this check needs two working rings")
    paired = trial.share(Light.BRIGHT, Light.DARK)
    measured = f"{paired:.1%} of frames are lit by one ring"
    if paired < MIN_PAIRED:
        return Finding("sync", "FAIL", f"{measured}, so the pulses are late. {LIGHTEN_THE_LOAD}")
    if rings.measured_offset is None:
        return Finding("sync", "FAIL", f"the pulses do not show in the pictures. {SHADE_THE_CAB}")
    offset_ms = rings.measured_offset * 1000
    return Finding("sync", "ok", f"{measured}, and the sensor's offset is {offset_ms:+.1f} ms")


def _judge_balance(trial: Trial, rings: StrobedRings) -> Finding:
    if rings.schedule.dead_ring:
        return Finding("ring balance", "FAIL", str(rings.fault))
    if not trial.rings_show:
        return Finding("ring balance", "FAIL", f"neither ring adds much light. {SHADE_THE_CAB}")
    weak, strong = sorted(Ring, key=trial.light_from)
    ratio = 1 / max(trial.light_from(weak) / trial.light_from(strong), 0.01)
    if trial.rings_swapped:
        weak, strong = strong, weak
    measured = f"the {strong} ring gives {ratio:.1f} times the light of the {weak} one"
    remedy = "Look for a dead LED, or give the stronger ring a larger resistor"
    return judged("ring balance", ratio <= MAX_IMBALANCE, measured, remedy)
