"""What a simulated frame costs, and whether an outside model sees in it what the truth says.

    python -m tools.measure.simulator [--peer PYTHON]

PYTHON is the interpreter of MediaPipe's environment.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from edge.frames import Light
from edge.sim import Person, Script, SimulatedCab, render
from tools import mesh
from tools.data import ROOT, worse_eye_error

POSES = [{}, {"yaw": 20}, {"yaw": -40}, {"pitch": -25}, {"pitch": 20}, {"roll": 25}]
LABEL = """
import sys, numpy as np
from tools.label import FaceMesh, central_face
with FaceMesh(static_image_mode=True, refine_landmarks=True) as mesh:
    np.save(sys.argv[1], [central_face(mesh, picture) for picture in np.load(sys.argv[1])])
"""


def print_cost() -> None:
    for size, eye_distance in (((320, 240), 46), ((640, 400), 76), ((640, 400), 250)):
        cab = SimulatedCab(Script(3, Person(eye_distance=eye_distance).sways()), size)
        next(iter(cab))
        start = time.process_time()
        frames = sum(1 for _ in cab)
        cost = 1000 * (time.process_time() - start) / frames
        print(f"{size[0]}x{size[1]}, eyes {eye_distance} px apart: {cost:.1f} ms a frame")


def print_agreement(peer: str) -> None:
    people = [Person(look=look).turns(**pose) for look in range(4) for pose in POSES]
    people += [Person(look=look).shuts_eyes() for look in range(4)]
    stills = [
        render(Script(1, person).sunlight(strength=sun), 0.5, light)
        for person in people
        for light, sun in ((Light.BRIGHT, 0), (Light.DARK, 0), (Light.STEADY, 1))
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "stills.npy"
        np.save(path, [pixels for pixels, _ in stills])
        subprocess.run([peer, "-c", LABEL, path], cwd=ROOT, check=True)
        labels = np.load(path)
    found = [
        (points, truth.people[0])
        for points, (_, truth) in zip(labels, stills, strict=True)
        if np.isfinite(points).all()
    ]
    print(f"MediaPipe finds {len(found)} of {len(stills)} faces. Its medians:")
    for name, is_open in (("open", True), ("shut", False)):
        gaps = [(mesh.lid_gaps(p), t.gaps) for p, t in found if (t.gaps[0] > 0) == is_open]
        seen, true = np.median(gaps, axis=(0, 2))
        print(f"  {name} lid gap {seen:.3f} (truth {true:.3f})")
    errors = [worse_eye_error(mesh.eye_centres(p), np.array(t.pupils)) for p, t in found]
    print(f"  worse pupil's error {np.median(errors):.3f} eye distances")
    angles = np.array([(mesh.head_angles(p), (t.head.yaw, t.head.pitch)) for p, t in found])
    for axis, name in enumerate(("yaw", "pitch")):
        seen, true = angles[abs(angles[:, 1, axis]) > 10, :, axis].T
        print(f"  {name} error on turned heads {np.median(abs(seen - true)):.1f} degrees")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", metavar="PYTHON")
    peer = parser.parse_args().peer
    print_cost()
    if peer:
        print_agreement(peer)
