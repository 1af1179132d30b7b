"""Label the data sets, and any folders of videos that are named, with MediaPipe Face Mesh.

It runs in MediaPipe's own environment, and skips whatever has been labelled before.
"""

import os
import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from mediapipe.python.solutions.face_mesh import FaceMesh

from tools import data
from tools.data import data_folder, mesh_path, read_grey

MARGIN = 0.25
"""MediaPipe misses a face that fills its picture, so each gets this share of grey all round."""


def central_face(mesh: Any, grey: np.ndarray) -> np.ndarray:
    margin = round(MARGIN * len(grey)) * (len(grey) < 300)
    padded = cv2.copyMakeBorder(grey, *[margin] * 4, cv2.BORDER_CONSTANT, value=128)
    height, width = padded.shape
    found = mesh.process(cv2.cvtColor(padded, cv2.COLOR_GRAY2RGB)).multi_face_landmarks
    if not found:
        return np.full((478, 3), np.nan, np.float32)
    face = min(found, key=lambda f: np.hypot(f.landmark[1].x - 0.5, f.landmark[1].y - 0.5))
    points = np.array([(p.x * width, p.y * height, p.z * width) for p in face.landmark])
    return (points - [margin + 0.5, margin + 0.5, 0]).astype(np.float32)


def label(name: str) -> None:
    folder = data_folder() / name
    paths = sorted(path for path in folder.rglob("*.*") if path.suffix != ".csv")
    with FaceMesh(
        static_image_mode=True, refine_landmarks=True, max_num_faces=2, min_detection_confidence=0.3
    ) as mesh:
        points = np.array([central_face(mesh, read_grey(path)) for path in paths])
    files = [path.relative_to(folder).as_posix() for path in paths]
    np.savez(mesh_path(name), files=files, points=points)


def label_video(path: Path) -> None:
    with FaceMesh(refine_landmarks=True, min_detection_confidence=0.3) as mesh:
        found = [(t, central_face(mesh, picture)) for t, picture in data.read_video(path)]
    np.savez(mesh_path(path), t=[t for t, _ in found], points=[points for _, points in found])


if __name__ == "__main__":
    mesh_path("lfw").parent.mkdir(parents=True, exist_ok=True)
    folders = [Path(name) for name in sys.argv[1:]]
    if missing := [folder for folder in folders if not folder.is_dir()]:
        sys.exit(f"{missing[0]} is not a folder")
    if os.environ.get("LIDWATCH_DATA") or not folders:
        folders += [data_folder() / name for name in (*data.VIDEO_SETS, "clips")]
        for name in data.FACE_SETS:
            if (data_folder() / name).is_dir() and not mesh_path(name).exists():
                label(name)
    for folder in filter(Path.is_dir, folders):
        for video in data.training_videos(folder):
            if not mesh_path(video).exists():
                label_video(video)
