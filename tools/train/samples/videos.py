"""Picks frames from labelled videos, and says what the lids are doing in each."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from edge.office.evaluate.folder import labelled_videos
from edge.office.evaluate.labels import Labels
from tools import mesh
from tools.data import VIDEO_SUFFIXES, load_mesh, read_video, training_videos

FRAMES_OF_A_KIND = 14
"""From each video, at most."""
EDGE_S, AROUND_S = 0.15, 0.45
"""A span's ends are not exact. A blink is a dip below the usual gap of the time around it."""
BLINK_GAP, BLINK_SHARE, STEADY_SHARE, LOW_SHARE = 0.036, 0.36, 0.85, 0.7
UNTAUGHT = ("yawn", "hidden")


def frame_labels(t: np.ndarray, gaps: np.ndarray, spans: Labels) -> np.ndarray:
    """Each frame is "shut", "down", "low" (open, but narrow), "steady", or "" if in doubt."""
    found = np.isfinite(gaps)
    around = np.array([np.median(gaps[found & (abs(t - now) < AROUND_S)]) for now in t[found]])
    share = np.full(len(t), np.nan)
    share[found] = gaps[found] / around
    labels = np.full(len(t), "", "U6")
    labels[share > STEADY_SHARE] = "steady"
    labels[(share > STEADY_SHARE) & (gaps < LOW_SHARE * np.nanpercentile(gaps, 70))] = "low"
    labels[(share < BLINK_SHARE) & (gaps < BLINK_GAP)] = "shut"
    for kind, start, end, sure, _ in sorted(spans, key=lambda span: span.kind != "down"):
        near, inside = ((t > start - edge) & (t < end + edge) for edge in (EDGE_S, -EDGE_S))
        if kind in UNTAUGHT or (kind == "shut" and not sure):
            labels[near] = ""
        elif kind == "shut":
            labels[near], labels[inside & found] = "", "shut"
        elif kind == "blink":
            labels[near & (labels != "shut")] = ""
        elif kind == "down" and sure:
            labels[inside & (share > STEADY_SHARE)] = "down"
    return labels


def labelled_frames(folder: Path) -> Iterator[tuple[np.ndarray, np.ndarray, str]]:
    """Pixels, mesh and label. Outside its spans, the person in a video is awake."""
    spans, random = labelled_videos(folder), np.random.default_rng(0)
    for name in (name for name in spans if not name.lower().endswith(VIDEO_SUFFIXES)):
        print(f"{folder / name} is left out: training reads only {' '.join(VIDEO_SUFFIXES)}")
    for path in training_videos(folder):
        meshes = load_mesh(path)
        gaps = mesh.lid_gaps(meshes["points"]).mean(axis=1)
        if np.isnan(gaps).all():
            continue
        labels = frame_labels(meshes["t"], gaps, spans[path.relative_to(folder).as_posix()])
        chosen = {
            index
            for kind in sorted(set(labels) - {""})
            for index in random.permutation(np.flatnonzero(labels == kind))[:FRAMES_OF_A_KIND]
        }
        for index, (_, pixels) in enumerate(read_video(path)):
            if index in chosen:
                yield pixels, meshes["points"][index], str(labels[index])
