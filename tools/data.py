"""The real data sets: where they are, their labels, and who is left out of training."""

import csv
import os
import sys
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import cv2
import numpy as np

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
FACE_SETS = ("cew", "london", "cmu", "yale", "fairface", "lfw", "gaze", "cars")
VIDEO_SETS = ("trucks", "awake")
OPEN_SETS = ("london", "fairface", "cmu", "hands", "backgrounds", "cars")
"""Those whose licences allow a product to be sold."""
VIDEO_SUFFIXES = (".mp4", ".avi", ".mkv", ".mov", ".webm", ".m4v", ".mpg", ".mts", ".ts", ".wmv")
MRL_HELD_OUT = (3, 10, 14, 18, 25, 34)
YALE_HELD_OUT = (13, 17, 21, 25)
CMU_HELD_OUT = ("an2i", "glickman", "megak", "sz24")
MRL_EYE_DISTANCE = 62.0
"""About how many pixels apart the eyes would be, at the scale of MRL's crops."""


def data_folder() -> Path:
    folder = os.environ.get("LIDWATCH_DATA")
    if not folder or not Path(folder).is_dir():
        sys.exit("Set LIDWATCH_DATA to the folder that holds the data sets (see docs/models.md).")
    return Path(folder)


def read_grey(path: Path) -> np.ndarray:
    pixels = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    if pixels is None:
        sys.exit(f"{path} is not a picture")
    return pixels


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def read_video(path: Path, most_fps: float = 16) -> Iterator[tuple[float, np.ndarray]]:
    """Grey pictures after their times, counted from the first."""
    video = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    first, due = None, 0.0
    while video.grab():
        t = video.get(cv2.CAP_PROP_POS_MSEC) / 1000
        first = t if first is None else first
        if t - first >= due:
            due = t - first + 1 / most_fps
            yield t - first, cv2.cvtColor(video.retrieve()[1], cv2.COLOR_BGR2GRAY)
    if first is None:
        sys.exit(f"{path} is not a video")


def training_videos(folder: Path) -> list[Path]:
    """All but those that the folder's clips.csv, if it has one, puts in the `sealed` fold."""
    clips = read_rows(folder / "clips.csv") if (folder / "clips.csv").exists() else []
    sealed = {clip["file"] for clip in clips if clip.get("fold") == "sealed"}
    names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*"))
    videos = (name for name in names if name.lower().endswith(VIDEO_SUFFIXES))
    return [folder / name for name in videos if name not in sealed and "/." not in f"/{name}"]


@cache
def looks() -> dict[str, dict[str, str]]:
    """The gaze set's own table, by file name."""
    return {row["file"]: row for row in read_rows(data_folder() / "gaze" / "faces.csv")}


def labelled_eyes(data_set: str) -> dict[str, np.ndarray]:
    """The set's own labels: file name to [[left x, y], [right x, y]]."""
    return {
        row["file"]: np.array(
            [[row["left_x"], row["left_y"]], [row["right_x"], row["right_y"]]], float
        )
        for row in read_rows(data_folder() / data_set / "eyes.csv")
    }


def load_mrl(held_out: bool) -> dict[str, np.ndarray]:
    with np.load(data_folder() / "mrl" / "eyes.npz") as mrl:
        chosen = np.isin(mrl["subject"], MRL_HELD_OUT) == held_out
        return {key: mrl[key][chosen] for key in ("image", "open", "pupil", "glasses")}


def is_held_out(data_set: str, name: str) -> bool:
    """Whether no shipped model may train on this file. People are left out whole."""
    stem = Path(name).stem
    if data_set == "lfw":
        return int(stem[1:].split("_")[0]) % 10 == 0
    if data_set == "london":
        return int(stem.split("_")[1]) % 3 == 0
    if data_set == "cew":
        return int(stem[1:].split("_")[0]) % 4 == 0
    if data_set in ("fairface", "hands"):
        return int(stem.split("_")[-1]) % 5 == 0
    if data_set == "yale":
        return int(stem[5:7]) in YALE_HELD_OUT
    if data_set == "cmu":
        return stem.split("_")[0] in CMU_HELD_OUT
    if data_set == "backgrounds":
        return sum(stem.encode()) % 4 == 0
    if data_set == "gaze":
        return looks()[name]["fold"] != "fit"
    return data_set != "cars"


def mesh_path(name: str | Path) -> Path:
    """For a data set's name, or a video's path."""
    if isinstance(name, Path):
        name = f"{name.name}-{zlib.crc32(name.read_bytes()):08x}"
    return BUILD / "mesh" / f"{name}.npz"


def load_mesh(name: str | Path) -> dict[str, np.ndarray]:
    """What `tools.label` stored for a set or a video.

    `points` is (n, 478, 3) in pixels, NaN where MediaPipe saw no face. A set has `files`,
    a video `t`.
    """
    if not mesh_path(name).exists():
        sys.exit(f"No labels for {name}: run `python -m tools.label` on it first.")
    with np.load(mesh_path(name)) as stored:
        return dict(stored)


def worse_eye_error(found: np.ndarray, truth: np.ndarray) -> float:
    """The eye-position score: the worse eye's error over the distance between the eyes."""
    return float(np.linalg.norm(found - truth, axis=1).max() / np.linalg.norm(truth[1] - truth[0]))
