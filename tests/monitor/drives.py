"""Plays a script through the real monitor, and answers questions about it in seconds."""

from dataclasses import dataclass

import numpy as np

from edge.events import Alert, Blink, FrameEvent
from edge.monitor import Monitor
from tests.sim.staging import SimulatedCab


@dataclass
class Drive:
    events: list
    truths: list

    @property
    def frames(self):
        return [event for event in self.events if isinstance(event, FrameEvent)]

    @property
    def blinks(self):
        return [event for event in self.events if isinstance(event, Blink)]

    @property
    def alerts(self):
        """When each kind was first raised."""
        raised = [e for e in self.events if isinstance(e, Alert) and e.phase == "start"]
        return {alert.kind.value: alert.t for alert in reversed(raised)}

    def between(self, start, end):
        return [frame for frame in self.frames if start <= frame.t < end]

    def modes(self, start=0, end=np.inf):
        return {frame.mode.value for frame in self.between(start, end)}

    def states(self, start=0, end=np.inf):
        return {eye.state.value for frame in self.between(start, end) for eye in frame.eyes}

    def errors(self, start=0, end=np.inf, person=0):
        """The worse eye's error in each frame, in eye distances; infinite with no face."""
        errors = []
        for frame, truth in zip(self.frames, self.truths, strict=True):
            if start <= frame.t < end:
                who = truth.people[person]
                found = [complex(eye.x, eye.y) for eye in frame.eyes] or np.inf
                offsets = np.subtract(found, who.pupils)
                errors.append(abs(offsets).max() / who.eye_distance)
        return np.array(errors)

    def longest_gap(self):
        """The longest time between two frames in which an eye was judged."""
        judged = [f.t for f in self.frames if any(eye.state != "unknown" for eye in f.eyes)]
        return np.diff([self.frames[0].t, *judged, self.frames[-1].t]).max()


def drive(script, settings=None, size=(320, 240), fps=30, **camera):
    monitor, cab = Monitor(settings), SimulatedCab(script, size, fps, **camera)
    events, truths = [], []
    for frame, truth in cab.shots():
        events += monitor.process(frame)
        cab.steer(monitor.hint)
        truths.append(truth)
    return Drive(events + monitor.finish(), truths)
