"""Eyes in a single picture or a single bright and dark pair, with no history to lean on."""

import numpy as np

from edge.face.checker import Face, check_faces, face_between
from edge.face.finder import FaceFinder, confirm
from edge.face.lids import SEEN_UNDER, judge_eye
from edge.face.reader import EyelidReader, Reading
from edge.face.seat import Seat
from edge.face.track import ASTRAY, PUPIL_AGREES, size_from_eyes
from edge.frames import Pixels
from edge.infrared import locate_pupils
from edge.observations import Eye, EyeState
from edge.settings import Settings
from edge.visible import detect_eyes

NUDGES = (0, 0.03 + 0.01j, -0.01 + 0.03j, -0.03 - 0.01j, 0.01 - 0.03j)
"""In eye distances. Readings from slightly different patches average their errors out."""


def locate_in_picture(pixels: Pixels, settings: Settings) -> list[tuple[Eye, Eye]]:
    """Each face's eyes, the likeliest driver first."""
    return _read_all(pixels, FaceFinder().find(pixels), settings)


def locate_in_pair(bright: Pixels, dark: Pixels, settings: Settings) -> list[tuple[Eye, Eye]]:
    """As for one picture, but bright pupils find faces too, and place the eyes more exactly."""
    pairs = [
        face_between(complex(*pair.eyes[0]), complex(*pair.eyes[1]))
        for pair in locate_pupils(bright, dark, settings.infrared)
    ]
    faces = FaceFinder().find(dark)
    faces += confirm(dark, [pair for pair in pairs if not any(map(pair.overlaps, faces))])
    located = _read_all(dark, faces, settings)
    for eyes in located:
        for pair in pairs:
            for eye, pupil in zip(eyes, (pair.left, pair.right), strict=True):
                centre = complex(eye.x or 0, eye.y or 0)
                if eye.state is EyeState.OPEN and abs(pupil - centre) < PUPIL_AGREES * pair.size:
                    eye.x, eye.y = pupil.real, pupil.imag
    return located


def _read_all(pixels: Pixels, faces: list[Face], settings: Settings) -> list[tuple[Eye, Eye]]:
    seat = Seat(settings.seat, pixels.shape)
    return [_read_face(pixels, face) for face in sorted(faces, key=seat.prominence, reverse=True)]


def _read_face(pixels: Pixels, face: Face) -> tuple[Eye, Eye]:
    rough = (face.left, face.right)
    detected = [complex(*eye) for eye in detect_eyes(pixels, face.eyes)]
    centres = [
        found if abs(found - guess) < ASTRAY * face.size / 2 else guess
        for found, guess in zip(detected, rough, strict=True)
    ]
    for _ in range(2):
        readings = [_mean_reading(pixels, centre, face.axis) for centre in centres]
        centres = [
            complex(reading.x, reading.y) if reading.hidden < SEEN_UNDER else guess
            for reading, guess in zip(readings, rough, strict=True)
        ]
        face = Face(
            centres[0], centres[1], size_from_eyes(centres[0], centres[1], face.yaw), *face[3:]
        )
    covered = check_faces(pixels, [face])[0].covered
    left, right = (
        judge_eye(reading._replace(x=centre.real, y=centre.imag), hidden)
        for reading, centre, hidden in zip(readings, centres, covered, strict=True)
    )
    return left, right


def _mean_reading(pixels: Pixels, centre: complex, axis: complex) -> Reading:
    readings = EyelidReader().read_at(pixels, tuple(centre + n * axis for n in NUDGES), axis)
    return Reading(*np.mean(readings, axis=0).tolist())
