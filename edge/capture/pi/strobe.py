"""Pulses the rings round predicted exposures, and says afterwards what each frame really got.

Frames arrive late, in bursts or not at all, so their arrival switches nothing. It only corrects
the prediction, which a thread of its own follows.
"""

import contextlib
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from math import inf

from edge.capture.pi.clock import Clock
from edge.capture.pi.frame_timing import MAX_LEAD, FrameClock, Timing
from edge.capture.pi.rings import Ring, Rings
from edge.capture.pi.schedule import SCAN, Purpose, Schedule
from edge.errors import HardwareError

# Pulses stop when no frame has come through the frame loop for this long.
SILENCE_S = 0.5
IDLE_POLL_S = 0.01
# Frames are planned this far ahead at one wake-up, so that the others only switch a pin.
AHEAD_S = 0.09
SCAN_PULSE_PERIODS = 0.25
LOGGED_PULSES = 128


@dataclass(slots=True)
class Pulse:
    """From `start` to `end`, `ring` was surely lit and nothing else was.

    A thread can be held up at any point, so both are read between the pin's two edges.
    """

    slot: int
    ring: Ring | None
    purpose: Purpose
    planned: tuple[float, float] = (inf, inf)
    start: float = inf
    end: float = inf


class Strobe:
    def __init__(self, rings: Rings, schedule: Schedule, timing: Timing, clock: Clock) -> None:
        self.exposure = timing.exposure
        """The longest that a coming frame may have."""
        self.offset = 0.0
        """How much later the sensor exposes than its stamps say."""
        self.stopped = False
        self.frames = FrameClock(timing.guard)
        self._rings, self._schedule, self._timing, self._clock = rings, schedule, timing, clock
        self._log = [Pulse(-1, None, Purpose.FILL)] * LOGGED_PULSES
        self._heard = -inf
        self._failure: Exception | None = None
        clock.repeat(partial(next, self._run(), None))

    def look_up(
        self, stamp: float, period: float, exposure: float, arrived: float
    ) -> tuple[Pulse | None, bool]:
        """Takes each frame. Returns the pulse meant for it, and whether that covered every row."""
        if self._failure:
            raise HardwareError(f"the LED pins cannot be switched: {self._failure}")
        frames, timing = self.frames, self._timing
        slot = frames.observe(stamp, period)
        self._heard = self._clock.now()
        if slot is None or (pulse := self._log[slot % LOGGED_PULSES]).slot != slot:
            return None, False
        stamp += self.offset
        # The readout is an upper bound: a frame that has arrived has been read out.
        end = stamp + timing.readout * frames.scale + timing.guard
        start = stamp - exposure * frames.scale - timing.guard
        return pulse, pulse.start <= start and (end <= pulse.end or arrived <= pulse.end)

    def edges(self) -> list[tuple[float, float]]:
        """When the latest pulses were lit, in order."""
        return sorted((p.start, p.end) for p in self._log if p.ring and p.start <= p.end < inf)

    def _run(self) -> Iterator[float]:
        """Yields the times to wake: to light a ring, then to darken it."""
        rings, schedule, now, slot = self._rings, self._schedule, self._clock.now, 0
        coming: deque[Pulse] = deque()
        unlit: deque[Pulse] = deque(maxlen=LOGGED_PULSES)
        try:
            while not self.stopped:
                dark_since = now()
                if dark_since - self._heard > SILENCE_S:
                    coming.clear()
                    yield dark_since + IDLE_POLL_S
                    continue
                if not coming:
                    coming += self._plan(slot, dark_since)
                pulse = coming.popleft()
                slot, ring, (start, until) = pulse.slot, pulse.ring, pulse.planned
                if ring is None:
                    pulse.start = dark_since
                    unlit.append(pulse)
                    if not coming:
                        yield until
                    continue
                yield start
                while unlit:
                    unlit.pop().end = now()
                if not schedule.standby and (capped := rings.light(ring, until)):
                    pulse.start, until = now(), capped
                yield until
                pulse.end = now()
                rings.darken()
        except Exception as error:
            self._failure = error  # For the frame loop to raise.
            with contextlib.suppress(Exception):
                rings.darken()

    def _plan(self, slot: int, now: float) -> Iterator[Pulse]:
        timing, schedule, scale = self._timing, self._schedule, self.frames.scale
        exposure, readout = self.exposure * scale, timing.readout * scale
        period, after_stamp = timing.period * scale, self.offset + readout + timing.margin
        needed = exposure + readout + 2 * timing.margin
        length = min(needed + MAX_LEAD, max(needed, min(timing.max_pulse, timing.duty * period)))
        stamp = now
        while stamp < now + AHEAD_S:
            slot, stamp = self.frames.next_slot(slot, now - self.offset)
            ring, purpose = schedule.plan(slot)
            window = stamp + after_stamp - length, stamp + after_stamp
            if purpose is SCAN:
                middle = stamp + (readout - exposure) / 2 + schedule.scan_phase * period
                half = SCAN_PULSE_PERIODS * period / 2
                window = middle - half, middle + half
            self._log[slot % LOGGED_PULSES] = pulse = Pulse(slot, ring, purpose, window)
            yield pulse
