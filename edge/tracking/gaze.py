"""Where the eyes are turned in the head."""

from edge.frames import Pixels
from edge.infrared import PupilPair
from edge.nets.eye_state import EyeReading
from edge.nets.head_pose import Head
from edge.observations import Gaze

READABLE_UNDER = 0.5


class GazeMeter:
    def measure(
        self,
        pixels: Pixels,
        readings: tuple[EyeReading, EyeReading],
        head: Head,
        pupils: PupilPair | None,
    ) -> Gaze | None:
        """None unless an iris shows. `pupils` are this frame's, if they were verified."""
        total, weight = 0j, 0.0
        for reading in readings:
            if reading.shut < 0 and reading.unreadable < READABLE_UNDER:
                total += reading.gaze / reading.gaze_variance
                weight += 1 / reading.gaze_variance
        return Gaze(total.real / weight, total.imag / weight) if weight else None
