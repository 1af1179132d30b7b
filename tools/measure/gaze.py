"""The error of gaze on simulated video, through the live monitor, and what each part adds to it."""

import argparse
from unittest.mock import patch

import numpy as np

from edge.infrared import Pupil, PupilPair
from edge.monitor import Monitor
from edge.observations import Gaze
from edge.settings import Settings
from edge.settings.visible import VisibleSettings
from edge.sim import Person, Script, SimulatedCab
from edge.tracking.gaze import GazeMeter
from edge.visible import PupilLocator

GLANCES, GLANCE_S = 10, 0.7


def gaze_errors(models: str, by_day: bool = False, drivers: int = 4) -> np.ndarray:
    """In degrees, for every frame from the first glance on. A frame with no gaze is 90° off."""
    random, errors = np.random.default_rng(0), []
    for look in range(drivers):
        driver = Person(look=look, eye_distance=(76, 60, 100)[look % 3], glasses=look % 4 == 3)
        for at in GLANCE_S * np.arange(1, GLANCES + 1):
            driver.glances(at, GLANCE_S - 0.1, random.uniform(-30, 30), random.uniform(-25, 10))
        script = Script(GLANCE_S * (GLANCES + 1), driver.sways()).sunlight(strength=by_day)
        cab = SimulatedCab(script, (480, 320), 30, "steady" if by_day else "alternating")
        monitor = Monitor(Settings(models=models))
        for frame, truth in cab.shots():
            monitor.process(frame)
            seen, real = monitor.observation.gaze, truth.people[0].gaze
            if frame.t >= GLANCE_S:
                errors.append(
                    np.hypot(seen.yaw - real.yaw, seen.pitch - real.pitch) if seen else 90
                )
    return np.array(errors)


def with_ipd(models: str) -> object:
    """A `GazeMeter.measure` that places the irises by the IPD, as it does by bright pupils."""
    ipd = PupilLocator(VisibleSettings(), models)

    def measure(meter: GazeMeter, pixels, readings, head, _):
        meter._read(readings)
        eyes = readings[0].position, readings[1].position
        if found := ipd.measure(pixels, eyes, readings[0].variance):
            pupils = (Pupil(eye, found.variance, 1, True, False, False, 0) for eye in found[:2])
            meter._place_irises(readings, PupilPair(*pupils), head.axis)
        return Gaze(meter._angles.real, meter._angles.imag)

    return measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", default="default")
    models = parser.parse_args().models
    no_glints = {"_with_glints": lambda meter, *_: meter._angles}
    for title, by_day, parts in (
        ("Night, the network alone", False, no_glints | {"_place_irises": lambda *_: None}),
        ("Night, with the bright pupils", False, no_glints),
        ("Night, with their glints too", False, {"measure": GazeMeter.measure}),
        ("Day, the network alone", True, no_glints),
        ("Day, with the IPD and its particle filter", True, {"measure": with_ipd(models)}),
    ):
        with patch.multiple(GazeMeter, **parts):
            errors = gaze_errors(models, by_day)
        median, most = np.percentile(errors, [50, 90])
        print(f"{title}: median {median:.1f}°, 90% within {most:.1f}°, {len(errors)} frames")


if __name__ == "__main__":
    main()
