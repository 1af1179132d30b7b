"""Where a person is, and what their eyes are doing, at one instant."""

from dataclasses import dataclass
from math import asin, cos, degrees, radians, sin, tau

import numpy as np

from edge.observations import Gaze
from edge.sim.script import IRIS_TRAVEL, Person
from edge.sim.timeline import Spell

DEFAULT_EYE_DISTANCE = 0.19
PIVOT = np.array([0.0, 0.5, -0.9])
"""The top of the neck. The head's axes are right, down and forward from between the eyes."""
BODY_HALF_WIDTH = 3.6
GOLDEN = 0.6180339887

# For each of right, down, yaw, pitch and roll: how far it swings, and how many times a second.
SWAYS = {
    "alive": ((0.03, 0.23), (0.02, 0.31), (1.5, 0.17), (1.0, 0.21), (0.8, 0.13)),
    "slow_sway": ((0.6, 0.16), (0.2, 0.23), (8.0, 0.13), (4.0, 0.19), (5.0, 0.11)),
    "fast_sway": ((1.0, 0.8), (0.35, 1.1), (12.0, 0.7), (6.0, 0.9), (9.0, 0.6)),
}


@dataclass(frozen=True, slots=True)
class Posture:
    pivot: np.ndarray
    """In pixels."""
    shoulders: np.ndarray
    """Where the pivot would be had the head not moved on its own."""
    scale: float
    """Pixels to an eye distance."""
    yaw: float
    pitch: float
    roll: float
    rotation: np.ndarray
    gap: float
    gaze: tuple[float, float]
    """How far the pupils have moved, right and down, in eye distances."""

    @property
    def gaze_angles(self) -> Gaze:
        right, down = (degrees(asin(shift / IRIS_TRAVEL)) for shift in self.gaze)
        return Gaze(right, -down)

    def project(self, points: np.ndarray) -> np.ndarray:
        """(..., 3) points of the head to (..., 2) pixels."""
        return (points - PIVOT) @ (self.scale * self.rotation[:2].T) + self.pivot


def wave(t: float, hertz: float, phase: float) -> float:
    """Between -1 and 1; two tones, so that it does not repeat."""
    return 0.75 * sin(tau * (hertz * t + phase)) + 0.25 * sin(tau * (1.73 * hertz * t + 3 * phase))


def scatter(number: float) -> float:
    """Between 0 and 1, and unlike that of the numbers either side."""
    return (number * number * GOLDEN + number * 0.37) % 1


def rotation(yaw: float, pitch: float, roll: float) -> np.ndarray:
    (cy, sy), (cp, sp), (cr, sr) = ((cos(a), sin(a)) for a in map(radians, (yaw, pitch, roll)))
    turn = np.array([[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]])
    nod = np.array([[1, 0, 0], [0, cp, -sp], [0, sp, cp]])
    tilt = np.array([[cr, -sr, 0], [sr, cr, 0], [0, 0, 1]])
    return tilt @ turn @ nod


def lid_gap(person: Person, t: float) -> float:
    shut = person.timeline.value("shut", t)
    if period := person.blink_period:
        number = t // period
        start = (number + 0.3 + 0.4 * scatter(number + 7 * person.look + 1)) * period
        shut = max(shut, Spell(start, start + 0.05, 1, 0.075, 0.125).force(t))
    lowered = person.timeline.value("gaze_y", t)  # The upper lid follows the eye.
    following = 1 - lowered * (6 if lowered > 0 else 2)
    return person.open_gap * person.timeline.value("openness", t, 1) * following * (1 - shut)


def posture_at(person: Person, t: float, size: tuple[int, int]) -> Posture:
    value = person.timeline.value
    sway = [0.0] * 5
    for name, swings in SWAYS.items():
        if force := value(name, t, resting=name == "alive"):
            for axis, (reach, hertz) in enumerate(swings):
                sway[axis] += force * reach * wave(t, hertz, scatter(axis + 5 * person.look))
    scale = person.eye_distance or DEFAULT_EYE_DISTANCE * min(size)
    seat = np.array([person.x * size[0], person.y * size[1]])
    seat += (value("right", t) * scale, value("down", t) * scale)
    scale *= value("nearer", t, 1)
    outside = size[0] + BODY_HALF_WIDTH * scale if person.x > 0.5 else -BODY_HALF_WIDTH * scale
    seat[0] += (outside - seat[0]) * value("away", t)
    seat += PIVOT[:2] * scale
    drift = np.array([sway[0], sway[1] + value("sink", t)]) * scale
    yaw, pitch, roll = (value(n, t) + sway[i] for i, n in enumerate(("yaw", "pitch", "roll"), 2))
    wander = value("alive", t, 1) * 0.008 * wave(t, 0.4, scatter(person.look))
    gaze = (value("gaze_x", t) + wander, value("gaze_y", t))
    return Posture(
        seat + drift,
        seat + 0.75 * drift,
        scale,
        yaw,
        pitch,
        roll,
        rotation(yaw, pitch, roll),
        lid_gap(person, t),
        gaze,
    )
