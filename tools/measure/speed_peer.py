"""MediaPipe Face Mesh's processor time on a video. Runs in MediaPipe's own environment."""

import json
import sys
import time
from pathlib import Path

import cv2
import numpy as np
from mediapipe.python.solutions.face_mesh import FaceMesh


def main(video_path: str, result_path: str) -> None:
    video = cv2.VideoCapture(video_path, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    times, tracked = [], 0
    with FaceMesh(refine_landmarks=True) as mesh:
        mesh.process(np.zeros((240, 320, 3), np.uint8))  # Start-up is left out for both.
        while (picture := video.read()[1]) is not None:
            picture.flags.writeable = False  # Spares MediaPipe a copy.
            began = time.process_time()
            tracked += bool(mesh.process(picture).multi_face_landmarks)
            times.append(1000 * (time.process_time() - began))
    Path(result_path).write_text(json.dumps({"ms": times, "tracked": tracked / len(times)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
