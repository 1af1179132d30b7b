"""Processor time of the infrared tracker alone: `python -m tools.measure.infrared_speed`."""

import time
from dataclasses import replace

from edge.frames import EyePoints
from edge.infrared import InfraredTracker, warm_up
from edge.settings import Lighting
from edge.settings.infrared import InfraredSettings
from edge.sim import Person, Script, SimulatedCab

SECONDS, RUNS = 4, 3


def report(
    title: str,
    script: Script,
    followed: bool = False,
    size: tuple[int, int] = (640, 400),
    fps: float = 30,
    lighting: Lighting = "alternating",
) -> None:
    shots = list(SimulatedCab(script, size, fps, lighting).shots())
    means = []
    for _ in range(RUNS):
        tracker, spent = InfraredTracker(InfraredSettings()), 0.0
        driver: EyePoints | None = None
        for stored, truth in shots:
            # A frame that has just been decoded is still in the processor's cache.
            frame = replace(stored, pixels=stored.pixels.copy())
            start = time.process_time()
            tracker.process(frame, driver)
            spent += time.process_time() - start
            driver = truth.people[0].eyes if followed else None
        means.append(1000 * spent / len(shots))
    print(f"{title:34}{size[0]}x{size[1]} at {fps:.0f} fps: {min(means):.3f} ms a frame")


def main() -> None:
    warm_up()
    drive = Script(SECONDS, Person().sways().blinks())
    report("driver followed", drive, followed=True)
    report("driver followed", drive, followed=True, fps=60)
    report("driver followed", drive, followed=True, size=(1280, 800))
    report("driver followed, interlaced", drive, followed=True, lighting="interlaced")
    report("driver followed, eyes shut", Script(SECONDS, Person().shuts_eyes()), followed=True)
    report("steady light", drive, followed=True, lighting="steady")
    report("one face, nobody followed", drive)
    report("empty seat", Script(SECONDS))
    report("empty seat, 3,000 sparkles", Script(SECONDS).sparkle(count=3000))
    report("empty seat, 3,000 sparkles", Script(SECONDS).sparkle(count=3000), size=(1280, 800))


if __name__ == "__main__":
    main()
