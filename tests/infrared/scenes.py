"""Running the tracker through a simulated story."""

from dataclasses import dataclass

import numpy as np

from edge.frames import Frame
from edge.infrared import InfraredTracker, PupilPair, PupilView
from edge.settings.infrared import InfraredSettings
from edge.sim.truth import Truth
from tests.sim.staging import SimulatedCab


@dataclass
class Moment:
    frame: Frame
    truth: Truth
    view: PupilView

    def face_of(self, person=0) -> PupilPair | None:
        """The reported face that is this person's, to within a quarter of an eye distance."""
        near = 0.25 * self.truth.people[person].eye_distance
        return next((face for face in self.view.pairs if self.error(face, person) < near), None)

    def error(self, face=None, person=0):
        """The worse eye's error in pixels."""
        face = face or self.face_of(person)
        assert face, f"no face at {self.frame.t:.2f} s"
        return abs(np.subtract(face.eyes, self.truth.people[person].pupils)).max()

    @property
    def seen(self):
        return self.face_of().left.seen, self.face_of().right.seen


def film(script, size=(320, 240), fps=30, **options):
    return list(SimulatedCab(script, size, fps, **options).shots())


def watch(shots, followed=False, **settings):
    """If `followed`, the tracker is told roughly where the first person's eyes are."""
    tracker, moments = InfraredTracker(InfraredSettings(**settings)), []
    for frame, truth in shots:
        expected = tuple(eye + 2 - 1j for eye in truth.people[0].eyes) if followed else None
        moments.append(Moment(frame, truth, tracker.process(frame, expected)))
    return moments


def between(moments, start, end=np.inf):
    chosen = [moment for moment in moments if start <= moment.frame.t < end]
    assert chosen
    return chosen
