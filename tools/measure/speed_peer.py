"""MediaPipe Face Mesh's side of the benchmark. It runs in MediaPipe's own environment."""

import json
import sys
import time
from itertools import cycle, islice

import cv2
import numpy as np
from mediapipe.python.solutions.face_mesh import FaceMesh


def main(clips: list[str], fps: int, lead_in_s: int, seconds: int, paced: bool) -> None:
    times, tracked = [], 0
    for clip in clips:
        pictures = list(np.load(clip)["pictures"])
        first = lead_in_s * fps
        # It keeps nothing but the face's last place, so ten frames are lead-in enough.
        shown = islice(cycle(pictures + pictures[-2:0:-1]), first - 10, first + seconds * fps)
        with FaceMesh(refine_landmarks=True) as mesh:
            due = time.monotonic()
            for index, grey in enumerate(shown, -10):
                picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
                picture.flags.writeable = False  # Spares MediaPipe a copy.
                began = time.process_time()
                if paced:
                    due = max(due + 1 / fps, time.monotonic())
                    time.sleep(max(due - time.monotonic(), 0))
                found = bool(mesh.process(picture).multi_face_landmarks)
                if index >= 0:
                    times.append(1000 * (time.process_time() - began))
                    tracked += found
    by_clip = np.reshape(times, (len(clips), -1)).tolist()
    print(json.dumps({"ms": by_clip, "tracked": tracked / len(times)}))


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
