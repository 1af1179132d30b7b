"""The story: who is in the cab, what they do and what the light does.

A verb is in full force from `at` for `seconds`; any movement into and out of it comes before and
after. Left out, they mean the whole story. Distances are in eye distances and angles in degrees.
"""

from dataclasses import dataclass, field
from math import inf, radians, sin
from typing import Literal, Self

from edge.sim.timeline import Timeline

PACES = {"slow": "slow_sway", "fast": "fast_sway"}
IRIS_TRAVEL = 0.17
"""From the eyeball's centre to the iris."""


@dataclass(eq=False)
class Person:
    x: float = 0.5
    y: float = 0.42
    """Where the point between the eyes rests, as shares of the frame."""
    eye_distance: float | None = None
    """In pixels; by default 0.19 of the frame's shorter side."""
    look: int = 0
    """Any whole number: picks the face, the skin, the irises and the way the head wanders."""
    open_gap: float = 0.145
    """Narrow eyes, at about 0.05, still show a band of the pupil."""
    pupil_radius: float = 0.042
    """At night; daylight shrinks it. Real pupils run from 0.02 to 0.06."""
    pupil_return: float = 1.0
    """How bright the pupils glow: 1 is a little above the iris, 0 not at all, 2 vivid."""
    glint_offset: tuple[float, float] = (0.012, 0.018)
    """From the pupil's centre, when facing the camera."""
    glasses: bool = False
    reflection_drop: float = 0.19
    """How far below the eyes the rings' reflections lie on the glasses."""
    mask: bool = False
    cap: bool = False
    """Both are boldly patterned, and together leave only a strip around the eyes."""
    timeline: Timeline = field(default_factory=Timeline, init=False, repr=False)
    blink_period: float | None = field(default=None, init=False)
    drawn_as: type | None = field(default=None, init=False)
    """A subclass of Figure, for a person with a look of their own."""

    def blink(self, at: float, seconds: float = 0.25) -> Self:
        """One blink, from the lid's first movement at `at` to its last."""
        self.timeline.hold(at + 0.3 * seconds, 0.2 * seconds, 0.3 * seconds, 0.5 * seconds, shut=1)
        return self

    def blinks(self, every: float = 3.0) -> Self:
        """Blink throughout, once in each `every` seconds at an uneven pace."""
        self.blink_period = every
        return self

    def shuts_eyes(self, at: float = 0, seconds: float = inf) -> Self:
        self.timeline.hold(at, seconds, 0.1, 0.15, shut=1)
        return self

    def droops(self, at: float = 0, seconds: float = inf, openness: float = 0.5) -> Self:
        self.timeline.hold(at, seconds, 0.6, openness=openness)
        return self

    def glances(
        self, at: float = 0, seconds: float = inf, yaw: float = 0, pitch: float = 0
    ) -> Self:
        """Turn the eyes alone, toward the image's right and upward, by at most 40 and 30."""
        right, up = (IRIS_TRAVEL * sin(radians(angle)) for angle in (yaw, pitch))
        self.timeline.hold(at, seconds, 0.06, gaze_x=right, gaze_y=-up)
        return self

    def sways(
        self, pace: Literal["slow", "fast"] = "slow", at: float = 0, seconds: float = inf
    ) -> Self:
        """Move the head about, at up to about 1 (slow) or 7 (fast) eye distances a second."""
        self.timeline.hold(at, seconds, 0.5, **{PACES[pace]: 1})
        return self

    def turns(
        self,
        at: float = 0,
        seconds: float = inf,
        yaw: float = 0,
        pitch: float = 0,
        roll: float = 0,
        over: float = 0.35,
    ) -> Self:
        """Yaw is toward the image's right, pitch upward and roll clockwise."""
        self.timeline.hold(at, seconds, over, yaw=yaw, pitch=pitch, roll=roll)
        return self

    def moves(
        self,
        at: float = 0,
        seconds: float = inf,
        right: float = 0,
        down: float = 0,
        nearer: float = 1,
        over: float = 0.5,
    ) -> Self:
        """Shift head and shoulders; `nearer` multiplies their size."""
        self.timeline.hold(at, seconds, over, right=right, down=down, nearer=nearer)
        return self

    def nods(self, at: float, seconds: float = inf, pitch: float = -30, sink: float = 0.5) -> Self:
        """The head falls forward over 0.7 s, hangs, and jerks back."""
        self.timeline.hold(at, seconds, 0.7, 0.3, pitch=pitch, sink=sink)
        return self

    def covers_eyes(self, at: float = 0, seconds: float = inf) -> Self:
        """With a hand."""
        self.timeline.hold(at, seconds, 0.3, hand=1)
        return self

    def wears_sunglasses(self, at: float = 0, seconds: float = inf) -> Self:
        """The kind that is opaque to infrared too."""
        self.timeline.hold(at, seconds, sunglasses=1)
        return self

    def glare(self, at: float = 0, seconds: float = inf) -> Self:
        """The reflections on the glasses slide over the eyes and hide them."""
        self.glasses = True
        self.timeline.hold(at, seconds, 0.2, glare=1)
        return self

    def leaves(self, at: float = 0, seconds: float = inf) -> Self:
        """Out of the picture, by its nearer side. `leaves(0, 5)` arrives after 5 s."""
        self.timeline.hold(at, seconds, 0.8, away=1)
        return self


class Script:
    """A night drive of `seconds`. Larger people are drawn in front; none is an empty cab."""

    def __init__(
        self, seconds: float, *people: Person, ring_ratio: float = 1.2, noise: float = 2.0
    ) -> None:
        """`ring_ratio` is the on-axis ring's strength over the other's, and `noise` the sensor's
        standard deviation at mid-grey."""
        self.seconds = seconds
        self.people = people
        self.ring_ratio = ring_ratio
        self.noise = noise
        self.timeline = Timeline()
        self._captions: list[tuple[float, str]] = []

    def sunlight(self, at: float = 0, seconds: float = inf, strength: float = 1) -> Self:
        """At 1 the sun is 20 times the rings and the pupils are tiny; 0.5 is dusk."""
        self.timeline.hold(at, seconds, 0.6, daylight=strength)
        return self

    def dead_ring(
        self, ring: Literal["on_axis", "off_axis"], at: float = 0, seconds: float = inf
    ) -> Self:
        self.timeline.hold(at, seconds, **{f"{ring}_dead": 1})
        return self

    def reflections(self, at: float = 0, seconds: float = inf, count: int = 5) -> Self:
        """A glass of water is waved about, with `count` pupil-sized highlights on it."""
        self.timeline.hold(at, seconds, reflections=count)
        return self

    def sparkle(self, at: float = 0, seconds: float = inf, count: int = 400) -> Self:
        """Specks all over the frame, like rain on a window, that shine in the on-axis light."""
        self.timeline.hold(at, seconds, sparkle=count)
        return self

    def covers_lens(self, at: float = 0, seconds: float = inf) -> Self:
        self.timeline.hold(at, seconds, 0.1, lens_covered=1)
        return self

    def says(self, at: float, caption: str) -> Self:
        """Tell a viewer what is happening from now on."""
        self._captions = sorted([*self._captions, (at, caption)])
        return self

    def caption(self, t: float) -> str:
        return next((text for at, text in reversed(self._captions) if at <= t), "")
