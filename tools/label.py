"""Label the data sets with MediaPipe Face Mesh. Runs in MediaPipe's own environment."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from mediapipe.python.solutions.face_mesh import FaceMesh

from tools.data import data_folder, mesh_path, read_grey, real_videos


def central_face(mesh: Any, grey: np.ndarray) -> np.ndarray:
    height, width = grey.shape
    found = mesh.process(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)).multi_face_landmarks
    if not found:
        return np.full((478, 3), np.nan, np.float32)
    face = min(found, key=lambda f: np.hypot(f.landmark[1].x - 0.5, f.landmark[1].y - 0.5))
    points = np.array([(p.x * width - 0.5, p.y * height - 0.5, p.z * width) for p in face.landmark])
    return points.astype(np.float32)


def label_stills(name: str) -> None:
    paths = sorted((data_folder() / name).glob("*.jpg"))
    with FaceMesh(static_image_mode=True, refine_landmarks=True, max_num_faces=2) as mesh:
        points = np.array([central_face(mesh, read_grey(path)) for path in paths])
    np.savez(mesh_path(name), files=[path.name for path in paths], points=points)


def label_video(path: Path) -> None:
    video = cv2.VideoCapture(str(path))
    times, points = [], []
    with FaceMesh(refine_landmarks=True) as mesh:
        while (picture := video.read()[1]) is not None:
            times.append(video.get(cv2.CAP_PROP_POS_MSEC) / 1000)
            points.append(central_face(mesh, cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)))
    np.savez(mesh_path(path.name), t=times, points=np.array(points))


if __name__ == "__main__":
    mesh_path("lfw").parent.mkdir(parents=True, exist_ok=True)
    for data_set in ("london", "lfw"):
        label_stills(data_set)
    for video_path in real_videos():
        label_video(video_path)
