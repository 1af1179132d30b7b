"""The infrared pipeline as the rest of the monitor sees it: frames in, measured pupils out."""

import math
from functools import cache

import numpy as np
from msgspec import Struct

from edge.errors import InputError
from edge.frames import MIN_SIDE, EyePoints, Frame, Light, Pixels, checked_pixels
from edge.infrared.candidates import MOST_CANDIDATES, NEVER
from edge.infrared.difference import fill_field
from edge.infrared.glint import find_glints
from edge.infrared.regions import search_buffers
from edge.infrared.step import LONGEST_GAP_S, REPORT_SIZE, STATE, advance
from edge.kernels import Floats
from edge.models import DEFAULT, load_model
from edge.settings.infrared import InfraredSettings

STILL_EFFORT = 24
"""A still pair gets no second chance, so this many times a frame's work may go into it."""
DEFAULT_SETTINGS = InfraredSettings()

PARTNERS = {
    Light.BRIGHT: (1.0, Light.DARK),
    Light.DARK: (-1.0, Light.BRIGHT),
    Light.ALTERNATING: (0.0, Light.ALTERNATING),
}
"""For each light, the sign that its label claims and the light to subtract from it."""
LIGHTS = {1.0: Light.BRIGHT, -1.0: Light.DARK, 0.0: None}
ALTERNATING, INTERLACED = Light.ALTERNATING, Light.INTERLACED
NO_FRAME = NEVER, np.zeros((0, 0), np.uint8)


class Pupil(Struct, gc=False):
    position: complex
    variance: float
    """Of either axis, in square pixels. It grows while the pupil goes unverified."""
    score: float
    """The probability of an eye, fused from appearance, motion and history."""
    seen: bool
    """It was measured in this very frame. Otherwise the position is only a prediction."""
    glows: bool
    """The whole pupil lit up in one of the two frames, and not just its glint."""
    verified: bool
    """It glows, and in the dark frame it is a dark disc in an eye: that eye is open."""
    pair_odds: float
    """Its pair's score."""


class PupilPair(Struct, gc=False):
    left: Pupil
    right: Pupil

    @property
    def score(self) -> float:
        """Log odds that this is a face; always positive."""
        return self.left.pair_odds

    @property
    def eyes(self) -> EyePoints:
        return self.left.position, self.right.position

    @property
    def bridge(self) -> complex:
        return (self.left.position + self.right.position) / 2

    @property
    def verified(self) -> bool:
        return self.left.verified and self.right.verified


class PupilView(Struct, gc=False):
    pairs: list[PupilPair]
    """The likeliest first, and the verified before any others."""
    light: Light | None
    """BRIGHT or DARK if glowing pupils showed which the frame (or its even rows) was."""
    paired: bool
    """Whether there was a frame to subtract."""


NO_PUPILS = PupilView([], None, False)


@cache
def appearance_models(models: str) -> tuple[Floats, Floats]:
    ppca = load_model("ppca", models)
    return ppca["eye"], ppca["face"]


class InfraredTracker:
    def __init__(self, settings: InfraredSettings, models: str = DEFAULT, effort: int = 1) -> None:
        self._settings, self._effort = settings, effort
        self._appearance = appearance_models(models)
        self._start((MIN_SIDE, MIN_SIDE))

    def _start(self, shape: tuple[int, ...]) -> None:
        settings, state = self._settings, np.zeros(1, STATE)
        state["smallest"] = settings.min_eye_distance_px
        state["largest"] = settings.max_eye_distance_px
        state["coast_s"], state["effort"] = settings.coast_s, self._effort
        state["searched_at"] = NEVER
        state["table"]["partner"] = -1
        self._table, self._reports = state["table"][0], np.zeros((MOST_CANDIDATES, REPORT_SIZE))
        self._memory = state, *self._appearance, *search_buffers(shape), self._reports
        self._shape, self._fields = shape, (np.empty(shape, np.uint8), np.empty(shape, np.uint8))
        self._latest: dict[Light, tuple[float, Pixels]] = {}
        self._t = self._paired_at = -math.inf
        # What the pupils last showed: +1 if labels are true, the latest unlabelled frame was
        # bright, or the even rows are; -1 for the opposite; 0 until they show anything.
        self._polarity = 0.0

    def process(self, frame: Frame, expected: EyePoints | None = None) -> PupilView:
        """`expected` is where the driver's eyes should be in this frame, if anybody is followed."""
        new, t = frame.pixels, frame.t
        if new.shape != self._shape or t <= self._t:
            self._start(new.shape)
        self._t = t
        if frame.light in PARTNERS:
            (label, other), new = PARTNERS[frame.light], checked_pixels(new)
            old_t, old = self._latest.get(other, NO_FRAME)
            self._latest[frame.light] = t, new
            self._polarity *= 1.0 if label else -1.0
            if 0 < t - old_t <= LONGEST_GAP_S and old.shape == new.shape:
                sense = label or 1.0
                expected_sign = sense * self._polarity or label
                pairs, sign = self._advance(new, old, t - old_t, expected_sign, expected)
                self._polarity, self._paired_at = sign * sense or self._polarity, t
                return PupilView(pairs, LIGHTS[sign], True)
        elif frame.light is INTERLACED:
            return self._process_fields(checked_pixels(new), expected)
        else:
            self._latest.clear()  # The camera marks a change of exposure this way too.
        if t - self._paired_at > LONGEST_GAP_S:
            return NO_PUPILS
        return PupilView(self._advance(*self._fields, 2 * LONGEST_GAP_S, 0.0, None)[0], None, False)

    def skip(self, frame: Frame) -> None:
        """In place of `process`: keep a bright or dark frame only to subtract from the next."""
        self._latest[frame.light] = frame.t, frame.pixels
        if frame.light is ALTERNATING:
            self._polarity = -self._polarity

    @property
    def even_field(self) -> Pixels:
        """An interlaced frame's even rows at full height, until the next frame overwrites them."""
        return self._fields[0]

    def candidates(self) -> list[tuple[complex, float]]:
        """Every region being followed, with the probability that it is an eye."""
        is_live = self._table["alive"] & (self._t - self._paired_at <= LONGEST_GAP_S)
        return self._table[["position", "probability"]][is_live].tolist()

    def _process_fields(self, pixels: Pixels, expected: EyePoints | None) -> PupilView:
        """The bright field is taken as the new frame, so positions are those in it."""
        for parity, field in enumerate(self._fields):
            fill_field(pixels, parity, field)
        sense = -1 if self._polarity < 0 else 1
        bright, dark = self._fields[::sense]
        pairs, sign = self._advance(bright, dark, 0.0, abs(self._polarity), expected)
        self._polarity, self._paired_at = sign * sense or self._polarity, self._t
        return PupilView(pairs, LIGHTS[sign * sense], True)

    def _advance(
        self, new: Pixels, old: Pixels, gap: float, expected_sign: float, eyes: EyePoints | None
    ) -> tuple[list[PupilPair], float]:
        left, right = eyes or (0j, 0j)
        count, sign = advance(
            *self._memory, new, old, self._t, gap, expected_sign, eyes is not None, left, right
        )
        pupils = [
            Pupil(complex(x, y), variance, score, seen > 0, glows > 0, verified > 0, odds)
            for x, y, variance, score, seen, glows, verified, odds in self._reports[:count].tolist()
        ]
        pairs = list(map(PupilPair, pupils[::2], pupils[1::2]))
        if count > 2:
            pairs.sort(key=lambda pair: (not pair.verified, -pair.score))
        return pairs, sign


def locate_pupils(
    bright: Pixels,
    dark: Pixels,
    settings: InfraredSettings = DEFAULT_SETTINGS,
    models: str = DEFAULT,
) -> list[PupilPair]:
    """The pairs in two stills, the likeliest first, at their places in the bright picture."""
    if bright.shape != dark.shape:
        sizes = " and ".join(f"{pixels.shape[1]}x{pixels.shape[0]}" for pixels in (bright, dark))
        raise InputError(f"the bright and dark pictures differ in size: {sizes}")
    tracker = InfraredTracker(settings, models, STILL_EFFORT)
    tracker.process(Frame(dark, 0.0, 0, Light.DARK))
    return tracker.process(Frame(bright, 1 / 30, 1, Light.BRIGHT)).pairs


def warm_up() -> None:
    """Load the kernels, or compile them the first time, so that no frame has to wait."""
    blank = np.zeros((MIN_SIDE, MIN_SIDE), np.uint8)
    InfraredTracker(DEFAULT_SETTINGS).process(Frame(blank, 0.0, 0, Light.INTERLACED))
    find_glints(blank, 0j, 0j, 1.0)
