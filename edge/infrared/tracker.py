"""The tracker as the rest of the monitor sees it: frames in, faces out."""

import math
from dataclasses import dataclass

import numpy as np

from edge.errors import InputError
from edge.frames import MIN_SIDE, EyePoints, Frame, Light, Pixels, Point, checked_pixels
from edge.infrared import step
from edge.infrared.appearance import load_appearance
from edge.infrared.difference import balanced_difference, fill_field
from edge.infrared.newcomers import REJECTIONS
from edge.infrared.orders import (
    COAST_S,
    DRIVER,
    DRIVER_AGE,
    EFFORT,
    EXPECTED_SIGN,
    GAP,
    HAS_DRIVER,
    IS_PAIRED,
    LARGEST,
    ORDERS_SIZE,
    SMALLEST,
    T,
)
from edge.infrared.regions import MOST_REGIONS, REGION, find_regions, make_regions, make_workspace
from edge.infrared.tracks import MOST_TRACKS, TRACK, logistic
from edge.settings.infrared import InfraredSettings

LONGEST_GAP_S = 0.21
"""Two frames further apart are not subtracted. At 10 frames a second this spans a dropped one."""

# Seconds between searches of the whole frame; tracks are measured in every frame regardless.
SEARCH_PERIOD_WITH_DRIVER_S = 0.95
SEARCH_PERIOD_S = 0.095
EAGER_SEARCH_PERIOD_S = 0.03
EAGER_AT_START_S = 0.3
MISSING_S = 3.0
"""For this long after a face was last seen, the search is eager."""
STILL_EFFORT = 64
"""A still pair gets no second chance, so this many times a frame's work may go into it."""
DEFAULT_SETTINGS = InfraredSettings()

SIGNS = {Light.BRIGHT: 1.0, Light.DARK: -1.0}


@dataclass(slots=True)
class PupilFace:
    eyes: EyePoints
    seen: tuple[bool, bool]
    """Whether each pupil was measured in this very frame, rather than coasted."""
    score: float
    """Log odds that this is a face; always positive."""


@dataclass(slots=True)
class PupilView:
    faces: list[PupilFace]
    """The likeliest first."""
    light: Light | None
    """BRIGHT or DARK if glowing pupils showed which the frame (or its even rows) was."""
    paired: bool
    """Whether there was a frame to subtract."""


@dataclass(frozen=True, slots=True)
class Track:
    position: Point
    probability: float
    """From appearance, motion and history together."""
    appearance: float
    """From the eye model alone, when the region was last seen."""

    @property
    def is_eye(self) -> bool:
        return self.probability > 0.5


class InfraredTracker:
    def __init__(self, settings: InfraredSettings) -> None:
        self._models = load_appearance()
        self._orders = np.zeros(ORDERS_SIZE)
        self._orders[SMALLEST] = settings.min_eye_distance_px
        self._orders[LARGEST] = settings.max_eye_distance_px
        self._orders[COAST_S] = settings.coast_s
        self._orders[EFFORT] = 1
        self._no_regions = np.zeros(0, REGION)
        self._faces = np.zeros((MOST_TRACKS // 2, step.FACE_SIZE))
        self._start((MIN_SIDE, MIN_SIDE))

    def _start(self, shape: tuple[int, ...]) -> None:
        self._shape = shape
        self._tracks = np.zeros(MOST_TRACKS, TRACK)
        self._tracks["partner"] = -1
        self._rejections = np.full((REJECTIONS, 3), -1e9)
        self._workspace = make_workspace(shape)
        is_still = self._orders[EFFORT] > 1
        self._regions = np.zeros(MOST_REGIONS, REGION) if is_still else make_regions(shape)
        self._fields = (np.empty(shape, np.uint8), np.empty(shape, np.uint8))
        self._latest: dict[Light, tuple[float, Pixels]] = {}
        self._t = self._last_t = self._searched_at = self._paired_at = -math.inf
        self._started_at, self._face_seen_at = math.inf, -math.inf
        # What the pupils last showed: +1 if labels are true, the latest unlabelled frame was
        # bright, or the even rows are; -1 for the opposite; 0 until they show anything.
        self._polarity = 0.0

    def process(self, frame: Frame, driver: EyePoints | None = None) -> PupilView:
        """`driver` is where the driver's eyes were last read, if somebody is being followed."""
        if frame.pixels.shape != self._shape or frame.t <= self._t:
            self._start(frame.pixels.shape)
        self._last_t, self._t = self._t, frame.t
        if frame.light is Light.INTERLACED:
            return self._process_fields(frame, driver)
        if frame.light is Light.ALTERNATING:
            label, other = 1.0, Light.ALTERNATING
            self._polarity = -self._polarity
        elif frame.light in SIGNS:
            label = SIGNS[frame.light]
            other = Light.DARK if label > 0 else Light.BRIGHT
        else:
            self._latest.clear()  # The camera marks a change of exposure this way too.
            return self._coast(frame)
        new = checked_pixels(frame.pixels)
        old_t, old = self._latest.get(other, (-math.inf, new))
        self._latest[frame.light] = frame.t, new
        if frame.t - old_t > LONGEST_GAP_S:
            return self._coast(frame)
        expected = label * self._polarity
        if not expected and frame.light in SIGNS:
            expected = label
        faces, sign = self._subtract(new, old, frame.t - old_t, expected, driver)
        self._polarity = sign * label or self._polarity
        return PupilView(faces, light_of(sign), True)

    @property
    def even_field(self) -> Pixels:
        """An interlaced frame's even rows at full height, until the next frame overwrites them."""
        return self._fields[0]

    def tracks(self) -> list[Track]:
        """Every region being followed, eye or not."""
        return [
            Track(
                (float(row["x"]), float(row["y"])),
                float(row["probability"]),
                logistic(row["looks"]),
            )
            for row in self._tracks[self._tracks["alive"]]
        ]

    def _process_fields(self, frame: Frame, driver: EyePoints | None) -> PupilView:
        """The bright field is taken as the new frame, so positions are those in it."""
        bright_parity = int(self._polarity < 0)
        pixels = checked_pixels(frame.pixels)
        for parity, field in enumerate(self._fields):
            fill_field(pixels, parity, field)
        bright, dark = self._fields[bright_parity], self._fields[1 - bright_parity]
        faces, sign = self._subtract(bright, dark, 0.0, abs(self._polarity), driver)
        even_sign = -sign if bright_parity else sign
        self._polarity = even_sign or self._polarity
        return PupilView(faces, light_of(even_sign), True)

    def _coast(self, frame: Frame) -> PupilView:
        if self._paired_at == -math.inf:
            return PupilView([], None, False)
        if frame.t - self._paired_at > step.BLIND_COAST_S:
            self._paired_at = -math.inf  # This call retires the last track.
        self._orders[T], self._orders[IS_PAIRED] = frame.t, False
        faces, _ = self._advance(*self._fields, self._no_regions)
        return PupilView(faces, None, False)

    def _subtract(
        self, new: Pixels, old: Pixels, gap: float, expected_sign: float, driver: EyePoints | None
    ) -> tuple[list[PupilFace], float]:
        orders = self._orders
        has_face = self._face_seen_at == self._paired_at > -math.inf
        is_missing = not has_face and self._t - self._face_seen_at < MISSING_S
        orders[T] = self._paired_at = self._t
        orders[GAP], orders[EXPECTED_SIGN], orders[IS_PAIRED] = gap, expected_sign, True
        orders[HAS_DRIVER] = driver is not None
        if driver is None:
            self._started_at = min(self._started_at, self._t)
            is_eager = is_missing or self._t - self._started_at < EAGER_AT_START_S
            period = EAGER_SEARCH_PERIOD_S if is_eager else SEARCH_PERIOD_S
        else:
            period = SEARCH_PERIOD_WITH_DRIVER_S
            age = min(self._t - self._last_t, LONGEST_GAP_S)
            orders[DRIVER_AGE : DRIVER + 4] = (age, *driver[0], *driver[1])
        regions = self._no_regions
        if self._t - self._searched_at >= period:
            self._searched_at = self._t
            regions = self._regions[: find_regions(new, old, self._workspace, self._regions)]
        return self._advance(new, old, regions)

    def _advance(
        self, new: Pixels, old: Pixels, regions: np.ndarray
    ) -> tuple[list[PupilFace], float]:
        """The faces, and the sign that all their glowing pupils agree on, or 0."""
        count = step.advance(
            self._tracks,
            new,
            old,
            self._orders,
            regions,
            self._rejections,
            *self._models,
            self._faces,
        )
        faces, signs = [], set()
        for x, y, right_x, right_y, seen, right_seen, odds, sign in self._faces[:count].tolist():
            faces.append(PupilFace(((x, y), (right_x, right_y)), (seen > 0, right_seen > 0), odds))
            if seen and right_seen:
                self._face_seen_at = self._t
            if sign:
                signs.add(sign)
        if count > 1:
            faces.sort(key=lambda face: -face.score)
        return faces, signs.pop() if len(signs) == 1 else 0.0


def light_of(sign: float) -> Light | None:
    return None if not sign else Light.BRIGHT if sign > 0 else Light.DARK


def check_same_size(bright: Pixels, dark: Pixels) -> None:
    if bright.shape != dark.shape:
        sizes = " and ".join(f"{pixels.shape[1]}x{pixels.shape[0]}" for pixels in (bright, dark))
        raise InputError(f"the bright and dark pictures differ in size: {sizes}")


def locate_pupils(
    bright: Pixels, dark: Pixels, settings: InfraredSettings = DEFAULT_SETTINGS
) -> list[PupilFace]:
    """The faces in one still pair, the likeliest first, at their places in the bright picture."""
    check_same_size(bright, dark)
    tracker = InfraredTracker(settings)
    tracker._orders[EFFORT] = STILL_EFFORT
    tracker.process(Frame(dark, 0.0, 0, Light.DARK))
    return tracker.process(Frame(bright, 1 / 30, 1, Light.BRIGHT)).faces


def difference_picture(bright: Pixels, dark: Pixels) -> Pixels:
    """The balanced difference, for display: 128 where the frames agree, pupils brighter."""
    check_same_size(bright, dark)
    picture = np.empty(bright.shape, np.uint8)
    balanced_difference(checked_pixels(bright), checked_pixels(dark), picture.ravel())
    return picture


def warm_up() -> None:
    """Load the kernels, or compile them the first time, so that no frame has to wait."""
    blank = np.zeros((MIN_SIDE, MIN_SIDE), np.uint8)
    InfraredTracker(DEFAULT_SETTINGS).process(Frame(blank, 0.0, 0, Light.INTERLACED))
