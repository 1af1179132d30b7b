"""Find faces as the IPD's paper did, with Viola-Jones. Needs OpenCV 4: version 5 dropped it."""

import sys
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from edge.capture.video import VideoFile
from tools.data import BUILD, data_folder, labelled_eyes, read_grey, real_videos

BOXES = BUILD / "viola_jones.npz"
STILLS = {"bioid": None, "london": None, "lfw": 800}
"""How many of each set's labelled pictures to use."""
VIDEOS = {"Talking Face": "blinks/talking_face.*", "ZJU": "blinks/*.avi", "Clips": "clips/*.mp4"}
FRAMES_PER_BOX = 5
SEARCHED_HEIGHT = 300
EYES_IN_BOX = np.array([[0.305, 0.39], [0.695, 0.39]])
"""Where a box's eyes usually are, in its side."""


def labelled_stills(data_set: str) -> dict[str, np.ndarray]:
    return dict(islice(labelled_eyes(data_set).items(), STILLS[data_set]))


def videos_in(group: str) -> list[Path]:
    return sorted(data_folder().glob(VIDEOS[group]))


def load_boxes(name: str) -> np.ndarray:
    """Left, top and side for each still, or each fifth frame. NaN where no face was found."""
    if not BOXES.exists():
        sys.exit("Run `python -m tools.measure.ipd_faces` first, with OpenCV 4.")
    with np.load(BOXES) as boxes:
        return boxes[name]


def usual_eyes(box: np.ndarray) -> np.ndarray:
    return box[:2] + box[2] * EYES_IN_BOX - 0.5


def likeliest_face(detector: "cv2.CascadeClassifier", pixels: np.ndarray) -> np.ndarray:
    scale = min(1, SEARCHED_HEIGHT / len(pixels))
    small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    faces, votes = detector.detectMultiScale2(small, 1.1, 3, minSize=(60, 60))
    return faces[np.argmax(votes)][:3] / scale if len(faces) else np.full(3, np.nan)


def main() -> None:
    if not hasattr(cv2, "CascadeClassifier"):
        sys.exit(f"OpenCV {cv2.__version__} has no Viola-Jones detector: use OpenCV 4.")
    detector = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_default.xml")
    boxes = {}
    for data_set in STILLS:
        paths = [data_folder() / data_set / name for name in labelled_stills(data_set)]
        boxes[data_set] = [likeliest_face(detector, read_grey(path)) for path in paths]
    for video in real_videos():
        frames = islice(VideoFile(video), 0, None, FRAMES_PER_BOX)
        boxes[video.name] = [likeliest_face(detector, frame.pixels) for frame in frames]
    BUILD.mkdir(exist_ok=True)
    np.savez(BOXES, **boxes)
    for data_set in STILLS:
        found = np.array(boxes[data_set])
        print(f"{data_set}: no face in {np.isnan(found[:, 0]).sum()} of {len(found)}")


if __name__ == "__main__":
    main()
