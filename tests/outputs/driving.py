"""A scripted driver behind the real rules and outputs, in the frame loop's order."""

import numpy as np

from edge.events import Alert
from edge.fatigue.judge import Judge
from edge.frames import Frame
from edge.observations import Eye, EyeState, HeadPose, Mode, Mouth, Observation, View

EYES = {
    "open": (Eye(0, 0, EyeState.OPEN, 0.15),) * 2,
    "shut": (Eye(0, 0, EyeState.CLOSED, 0.0),) * 2,
    "away": (),
    "covered": (),
    "drooping": (Eye(0, 0, EyeState.OPEN, 0.07),) * 2,
}
EYES["yawn"] = EYES["aside"] = EYES["open"]
BRIGHTNESS = dict.fromkeys(EYES, 160) | {"open": 200, "shut": 50, "away": 120, "covered": 0}


class Cab:
    """A picture's brightness tells what the eyes were doing."""

    def __init__(self, outputs, fps=20):
        self.outputs, self._fps, self._index = outputs, fps, 0
        self._judge = Judge(outputs.settings)
        self._pictures = {name: np.full((96, 128), v, np.uint8) for name, v in BRIGHTNESS.items()}

    def drive(self, seconds, eyes="open"):
        """Returns the alerts."""
        alerts = []
        for _ in range(round(seconds * self._fps)):
            if changed := self.outputs.new_settings():
                self._judge.policy.set_limits(changed.fatigue)
            t = self._index / self._fps
            shown = "shut" if eyes == "open" and 2 <= t % 4 < 2.15 else eyes
            seen = Observation(t, self._index, Mode.VISIBLE, EYES[shown])
            if seen.eyes:
                seen.head = HeadPose(50 if eyes == "aside" else 4, -3, 0, 3)
                seen.mouth = Mouth(0.6 if eyes == "yawn" else 0.05, 0)
            seen.view = View.COVERED if eyes == "covered" else View.CLEAR
            events = self._judge.judge(seen, self.outputs.vehicle(), 0.0)
            self.outputs.send(events)
            for tap in self.outputs.taps:
                tap.see(Frame(self._pictures[eyes], t, self._index), seen, events)
            alerts += [event for event in events if type(event) is Alert]
            self._index += 1
        return alerts

    def dozes(self):
        """Whether the microsleep that follows is muted."""
        alerts = self.drive(3) + self.drive(1.5, "shut") + self.drive(3)
        (start,) = (a for a in alerts if a.kind == "microsleep" and a.phase == "start")
        return start.muted

    def stop(self):
        self.outputs.send(self._judge.finish())
        self.outputs.close()
