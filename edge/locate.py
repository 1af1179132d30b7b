"""Eyes in still pictures, reported as in a frame event."""

import cv2

from edge.events import EyeReport
from edge.fatigue.lids import Lids
from edge.frames import Pixels, checked_pixels
from edge.infrared import locate_pupils
from edge.nets.eye_state import EyeStateNetwork
from edge.nets.head_pose import Head, HeadPoseNetwork
from edge.settings import Settings
from edge.tracking.cabin import Cabin
from edge.tracking.search import THOROUGH, FaceSearch, overlap
from edge.tracking.track import Sensors, Track
from edge.visible import PupilLocator

LOOKS_AT_S = (0.0, 0.1, 0.2)
"""A still is followed as if it were a few frames of video."""


def locate(
    pixels: Pixels, dark: Pixels | None = None, settings: Settings | None = None
) -> list[tuple[EyeReport, ...]]:
    """Each face's eyes, the likeliest driver first. With `dark`, `pixels` is the bright picture.

    A still cannot teach this person's open gap, so openness is relative to a typical eye's.
    """
    cv2.setNumThreads(0)
    settings, pixels, pairs = settings or Settings(), checked_pixels(pixels), []
    models = settings.models
    if dark is not None:
        pairs = locate_pupils(pixels, dark := checked_pixels(dark), settings.infrared, models)
        pixels = dark
    ipd = PupilLocator(settings.visible, models)
    sensors = Sensors(HeadPoseNetwork(models), EyeStateNetwork(models), ipd)
    search, cabin = FaceSearch(sensors.head_pose, sensors.eye_state, models), Cabin(settings.seat)
    heads = [head for _, head in search.find(pixels, effort=THOROUGH)]
    for left, right in (pair.eyes for pair in pairs if pair.verified):
        if not any(overlap((left + right) / 2, right - left, head) for head in heads):
            heads.append(Head(left, right, right - left))
    cabin.frame_shape = pixels.shape
    heads.sort(key=lambda head: -cabin.score(head.bridge, abs(head.axis)))
    faces = []
    for track in (Track(head, 0.0) for head in heads):
        pair = next(filter(track.owns, pairs), None)
        for t in LOOKS_AT_S:
            track.predict(t)
            eyes = track.follow(pixels, sensors, pair, use_ipd=False)
        if eyes is not None:
            faces.append(Lids().read(eyes, 0.0, True))
    return faces
