"""The simulator with what only tests stage: posters, jackets, yawns, interlacing and video files.

Its Person, Script and SimulatedCab stand in for those of edge.sim.
"""

from dataclasses import dataclass, replace
from itertools import count

import cv2
import numpy as np

from edge import sim
from edge.errors import InputError
from edge.frames import Frame, Light
from edge.sim import raster, render, sheets
from edge.sim.body import PIVOT
from edge.sim.figure import Figure, draw, draw_upright
from edge.sim.lighting import Lighting

__all__ = ["Person", "Script", "SimulatedCab", "render", "write_video"]

LIPS = 1.1
"""How far below the eyes the lips meet."""


@dataclass(eq=False)
class Person(sim.Person):
    reflective_jacket: bool = False
    printed: bool = False
    """A face on a poster: flat and still, with no glint and no bright pupil."""

    def __post_init__(self):
        self.drawn_as = Poster if self.printed else StagedFigure
        if self.printed:
            self.timeline.hold(-1, np.inf, alive=0)

    def yawns(self, at, seconds=2.5, opening=0.65):
        self.timeline.hold(at, seconds, 0.8, mouth=opening)
        return self

    def leans_in(self, at, seconds):
        """In the picture for this spell only."""
        self.leaves(-1)
        self.timeline.hold(at, seconds, 0.8, away=0)
        return self


class Script(sim.Script):
    def tunnel(self, at, seconds):
        """Sudden night, within a spell of sunlight written before it."""
        self.timeline.hold(at, seconds, 0.2, daylight=0)
        return self

    def drops_frames(self, at=0, seconds=np.inf, share=1):
        """Lose this share of the frames, at random. Then `t` jumps and `index` does not."""
        self.timeline.hold(at, seconds, dropped=share)
        return self


class SimulatedCab(sim.SimulatedCab):
    """`lighting` may also be "interlaced". Then `bright_first` and the truth tell of row 0."""

    def __init__(self, script, size=(640, 400), fps=60, lighting="alternating", **options):
        self._interlaced, bright_first = lighting == "interlaced", options.pop("bright_first", True)
        lighting = "alternating" if self._interlaced else lighting
        super().__init__(script, size, fps, lighting, **options)
        self._turns = self._turns if bright_first else self._turns[::-1]

    def shots(self):
        luck, indices = np.random.default_rng(self._seed), count()
        for frame, truth in super().shots():
            if luck.random() >= self.script.timeline.value("dropped", frame.t):
                yield replace(frame, index=next(indices)), truth

    def _shoot(self, slot):
        if not self._interlaced:
            return super()._shoot(slot)
        # The bright field is taken on time, and the even rows half a frame before the odd ones.
        t, bright_first = slot / self.fps, self._turns[0] is Light.BRIGHT
        pixels, truth = self._render(t, Light.BRIGHT)
        dark, _ = self._render(t + (0.5 if bright_first else -0.5) / self.fps, Light.DARK)
        pixels[int(bright_first) :: 2] = dark[int(bright_first) :: 2]
        return Frame(pixels, t, slot, Light.INTERLACED), replace(truth, light=self._turns[0])


class StagedFigure(Figure):
    def __init__(self, person, t, size, light):
        super().__init__(person, t, size, light)
        self._mouth = person.timeline.value("mouth", t)

    def _draw_body(self, canvas):
        super()._draw_body(canvas)
        if self._person.reflective_jacket:
            posture, light = self.posture, self._light
            origin = posture.shoulders - PIVOT[:2] * posture.scale
            shine = 0.8 * light.rings + light.ambient + 2.5 * light.on_axis
            draw_upright(canvas, JACKET_BANDS, origin, posture.scale, shine)

    def _draw_face(self, canvas, face, light):
        points = face.points
        jaw = np.clip((points[..., 1:2] - LIPS) / 0.05 + 0.5, 0, 1)
        jaw *= np.clip(1.3 - abs(points[..., :1]), 0, 1)
        super()._draw_face(canvas, replace(face, points=points + jaw * (0, self._mouth, 0)), light)
        if self._mouth:
            points = OPEN_MOUTH.points * (1, self._mouth, 1) + (0, LIPS, 0)
            draw(canvas, OPEN_MOUTH, self.posture.project(points), self._light.total)


class Poster(Figure):
    def __init__(self, person, t, size, light):
        super().__init__(person, t, size, Lighting(0, 0, light.total, pupil_scale=1))

    def _draw_body(self, canvas):
        draw(canvas, PAPER, self.posture.project(PAPER.points), self._light.total)

    def _draw_face(self, canvas, face, light):
        flat = replace(face, points=face.points * (1, 1, 0))
        super()._draw_face(canvas, flat, self._light.total)

    def _eyes(self):
        eyes = super()._eyes()
        eyes[raster.GLINT] = 0
        return eyes

    def _draw_reflections(self, canvas):
        pass


def jacket_bands():
    art, torso = sheets.body_painting()
    bands = np.maximum(0.2 - abs(abs(art.x) - 1.5), 0.2 - abs(art.y - 4.4))
    weave = 0.6 + 0.14 * sheets.grain(art.x.shape, 0, 1.3, 1.3)
    art.paint(np.minimum(bands, torso), weave.clip(0.1))
    return art.sheet()


def open_mouth():
    """For an opening of one eye distance."""
    art = sheets.Painting(-0.5, -0.25, 0.75, 1.25)
    inside = art.oval(0, 0.5, 0.33, 0.52, 2.4)
    art.paint(inside, 0.05 + 0.15 * np.clip(3 * art.y - 1.8, 0, 1))
    art.paint(np.minimum(inside - 0.03, 0.13 - art.y), 0.6)
    return art.sheet(0.1)


def paper():
    art = sheets.Painting(-2, -2.25, 2.25, 2.75)
    art.paint(art.oval(0, 0.1, 1.7, 2.15, 40), 0.72)
    return art.sheet()


JACKET_BANDS, OPEN_MOUTH, PAPER = jacket_bands(), open_mouth(), paper()


def write_video(path, frames, fps):
    """Save grey frames without loss (FFV1; name the file .mkv or .avi), evenly spaced at `fps`."""
    video = cv2.VideoWriter()
    try:
        for frame in frames:
            height, width = frame.pixels.shape
            if width % 2 or height % 2:  # OpenCV would cut off the odd row or column.
                raise InputError(f"{path}: a video's width and height must be even")
            codec = cv2.VideoWriter.fourcc(*"FFV1")
            if not (video.isOpened() or video.open(str(path), codec, fps, (width, height), False)):
                raise InputError(f"{path}: cannot write a video there")
            video.write(frame.pixels)
    finally:
        video.release()
