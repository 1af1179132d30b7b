"""The signs of sleepiness, their score, and `drowsy`."""

import math
from functools import cache
from typing import NamedTuple

from edge.events import AlertKind
from edge.fatigue.alerts import Alerts, Evidence
from edge.fatigue.minute import LEAST_SEEN_S, WINDOW_S, Second
from edge.fatigue.situation import MEMORY_S, NEVER, Situation
from edge.fatigue.states import probability
from edge.models.fitted import load_fitted

KNOWN_AFTER_S = 30.0
RESTED_BLINKS = 6  # every driver starts with these, so that one blink cannot rule the score
SLIT_DROOP = 0.6


class Signs(NamedTuple):
    perclos: float
    long_closures_per_min: float
    blink_s: float
    reopening_s: float
    """What a whole opening would take at the speed at which the lids rise from a blink."""
    droop: float
    """1 less the mean openness."""
    yawns: float
    slits_s: float
    """How long the eyes have been mere slits."""


class DrowsinessModel(NamedTuple):
    """Fitted by `tools.fit.drowsiness`. Each list has a number for each sign."""

    rested: list[float]
    least: list[float]
    most: list[float]
    weights: list[float]
    bias: float

    def scaled(self, signs: Signs) -> list[float]:
        """Within their bounds, on scales where a step means about as much at either end."""
        bounded = Signs._make(map(min, map(max, signs, self.least), self.most))
        perclos, closures, blink_s, reopening_s, *rest = bounded
        return [math.sqrt(perclos), closures, math.log(blink_s), math.log(reopening_s), *rest]

    def log_odds(self, signs: Signs) -> float:
        return self.bias + sum(w * x for w, x in zip(self.weights, self.scaled(signs), strict=True))


@cache
def shipped_model() -> DrowsinessModel:
    return DrowsinessModel(**load_fitted("drowsiness"))


class DrowsinessRule:
    def __init__(self, situation: Situation, alerts: Alerts) -> None:
        self.signs: Signs | None = None
        self.drowsiness: float | None = None
        self._situation, self._alerts, self._model = situation, alerts, shipped_model()
        self._rested = Signs(*self._model.rested)
        self._all_seen_s, self._drowsy_at = 0.0, NEVER
        self._seen_s, self._droop = KNOWN_AFTER_S, self._rested.droop
        self._perclos_s = self._long_closures = self._yawns = self._slits_s = 0.0
        self._blinks = self._blink_s = self._reopening_s = 0.0

    def step(self, t: float, second: Second, in_sight: bool) -> None:
        """Once a second. With too little of the last minute in sight, nothing is claimed."""
        self._remember(second)
        if not in_sight or self._all_seen_s < KNOWN_AFTER_S:
            self.signs = self.drowsiness = None
            self._alerts.end(t, AlertKind.DROWSY)
            return
        signs, limits = self._signs(), self._situation.limits
        self.signs, self.drowsiness = signs, round(probability(self._model.log_odds(signs)), 4)
        # The score swings with each closure, and one spell must be one alert.
        if self.drowsiness <= limits.drowsy_off and t - self._drowsy_at >= WINDOW_S:
            self._alerts.end(t, AlertKind.DROWSY)
        elif self.drowsiness >= limits.drowsy_on and second.seen_s:
            self._drowsy_at = t
            evidence: Evidence = {name: round(x, 3) for name, x in signs._asdict().items()}
            self._alerts.start(t, AlertKind.DROWSY, t, {"drowsiness": self.drowsiness, **evidence})

    def _remember(self, second: Second) -> None:
        """Sums fade with the time seen. Lids sink just before a lapse; blinks change slowly."""
        self._all_seen_s += second.seen_s
        kept = math.exp(-second.seen_s / WINDOW_S)
        self._seen_s = kept * self._seen_s + second.seen_s
        self._perclos_s = kept * self._perclos_s + second.calm_perclos_s
        kept = math.exp(-second.seen_s / MEMORY_S)
        self._yawns = kept * self._yawns + second.yawns
        self._long_closures = kept * self._long_closures + second.long_closures
        self._blinks = kept * self._blinks + second.calm_blinks
        self._blink_s = kept * self._blink_s + second.blink_s
        self._reopening_s = kept * self._reopening_s + second.reopening_s
        if calm_s := second.calm_s:
            droop = second.droop_s / calm_s
            self._droop += (droop - self._droop) * calm_s / LEAST_SEEN_S
            self._slits_s = self._slits_s + calm_s if droop > SLIT_DROOP else self._slits_s / 2

    def _signs(self) -> Signs:
        blinks, rested = self._blinks + RESTED_BLINKS, self._rested
        return Signs(
            perclos=self._perclos_s / self._seen_s,
            long_closures_per_min=WINDOW_S * self._long_closures / MEMORY_S,
            blink_s=(self._blink_s + RESTED_BLINKS * rested.blink_s) / blinks,
            reopening_s=(self._reopening_s + RESTED_BLINKS * rested.reopening_s) / blinks,
            droop=self._droop,
            yawns=self._yawns,
            slits_s=self._slits_s,
        )
