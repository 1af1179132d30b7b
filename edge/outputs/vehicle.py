"""The vehicle's state as the outputs' threads report it, withdrawn when stale."""

import math
import threading
import time
from collections.abc import Callable

from edge.feedback import VehicleState

STALE_AFTER_S = 5.0
MAX_SPEED_KMH = 400.0

_UNKNOWN = VehicleState()


class Vehicle:
    def __init__(self, share_position: bool, clock: Callable[[], float] = time.monotonic) -> None:
        self._share_position = share_position
        self._clock = clock
        self._lock = threading.Lock()
        self._reports: dict[str, tuple[float, VehicleState]] = {}
        self._merged = (math.inf, _UNKNOWN)  # Good until, and the state.

    def report(self, origin: str, state: VehicleState) -> None:
        """Replace what `origin` said before."""
        with self._lock:
            self._reports[origin] = (self._clock() + STALE_AFTER_S, state)
            self._merge()

    def state(self) -> VehicleState:
        good_until, state = self._merged
        if state is _UNKNOWN or self._clock() < good_until:
            return state
        with self._lock:
            self._merge()
            return self._merged[1]

    def _merge(self) -> None:
        now = self._clock()
        fresh = [(until, state) for until, state in self._reports.values() if now < until]
        if not fresh:
            self._merged = (math.inf, _UNKNOWN)
            return
        states = [state for _, state in fresh]
        position = next((s.position for s in states if s.position), None)
        merged = VehicleState(
            # Where two disagree, the faster wins: it is the one that does not mute.
            speed_kmh=max((s.speed_kmh for s in states if s.speed_kmh is not None), default=None),
            utc=max((s.utc for s in states if s.utc), default=None),
            position=position if self._share_position else None,
        )
        self._merged = (min(until for until, _ in fresh), merged)
