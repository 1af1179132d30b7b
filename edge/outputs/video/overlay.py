"""The monitor's verdict on one frame, drawn on its picture."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import ceil, dist
from statistics import fmean

import cv2
import numpy as np

from edge.alert_kinds import ALERT_KINDS, CLOSURE_KINDS
from edge.events import Alert, AlertKind, EyeReport, FrameEvent
from edge.frames import Pixels
from edge.observations import EyeState, HeadPose, Mode
from edge.outputs.readable import cause_in_words
from edge.outputs.taps import joint_state

Colour = tuple[int, int, int]
GREEN, RED, AMBER = (130, 225, 80), (70, 60, 240), (40, 185, 255)
WHITE, GREY, INK = (245, 245, 245), (175, 170, 165), (30, 24, 20)
BLUE = (255, 200, 90)
EYE_COLOURS = {EyeState.OPEN: GREEN, EyeState.CLOSED: RED, EyeState.UNKNOWN: AMBER}
FONT = cv2.FONT_HERSHEY_SIMPLEX
FRACTION_BITS = 4
GAZE_REACH = 1.5
"""In eye distances, for a look at right angles."""
LEGIBLE_WIDTH = 480
TRACE_SECONDS = 6.0


@dataclass(frozen=True, slots=True)
class Scene:
    """One frame, and what the monitor made of it."""

    pixels: Pixels
    event: FrameEvent
    alerts: Mapping[AlertKind, Alert]
    trace: Sequence[tuple[float, float | None]]
    """The last few seconds' (t, openness)."""
    caption: str
    head: HeadPose | None
    mouth: str
    """In words, if it is wide open or a yawn has just ended."""


def mean_openness(eyes: Iterable[EyeReport]) -> float | None:
    known = [eye.openness for eye in eyes if eye.openness is not None]
    return fmean(known) if known else None


def gravest_first(alerts: Collection[AlertKind]) -> list[AlertKind]:
    """Of the closure alarms, which pile up, only the gravest is kept."""
    alarms = [kind for kind in CLOSURE_KINDS if kind in alerts]
    return [
        *alarms[:1],
        *(kind for kind in ALERT_KINDS if kind in alerts and kind not in CLOSURE_KINDS),
    ]


def draw_lines(picture: np.ndarray, lines: Iterable, colour: Colour, width: float) -> None:
    fixed = [np.rint(np.asarray(line) * 2**FRACTION_BITS).astype(np.int32) for line in lines]
    cv2.polylines(picture, fixed, False, colour, max(round(width), 1), cv2.LINE_AA, FRACTION_BITS)


def draw_eyes(
    picture: np.ndarray,
    eyes: Sequence[EyeReport],
    zoom: float = 1,
    gaze: tuple[float, float] | None = None,
) -> None:
    """Bracket one face's eyes on a BGR picture that is `zoom` times the size of their frame.

    Open is green with ticks toward the centre, closed is red with a bar beneath, unknown is amber.
    A blue line from between the eyes shows where they look.
    """
    placed = [
        ((np.array([eye.x, eye.y]) + 0.5) * zoom - 0.5, eye.state)
        for eye in eyes
        if eye.x is not None and eye.y is not None
    ]
    across = placed[1][0] - placed[0][0] if len(placed) == 2 else np.array([len(picture) / 5, 0])
    axes = np.array([across, [-across[1], across[0]]])
    width = max(dist(across, (0, 0)) / 42, 1)
    if gaze and len(placed) == 2:
        middle = placed[0][0] + across / 2
        tip = middle + GAZE_REACH * (np.sin(np.radians(gaze)) * (1, -1)) @ axes
        for colour, edge in ((INK, 2), (BLUE, 0)):
            draw_lines(picture, [[middle, tip]], colour, width + edge)
            draw_lines(picture, [[tip, tip]], colour, 4 * width + edge)
    for centre, state in placed:
        corners = [
            [(0.2 * x, 0.22 * y), (0.32 * x, 0.22 * y), (0.32 * x, 0.1 * y)]
            for x in (-1, 1)
            for y in (-1, 1)
        ]
        marks: dict[EyeState, list[list[tuple[float, float]]]] = {
            EyeState.OPEN: [[(0, 0.16 * y), (0, 0.24 * y)] for y in (-1, 1)],
            EyeState.CLOSED: [[(-0.32, 0.22), (0.32, 0.22)]],
            EyeState.UNKNOWN: [],
        }
        lines = [centre + np.array(line) @ axes for line in (*corners, *marks[state])]
        draw_lines(picture, lines, INK, width + 2)  # So that the colour shows on bright skin.
        draw_lines(picture, lines, EYE_COLOURS[state], width)


def draw_faces(pixels: Pixels, faces: Iterable[Sequence[EyeReport]]) -> np.ndarray:
    """A BGR copy of a still, the same size, with each face's eyes marked."""
    picture = cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)
    for eyes in faces:
        draw_eyes(picture, eyes)
    return picture


def draw_text(
    picture: np.ndarray,
    text: str,
    x: float,
    y: float,
    size: float,
    colour: Colour,
    anchor: float = 0,
) -> None:
    """Capitals are `size` high and centred on y; `anchor` of the text's width lies left of x."""
    scale, weight = size / 22, max(round(size / 9), 1)
    (width, _), _ = cv2.getTextSize(text, FONT, scale, weight)
    if width > (room := 0.96 * picture.shape[1]):
        scale, width = scale * room / width, round(room)
    corner = round(x - anchor * width), round(y + size / 2)
    cv2.putText(picture, text, corner, FONT, scale, colour, weight, cv2.LINE_AA)


def tint(picture: np.ndarray, top: float, bottom: float, colour: Colour, strength: float) -> None:
    band = picture[round(top) : round(bottom)]
    mix = np.column_stack([np.eye(3) * (1 - strength), np.array(colour) * strength])
    if band.size:
        band[:] = cv2.transform(band, mix)


def draw_trace(picture: np.ndarray, scene: Scene, box: tuple[float, ...], width: float) -> None:
    """Openness against time, with amber along the floor where the eyes could not be seen."""
    left, top, right, bottom = box
    draw_lines(picture, [[(left, bottom), (right, bottom)]], (90, 85, 80), 1)
    for unseen, run in groupby(scene.trace, key=lambda sample: sample[1] is None):
        t, openness = np.array([(t, openness or 0) for t, openness in run]).T
        x = right - (scene.event.t - t) / TRACE_SECONDS * (right - left)
        y = bottom - openness.clip(0, 1.1) / 1.1 * (bottom - top)
        draw_lines(picture, [np.column_stack([x, y])], AMBER if unseen else WHITE, width)


def annotate(scene: Scene) -> np.ndarray:
    """A BGR picture of the scene. A frame too small for the text is enlarged."""
    zoom = ceil(LEGIBLE_WIDTH / max(scene.pixels.shape))
    grey = cv2.resize(scene.pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
    height, width = grey.shape
    unit = min(width / 640, height / 320)
    event = scene.event
    draw_eyes(picture, event.eyes, zoom, event.gaze)

    floor = height - 40 * unit
    middle, size = floor + 20 * unit, 13 * unit
    state = joint_state(event.eyes)
    words = f"eyes {state}" if event.eyes else "no face"
    tint(picture, floor, height, INK, 0.8)
    draw_text(picture, words, 14 * unit, middle, size, EYE_COLOURS[state])
    mode = "" if event.mode is Mode.NONE else event.mode
    draw_text(picture, f"{mode}  {event.t:.1f} s", width - 14 * unit, middle, size, GREY, 1)
    box = (175 * unit, floor + 7 * unit, width - 190 * unit, height - 7 * unit)
    draw_trace(picture, scene, box, 1.3 * unit)
    head, gaze = scene.head, event.gaze
    if head or gaze or scene.mouth:
        tint(picture, floor - 22 * unit, floor, INK, 0.8)
        floor -= 22 * unit
    for text, x, colour in (
        (head and f"head {_direction(head.yaw, head.pitch)}", 14, GREY),
        (gaze and f"gaze {_direction(*gaze)}", 270, BLUE),
        (scene.mouth, 526, AMBER),
    ):
        if text:
            draw_text(picture, text, x * width / 640, floor + 13 * unit, 11 * unit, colour)
    if scene.caption:
        tint(picture, floor - 30 * unit, floor, INK, 0.55)
        draw_text(picture, scene.caption, 14 * unit, floor - 15 * unit, size, WHITE)
    for row, kind in enumerate(gravest_first(scene.alerts)):
        ground, ink = (RED, WHITE) if kind in CLOSURE_KINDS else (AMBER, INK)
        top, cause = 36 * row * unit, cause_in_words(scene.alerts[kind])
        tint(picture, top, top + 36 * unit, ground, 0.9)
        name = kind.replace("_", " ").upper() + " (muted)" * scene.alerts[kind].muted
        text = f"{name}: {cause[:60]}" if cause else name
        draw_text(picture, text, width / 2, top + 18 * unit, 16 * unit, ink, 0.5)
    return picture


def _direction(yaw: float, pitch: float) -> str:
    """In degrees, with left and right as the picture shows them."""
    across, along = "left" if yaw < 0 else "right", "down" if pitch < 0 else "up"
    return f"{abs(yaw):.0f} {across}, {abs(pitch):.0f} {along}"
