"""One picture of the cab, with the truth about it."""

from functools import lru_cache

import cv2
import numpy as np

from edge.frames import Light, Pixels
from edge.sim import raster, sheets
from edge.sim.body import DEFAULT_EYE_DISTANCE, scatter, wave
from edge.sim.figure import Figure, draw_upright
from edge.sim.lighting import Lighting, lighting_at
from edge.sim.script import Script
from edge.sim.truth import Truth

DEFAULT_SIZE = (640, 400)
BLACK_LEVEL = 6.0
NOISE_STARTS = 1 << 18


@lru_cache(maxsize=4)
def noise_bank(pixels: int) -> np.ndarray:
    """Fresh noise would cost more than the picture, so each frame takes a stretch of this."""
    return np.random.default_rng(0).standard_normal(pixels + NOISE_STARTS, np.float32)


def develop(canvas: np.ndarray, sigma: float, random: np.random.Generator) -> Pixels:
    """What a sensor makes of this light."""
    pixels = np.empty(canvas.shape, np.uint8)
    noise = noise_bank(canvas.size)[random.integers(NOISE_STARTS) :]
    raster.expose(canvas.ravel(), noise, float(sigma), pixels.ravel())
    return pixels


def draw_glass_of_water(
    canvas: np.ndarray, t: float, count: int, scale: float, light: Lighting
) -> tuple[complex, ...]:
    height, width = canvas.shape
    x, y = width * (0.5 + 0.42 * wave(t, 0.13, 0.2)), height * (0.68 + 0.16 * wave(t, 0.29, 0.6))
    draw_upright(canvas, sheets.tumbler(), np.array([x, y]), scale, light.total)
    spots = [
        (
            x + scale * (0.9 * scatter(n + 1) - 0.45 + 0.05 * wave(t, 1.3, scatter(n))),
            y + scale * (1.4 * scatter(n + 11) - 0.7 + 0.05 * wave(t, 1.7, scatter(n + 4))),
            scale * (0.025 + 0.03 * scatter(n + 23)),
            (0.55 + 0.3 * wave(t, 0.9, scatter(n + 9))) * (light.on_axis + 0.12 * light.off_axis),
        )
        for n in range(count)
    ]
    raster.draw_spots(canvas, np.array(spots))
    return tuple(complex(*spot[:2]) for spot in spots)


def draw_sparkle(canvas: np.ndarray, t: float, count: int, scale: float, light: Lighting) -> None:
    height, width = canvas.shape
    x, y, size, phase, pace = np.random.default_rng(1).random((count, 5)).T
    twinkle = np.clip(0.4 + 0.5 * np.sin(6.28 * (phase + (0.5 + 2 * pace) * t)), 0, None)
    spots = [x * width, (y + 0.03 * pace * t) % 1 * height, scale * (0.015 + 0.03 * size)]
    raster.draw_spots(canvas, np.column_stack([*spots, twinkle * light.on_axis]))


def render(
    script: Script,
    t: float,
    light: Light = Light.STEADY,
    size: tuple[int, int] = DEFAULT_SIZE,
    seed: int = 0,
    rings_on: bool = True,
) -> tuple[Pixels, Truth]:
    """The cab at `t` in a frame of (width, height).

    BRIGHT is the on-axis ring, DARK and STEADY the off-axis one, and MIXED both.
    """
    value = script.timeline.value
    lighting = lighting_at(script, t, light, rings_on)
    by_ring, by_day = sheets.cab_interior(size)
    canvas = cv2.addWeighted(by_ring, lighting.rings, by_day, lighting.ambient, BLACK_LEVEL)
    figures = [(person.drawn_as or Figure)(person, t, size, lighting) for person in script.people]
    farthest_first = sorted(figures, key=lambda figure: figure.posture.scale)
    for figure in farthest_first:
        figure.draw(canvas)

    scale = figures[0].posture.scale if figures else DEFAULT_EYE_DISTANCE * min(size)
    reflections: tuple[complex, ...] = ()
    if count := round(value("reflections", t)):
        reflections = draw_glass_of_water(canvas, t, count, scale, lighting)
    if count := round(value("sparkle", t)):
        draw_sparkle(canvas, t, count, scale, lighting)
    if lens_covered := value("lens_covered", t):
        canvas += lens_covered * (BLACK_LEVEL - canvas)

    people = tuple(
        figure.truth(farthest_first[farthest_first.index(figure) + 1 :], lens_covered > 0.8)
        for figure in figures
    )
    random = np.random.default_rng([seed, abs(round(t * 1e6)), light is Light.BRIGHT])
    return develop(canvas, script.noise, random), Truth(t, light, people, reflections)
