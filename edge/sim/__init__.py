"""A simulated cab, camera and LED rings with ground truth, for the demo and the tests.

A script is a story in seconds. Every verb takes (at, seconds, ...) and returns its subject:

    driver = Person().blinks(every=3).sways("slow").covers_eyes(4, 2).shuts_eyes(8, 1.5)
    passenger = Person(x=0.85, y=0.35, eye_distance=40, look=1)
    script = Script(12, driver, passenger).sunlight(6, 4).reflections().drops_frames(share=0.02)

    for frame, truth in SimulatedCab(script, size=(640, 400), fps=60).shots():
        truth.light                    # BRIGHT, DARK or STEADY, whatever frame.light says
        truth.people[0].pupils         # also eyes, gaps, covered, pupils_showing, head

    pixels, truth = render(script, t=8.5, light=Light.DARK)       # one still, at any time

- `Person`, `Script` (script.py): the traits and the verbs.
- `SimulatedCab` (cab.py): a FrameSource; iterating gives frames alone, `shots()` adds the truth.
- `render` (scene.py), `Truth` and `PersonTruth` (truth.py).
- `demo_drive` (drive.py): the script of `lidwatch demo` and `--source sim`.
- `relight`, `write_video` (footage.py): bright pupils on real video; frames to a lossless file.

The same script and seed always give the same pixels.
"""

from edge.sim.cab import SimulatedCab
from edge.sim.drive import demo_drive
from edge.sim.footage import relight, write_video
from edge.sim.scene import render
from edge.sim.script import Person, Script
from edge.sim.truth import PersonTruth, Truth

__all__ = [
    "Person",
    "PersonTruth",
    "Script",
    "SimulatedCab",
    "Truth",
    "demo_drive",
    "relight",
    "render",
    "write_video",
]
