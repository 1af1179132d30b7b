"""The paper's experiment, stage by stage: `python -m tools.measure.infrared [sim] [relit] [pairs]`.

Each sequence is 900 unlabelled frames at 320 x 240 and 30 frames a second. Nothing tells the
tracker where the face is. Only frames in which both eyes are open are scored.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

import cv2
import numpy as np

from edge.capture.video import VideoFile
from edge.frames import Frame, Light
from edge.infrared import InfraredTracker, locate_pupils
from edge.settings.infrared import InfraredSettings
from edge.sim import Person, Script, SimulatedCab, relight
from tools.data import data_folder, labelled_eyes, load_mesh, read_grey, worse_eye_error
from tools.measure.infrared_baseline import ThresholdAndKalman, balanced_regions, plain_regions
from tools.mesh import eye_centres, head_angles, lid_gaps

FRAMES, SIZE, FPS = 900, (320, 240), 30
OPEN_GAP = 0.07
"""In eye distances: about half the usual gap, where the lid clears the pupil's centre."""
FOUND_WITHIN = 0.25

Shot = tuple[Frame, Light, np.ndarray | None]
"""A frame, its true light, and the two pupils if both eyes are open."""


@dataclass
class Score:
    errors: list[float] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)
    lost: int = 0

    def add(self, reported: list, truth: np.ndarray) -> None:
        """Each true pupil is set against the nearest thing reported, however far that is."""
        self.counts.append(len(reported))
        if not reported:
            self.lost += 1
            return
        errors = np.linalg.norm(truth[:, None] - np.array(reported), axis=2).min(axis=1)
        self.errors.extend(errors)
        self.lost += errors.max() > FOUND_WITHIN * np.linalg.norm(truth[1] - truth[0])

    def __str__(self) -> str:
        rms = np.sqrt(np.mean(np.square(self.errors)))
        return f"{rms:6.2f} px RMS {np.mean(self.counts):6.3f} eyes a frame {self.lost:4} lost"


def simulated(pace: str) -> Iterator[Shot]:
    driver = Person(look=7).blinks().sways(pace)
    if pace == "fast":
        for at, yaw, pitch in ((4, 30, 0), (11, -30, 12), (18, 25, -12), (25, -25, 0)):
            driver.turns(at, 1, yaw=yaw, pitch=pitch)
    cab = SimulatedCab(Script(FRAMES / FPS, driver).reflections(), SIZE, FPS, labelled=False)
    for frame, truth in cab.shots():
        person = truth.people[0]
        yield frame, truth.light, np.array(person.pupils) if all(person.pupils_showing) else None


def relit(folder: str, name: str, widest_yaw: float = 180) -> Iterator[Shot]:
    """A video, played to and fro if it is too short. Truth is what was painted."""
    points = load_mesh(name)["points"][:FRAMES]
    pictures = []
    with VideoFile(data_folder() / folder / name) as video:
        for frame in islice(video, len(points)):
            height, width = frame.pixels.shape
            zoom = max(SIZE[0] / width, SIZE[1] / height)
            small = cv2.resize(frame.pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
            left, top = (np.array(small.shape[::-1]) - SIZE) // 2
            pictures.append(small[top : top + SIZE[1], left : left + SIZE[0]])
    last = len(pictures) - 1
    order = last - np.abs(np.arange(FRAMES) % (2 * last) - last)
    eyes = (eye_centres(points)[order] + 0.5) * zoom - 0.5 - (left, top)
    gaps = lid_gaps(points)[order]
    is_facing = np.abs(head_angles(points)[order, 0]) <= widest_yaw
    frames = (Frame(pictures[at], number / FPS, number) for number, at in enumerate(order))
    for frame, pupils, gap in zip(relight(frames, eyes, gaps), eyes, gaps, strict=True):
        is_open = (gap > OPEN_GAP).all() and ((pupils >= 0) & (pupils < SIZE)).all()
        is_open &= is_facing[frame.index]
        yield replace(frame, light=Light.ALTERNATING), frame.light, pupils if is_open else None


def run_stages(title: str, shots: Iterator[Shot]) -> None:
    plain, balanced = ThresholdAndKalman(plain_regions), ThresholdAndKalman(balanced_regions)
    tracker = InfraredTracker(InfraredSettings())
    scores: dict[str, Score] = {}
    speeds, last = [], None
    for frame, light, truth in shots:
        faces, tracks = tracker.process(frame).faces, tracker.tracks()
        stages = {
            "threshold + Kalman": plain.process(frame, light),
            "+ balance, spots": balanced.process(frame, light),
            "+ alignment, PPCA": [track.position for track in tracks if track.appearance > 0.5],
            "+ fusion": [track.position for track in tracks if track.is_eye],
            "+ pairing (full method)": [eye for face in faces for eye in face.eyes],
        }
        if truth is not None:
            for stage, reported in stages.items():
                scores.setdefault(stage, Score()).add(reported, truth)
            if last is not None:
                speeds.append(np.linalg.norm(truth - last, axis=1).mean())
        last = truth
    open_frames = len(next(iter(scores.values())).counts)
    print(
        f"{title}: eyes open in {open_frames} frames, moving {np.mean(speeds):.1f} px a frame, "
        f"at most {np.max(speeds):.1f}"
    )
    for stage, score in scores.items():
        print(f"  {stage:24}{score}")


def three_faces() -> None:
    people = (
        Person(x=0.2, eye_distance=50, look=3).sways(),
        Person(x=0.5, y=0.3, eye_distance=38, look=4).turns(roll=20),
        Person(x=0.8, eye_distance=62, look=5).sways(),
    )
    tracker, right, wrong = InfraredTracker(InfraredSettings()), 0, 0
    for frame, truth in SimulatedCab(Script(10, *people), fps=FPS, labelled=False).shots():
        true_pairs = [np.array(person.pupils) for person in truth.people]
        fits = [
            any(worse_eye_error(np.array(face.eyes), pair) < 0.1 for pair in true_pairs)
            for face in tracker.process(frame).faces
        ]
        right, wrong = right + (fits == [True] * 3), wrong + (not all(fits))
    print(f"three faces, simulated: all paired in {right} of {10 * FPS} frames, wrongly in {wrong}")


def real_pairs() -> None:
    folder = data_folder() / "infrared"
    for name, truth in labelled_eyes("infrared").items():
        if name.startswith("pair"):
            faces = locate_pupils(
                *(read_grey(folder / f"{name}_{lit}.png") for lit in ("bright", "dark"))
            )
            error = worse_eye_error(np.array(faces[0].eyes), truth) if faces else np.inf
            print(f"{name}, real: {len(faces)} face, worse eye off by {error:.3f} eye distances")


def relit_stills() -> None:
    """Many people and rooms, with the whole picture shaken by up to 3 px between the frames."""
    random, errors = np.random.default_rng(0), []
    for name, eyes in labelled_eyes("bioid").items():
        still, shake = read_grey(data_folder() / "bioid" / name), random.integers(-3, 4, 2)
        bright, dark = relight(
            [Frame(still, 0, 0), Frame(np.roll(still, shake, (1, 0)), 1, 1)],
            np.array([eyes, eyes + shake]),
            np.full((2, 2), 2 * OPEN_GAP),
            ring_ratio=random.uniform(0.6, 2),
            pupil_radius=random.uniform(0.03, 0.055),
            pupil_return=random.uniform(0.5, 1.5),
        )
        faces = locate_pupils(bright.pixels, dark.pixels)
        errors.append(worse_eye_error(np.array(faces[0].eyes), eyes) if faces else np.inf)
    within, missed = np.mean(np.less(errors, 0.05)), np.mean(np.isinf(errors))
    print(
        f"BioID, semi-synthetic: {within:.1%} of {len(errors)} within 0.05, no face in {missed:.1%}"
    )


def main(parts: list[str]) -> None:
    if "sim" in parts:
        run_stages("simulated, slow", simulated("slow"))
        run_stages("simulated, fast", simulated("fast"))
        three_faces()
    if "relit" in parts:
        run_stages("semi-synthetic, slow", relit("blinks", "talking_face.webm"))
        run_stages("semi-synthetic, fast", relit("clips", "head_swings.mp4"))
        facing = relit("clips", "head_swings.mp4", widest_yaw=40)
        run_stages("the same, scored only within 40 degrees of facing the camera", facing)
    if "pairs" in parts:
        real_pairs()
        relit_stills()


if __name__ == "__main__":
    main(sys.argv[1:] or ["sim", "relit", "pairs"])
