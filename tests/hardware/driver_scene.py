"""The simulator's driver at night, as light for the fake sensor."""

from functools import cache

import numpy as np

from edge.frames import Light
from edge.sim import Person, Script, render
from tests.hardware.fake_sensor import Scene


@cache
def driver_scenes(on_axis=1.0, off_axis=1.0, size=(640, 400)):
    """A few moments that differ in their noise, so that the picture is not taken for frozen."""
    script = Script(1, Person())

    def light(t, ring):
        return (render(script, t, ring, size)[0].astype(np.float32) / 255) ** 2.2

    return tuple(
        Scene(0.0005, on_axis * light(t, Light.BRIGHT), off_axis * light(t, Light.DARK))
        for t in np.arange(5) / 30
    )
