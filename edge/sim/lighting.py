"""The light in the cab at one instant, as the camera's exposure scales it."""

from dataclasses import dataclass

import numpy as np

from edge.frames import Light
from edge.sim.script import Script

NIGHT, SUN = 0.03, 20.0
"""Ambient light, in ring strengths."""
WHITE = 235.0
"""The grey level at which the exposure puts a white card held by the face."""
EXPOSURE_LAG = 0.06
PUPIL_LAG = 0.3
PUPIL_IN_SUN = 0.45

# Toward each source: right, down and forward.
ON_AXIS = np.array([0.0, 0.0, 1.0])
OFF_AXIS = np.array([0.14, 0.05, 0.99])
WINDOW = np.array([-0.5, -0.3, 0.81])


@dataclass(frozen=True, slots=True)
class Lighting:
    """Each source's strength, in grey levels on a white card."""

    on_axis: float
    off_axis: float
    ambient: float
    pupil_scale: float

    @property
    def rings(self) -> float:
        return self.on_axis + self.off_axis

    @property
    def total(self) -> float:
        return self.rings + self.ambient

    def on_surface(self, normals: np.ndarray, rotation: np.ndarray) -> np.ndarray:
        """The light on skin with these normals, once turned. Some scatters into the shade."""
        toward = 0.6 * (self.on_axis * ON_AXIS + self.off_axis * OFF_AXIS)
        toward += 0.3 * self.ambient * WINDOW
        return normals @ (toward @ rotation) + 0.4 * self.rings + 0.78 * self.ambient


def ambient_at(script: Script, t: float) -> float:
    return NIGHT * (SUN / NIGHT) ** script.timeline.value("daylight", t)


def lighting_at(script: Script, t: float, light: Light, rings_on: bool) -> Lighting:
    value = script.timeline.value
    # Like the real camera, it fills with the on-axis ring if the other is dead.
    filling = light is Light.STEADY and value("off_axis_dead", t) > 0
    on_axis = script.ring_ratio * (filling or light in (Light.BRIGHT, Light.MIXED))
    off_axis = light is not Light.BRIGHT
    gain = WHITE / ((1 + script.ring_ratio) / 2 + ambient_at(script, t - EXPOSURE_LAG))
    return Lighting(
        gain * rings_on * on_axis * (1 - value("on_axis_dead", t)),
        gain * rings_on * off_axis * (1 - value("off_axis_dead", t)),
        gain * ambient_at(script, t),
        1 - (1 - PUPIL_IN_SUN) * value("daylight", t - PUPIL_LAG),
    )
