"""What the IPD, the particle filter and the eyelid reader each add, with the shipped models."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path

import numpy as np

from edge.capture.video import VideoFile
from edge.face.finder import FaceFinder
from edge.face.reader import EyelidReader
from edge.frames import EyePoints, Frame, Pixels
from edge.settings.visible import VisibleSettings
from edge.visible import EyeTracker, detect_eyes
from tools.data import data_folder, labelled_eyes, read_grey
from tools.measure.ipd_faces import VIDEOS, videos_in
from tools.measure.ipd_report import (
    eye_errors,
    hit_rates,
    plot_hit_rates,
    print_table,
    video_errors,
)

NOWHERE = ((np.nan, np.nan), (np.nan, np.nan))
FRAMES_PER_SEARCH = 5
MOST_FRAMES = 1500
ASTRAY = 0.3
"""In eye distances from the face finder's eyes. A follower this far out is started again."""

Step = Callable[[Frame, EyePoints], EyePoints]
"""From a frame and the eyes in the frame before it, to the eyes in this one."""
Follower = Callable[[EyePoints], Step]


def find(pixels: Pixels) -> EyePoints | None:
    faces = FaceFinder().find(pixels)
    return faces[0].eyes if faces else None


def read(pixels: Pixels, eyes: EyePoints) -> EyePoints:
    left, right = EyelidReader().read(pixels, eyes)
    return (left.x, left.y), (right.x, right.y)


def filtered(first: EyePoints, then_read: bool) -> Step:
    tracker = EyeTracker(VisibleSettings())
    tracker.start(first)

    def step(frame: Frame, _: EyePoints) -> EyePoints:
        eyes = tracker.follow(frame.pixels, frame.t)
        if then_read:
            eyes = read(frame.pixels, eyes)
            tracker.correct(eyes)
        return eyes

    return step


STILL_PARTS: dict[str, Callable[[Pixels, EyePoints], EyePoints]] = {
    "finder": lambda _, eyes: eyes,
    "finder, IPD": detect_eyes,
    "finder, reader": read,
    "finder, IPD, reader": lambda pixels, eyes: read(pixels, detect_eyes(pixels, eyes)),
}
VIDEO_PARTS: dict[str, Follower] = {
    "IPD": lambda _: lambda frame, eyes: detect_eyes(frame.pixels, eyes),
    "IPD, filter": lambda first: filtered(first, then_read=False),
    "reader": lambda _: lambda frame, eyes: read(frame.pixels, eyes),
    "IPD, filter, reader": lambda first: filtered(first, then_read=True),
}


def measure_stills() -> dict[str, np.ndarray]:
    labels = labelled_eyes("bioid")
    found: dict[str, list[EyePoints]] = {name: [] for name in STILL_PARTS}
    for file in labels:
        pixels = read_grey(data_folder() / "bioid" / file)
        rough = find(pixels)
        for name, part in STILL_PARTS.items():
            found[name].append(part(pixels, rough) if rough else NOWHERE)
    truth = np.array(list(labels.values()))
    return {name: eye_errors(np.array(eyes), truth) for name, eyes in found.items()}


def measure_video(video: Path) -> dict[str, np.ndarray]:
    """Each follower works from its own last answer, and the face finder only rescues it."""
    steps: dict[str, Step] = {}
    found: dict[str, list[EyePoints]] = {name: [NOWHERE] for name in VIDEO_PARTS}
    for frame in islice(VideoFile(video), MOST_FRAMES):
        rough = find(frame.pixels) if frame.index % FRAMES_PER_SEARCH == 0 else None
        for name, follower in VIDEO_PARTS.items():
            eyes = found[name][-1]
            if rough and eye_errors(np.array([eyes]), np.array([rough])).max() > ASTRAY:
                eyes, steps[name] = rough, follower(rough)
            found[name].append(steps[name](frame, eyes) if name in steps else NOWHERE)
    return {name: video_errors(video, np.array(eyes[1:])) for name, eyes in found.items()}


def main() -> None:
    stills = measure_stills()
    print_table(["Stills", "BioID"], ([name, hit_rates(each)] for name, each in stills.items()))
    groups = {}
    for group in VIDEOS:
        videos = [measure_video(video) for video in videos_in(group)]
        groups[group] = {name: np.concatenate([v[name] for v in videos]) for name in VIDEO_PARTS}
    rows = ([name, *(hit_rates(each[name]) for each in groups.values())] for name in VIDEO_PARTS)
    print_table(["Video", *groups], rows)
    panels = {"BioID": stills, "ZJU": groups["ZJU"], "Clips": groups["Clips"]}
    plot_hit_rates(
        "ipd_parts",
        {title: {n: e.max(axis=1) for n, e in parts.items()} for title, parts in panels.items()},
    )


if __name__ == "__main__":
    main()
