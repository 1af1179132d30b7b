"""Eyes in a single picture or a single bright and dark pair, with no history to lean on."""

import numpy as np

from edge.face.checker import Face, check_faces, face_at
from edge.face.finder import FaceFinder
from edge.face.lids import SEEN_UNDER, judge_eyes
from edge.face.reader import EyelidReader, Reading
from edge.face.seat import Seat
from edge.face.track import ASTRAY, place, size_from_eyes
from edge.frames import Pixels
from edge.infrared import locate_pupils
from edge.observations import Eye
from edge.settings import Settings
from edge.visible import detect_eyes

NUDGES = (0.02, -0.01 + 0.017j, -0.01 - 0.017j)
"""In eye distances. Readings of nudged and mirrored patches average their errors out."""


def locate_in_picture(pixels: Pixels, settings: Settings) -> list[tuple[Eye, Eye]]:
    """Each face's eyes, the likeliest driver first."""
    return _read_all(pixels, [], settings)


def locate_in_pair(bright: Pixels, dark: Pixels, settings: Settings) -> list[tuple[Eye, Eye]]:
    """As for one picture, but bright pupils find faces too, and place the eyes more exactly."""
    pupils = locate_pupils(bright, dark, settings.infrared)
    return _read_all(dark, [face_at(pair.eyes) for pair in pupils], settings)


def _read_all(pixels: Pixels, pupils: list[Face], settings: Settings) -> list[tuple[Eye, Eye]]:
    faces = FaceFinder().find(pixels, leads=pupils)
    faces.sort(key=Seat(settings.seat, pixels.shape).prominence, reverse=True)
    mirror = np.ascontiguousarray(pixels[:, ::-1])
    return [
        _read_face(pixels, mirror, face, next(filter(face.overlaps, pupils), None))
        for face in faces
    ]


def _read_face(pixels: Pixels, mirror: Pixels, face: Face, pupils: Face | None) -> tuple[Eye, Eye]:
    rough, detected = face[:2], face_at(detect_eyes(pixels, face.eyes))[:2]
    centres = [
        found if abs(found - guess) < ASTRAY * face.size / 2 else guess
        for found, guess in zip(detected, rough, strict=True)
    ]
    for _ in range(2):
        readings = [_mean_reading(pixels, mirror, centre, face.axis) for centre in centres]
        left, right = centres = [
            complex(reading.x, reading.y) if reading.hidden < SEEN_UNDER else guess
            for reading, guess in zip(readings, rough, strict=True)
        ]
        face = Face(left, right, size_from_eyes(left, right, face.yaw), *face[3:])
    first, second = judge_eyes(readings, check_faces(pixels, [face])[0].covered)
    place(first, face.left, pupils.left if pupils else None, face.size)
    place(second, face.right, pupils.right if pupils else None, face.size)
    return first, second


def _mean_reading(pixels: Pixels, mirror: Pixels, centre: complex, axis: complex) -> Reading:
    reader, last = EyelidReader(), pixels.shape[1] - 1
    centres = tuple(centre + nudge * axis for nudge in NUDGES)
    mirrored = tuple(last - point.conjugate() for point in centres)
    readings = reader.read_at(pixels, centres, axis)
    readings += [
        r._replace(x=last - r.x) for r in reader.read_at(mirror, mirrored, axis.conjugate())
    ]
    return Reading(*np.mean(readings, axis=0).tolist())
