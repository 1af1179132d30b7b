"""The IPD paper's experiment on video: both particle filters, behind the IPD and behind LDA.

No network takes part. Viola-Jones starts each tracker, and starts it again when an eye has left
the search region of the latest box.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import get_args
from unittest.mock import patch

import numpy as np

from edge.capture.video import VideoFile
from edge.frames import Frame
from edge.settings.visible import ParticleFilter, VisibleSettings
from edge.visible import EyeTracker, tracker
from tools.measure.ipd_faces import FRAMES_PER_BOX, VIDEOS, load_boxes, usual_eyes, videos_in
from tools.measure.ipd_paper import REACH
from tools.measure.ipd_report import hit_rates, plot_hit_rates, print_table, video_errors
from tools.measure.ipd_rivals import lda
from tools.train.ipd import STAGES, training_examples, training_region
from tools.train.ipd_fit import blocks_at, fit_cascade

Swap = Callable[[], AbstractContextManager]


def train_lda() -> Swap:
    """An LDA cascade from the IPD's own examples, and a way to put it in the tracker's place."""
    examples, disc = training_examples(), training_region()
    detectors, thresholds = fit_cascade(examples, disc, STAGES, lda)
    stages = list(zip(map(lda, detectors), thresholds, strict=True))
    # Over a typical block's length, LDA's scores are on the cosine's scale.
    centre = np.array([disc.size // 2])
    length = np.median([np.linalg.norm(blocks_at(e.window, len(disc), centre)) for e in examples])

    def score_region(window: np.ndarray, region: np.ndarray, _: object) -> np.ndarray:
        total = np.zeros(region.shape, np.float32)
        for score, threshold in stages:
            scores = score(window / np.float32(127), region)
            total += scores
            region = region & (scores >= threshold)
        return total * region / np.float32(STAGES * length)

    return partial(
        patch.multiple,
        tracker,
        follow_eyes=tracker.follow_eyes.py_func,
        find_cloud=tracker.find_cloud.py_func,
        score_region=score_region,
    )


class Run:
    """One tracker on one video."""

    def __init__(self, particle_filter: ParticleFilter, swap: Swap) -> None:
        self._tracker = EyeTracker(VisibleSettings(particle_filter=particle_filter))
        self._swap = swap
        self._started = False
        self.restarts = 0
        self.found: list[np.ndarray] = []

    def step(self, frame: Frame, box: np.ndarray | None) -> None:
        if box is not None and (not self._started or self._astray(box)):
            self.restarts += self._started
            self._tracker.start(usual_eyes(box))
            self._started = True
        with self._swap():
            eyes = self._tracker.follow(frame.pixels, frame.t) if self._started else np.nan
        self.found.append(np.broadcast_to(eyes, (2, 2)))

    def _astray(self, box: np.ndarray) -> bool:
        return np.linalg.norm(self.found[-1] - usual_eyes(box), axis=1).max() > REACH * box[2]


def track(video: Path, detectors: dict[str, Swap]) -> dict[str, Run]:
    boxes = load_boxes(video.name)
    runs = {
        f"{name}, {particle_filter}": Run(particle_filter, swap)
        for name, swap in detectors.items()
        for particle_filter in get_args(ParticleFilter)
    }
    for frame in VideoFile(video):
        box = boxes[frame.index // FRAMES_PER_BOX]
        fresh = frame.index % FRAMES_PER_BOX == 0 and not np.isnan(box[0])
        for run in runs.values():
            run.step(frame, box if fresh else None)
    return runs


def main() -> None:
    detectors: dict[str, Swap] = {"IPD": nullcontext, "LDA": train_lda()}
    panels = {}
    for title in VIDEOS:
        videos = videos_in(title)
        tracked = {video: track(video, detectors) for video in videos}
        rows, panels[title] = [], {}
        for name in tracked[videos[0]]:
            runs = {video: each[name] for video, each in tracked.items()}
            errors = np.concatenate([video_errors(v, np.array(r.found)) for v, r in runs.items()])
            # Until Viola-Jones has found the face there is no position to have an error.
            percent = 100 * errors.mean(axis=1)[np.isfinite(errors[:, 0])]
            restarts = sum(run.restarts for run in runs.values())
            spread = f"{percent.mean():.1f} ± {percent.std():.1f}"
            rows.append([name, spread, hit_rates(errors), str(restarts)])
            panels[title][name] = errors.max(axis=1)
        print_table([title, "Mean error, %", "Hit rates", "Restarts"], rows)
    plot_hit_rates("ipd_filters", panels)


if __name__ == "__main__":
    main()
