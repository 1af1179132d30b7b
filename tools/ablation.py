"""What each part of the two papers adds: the live monitor, with one part at a time switched off.

Each cell is the share of open-eyed frames with both eyes placed within 0.05 eye distances, the
closure alarms that were missed or false, and the processor time a frame. Real video needs
LIDWATCH_DATA and `make labels`. Switching a part off recompiles it, once, into build/ablation.
"""

import argparse
import multiprocessing
import os
import shutil
import time
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from edge.frames import Frame
from edge.infrared import NO_PUPILS, InfraredTracker, pairing, pupil_tracker, regions, verification
from edge.kernels import Floats, kernel
from edge.kernels.formulas import logistic
from edge.monitor import Monitor
from edge.office.evaluate import rules
from edge.office.evaluate.run import summarise
from edge.sim import Person, Script, SimulatedCab
from edge.visible import PupilLocator, locator
from tools import mesh
from tools.data import BUILD, ROOT, data_folder, load_mesh, read_video
from tools.relight import relight

WITHIN, OPEN_GAP = 0.05, 0.07
SHUT = (5.0, 7.0)
CLIPS = {"eyes_shut.mp4": [(4.4, 8.85)], "awake_expressions.mp4": [], "head_swings.mp4": []}
CLIP_S = 11.5
"""After this the head hangs down in one clip, and an alarm would be neither right nor wrong."""


@kernel
def fixed_threshold(histogram: np.ndarray, kept: int) -> int:
    """A spot a third as high as its backdrop, which a clear pupil is."""
    return 64


@kernel
def appearance_alone(eye: Any, elapsed: float) -> float:
    return logistic(eye.eye_odds)


@kernel
def any_geometry(left: Any, right: Any, scene: Any) -> float:
    return 0.0 if left.of_driver == right.of_driver else pairing.IMPOSSIBLE


@kernel
def any_two_eyes(left: Any, right: Any, scene: Any, is_new: bool) -> float:
    return 5 * min(left.probability, right.probability)


@kernel
def best_detection(
    particles: Floats, cloud: Floats, noise: Floats, spread: float, parametric: bool
) -> tuple[complex, float]:
    x = y = 0
    for row in range(len(cloud)):
        for column in range(len(cloud)):
            if cloud[row, column] > cloud[y, x]:
                x, y = column, row
    return complex(x - len(cloud) // 2, y - len(cloud) // 2), 0.5


def accepting_models(models: str) -> tuple[Floats, Floats]:
    """Every patch gets the log odds of a fair eye or face."""
    model = np.zeros((2, 2, 256), np.float32)
    model[0, -1, 0] = 3
    return model, model


PARTS: dict[str, list[tuple[object, str, object]]] = {
    "nothing": [],
    "infrared": [(InfraredTracker, "process", lambda *_: NO_PUPILS)],
    "threshold": [(regions, "back_integrate", fixed_threshold)],
    "PPCA": [(pupil_tracker, "appearance_models", accepting_models)],
    "fusion": [(verification, "fuse", appearance_alone)],
    "pairing": [(pairing, "pair_prior", any_geometry), (pairing, "pair_evidence", any_two_eyes)],
    "IPD": [(PupilLocator, "measure", lambda *_: None)],
    "particles": [(locator, "filter_step", best_detection)],
}


class Drive(NamedTuple):
    frames: list[Frame]
    pupils: np.ndarray
    """(frames, 2), and NaN unless both eyes are open."""
    shut: list[rules.Span]


def night(look: int, clutter: bool = False, squint: bool = False, **traits: Any) -> Drive:
    driver = Person(look=look, **traits).blinks().sways("fast" if look % 2 else "slow")
    if squint:
        driver.droops(1, 3, openness=0.52)
    script = Script(8, driver.shuts_eyes(SHUT[0], SHUT[1] - SHUT[0]))
    if clutter:
        script.sparkle().reflections()
    frames, truths = zip(*SimulatedCab(script, (480, 300), 30).shots(), strict=True)
    people = [truth.people[0] for truth in truths]
    pupils = [p.pupils if all(p.pupils_showing) else (np.nan, np.nan) for p in people]
    return Drive(list(frames), np.array(pupils), [SHUT])


def real_clip(name: str, relit: bool) -> Drive:
    path = data_folder() / "clips" / name
    points, shots = load_mesh(path)["points"], enumerate(read_video(path))
    frames = [Frame(pixels, t, index) for index, (t, pixels) in shots if t < CLIP_S]
    eyes, gaps = mesh.eye_centres(points)[: len(frames)], mesh.lid_gaps(points)[: len(frames)]
    pupils = np.where((gaps > OPEN_GAP).all(axis=1, keepdims=True), eyes @ [1, 1j], np.nan)
    return Drive(list(relight(frames, eyes, gaps)) if relit else frames, pupils, CLIPS[name])


def make_drives(looks: int) -> Iterator[tuple[str, list[Drive]]]:
    nights = {
        "Night": night,
        "Mask and cap": partial(night, mask=True, cap=True),
        "Mask, cap and sparkle": partial(night, clutter=True, mask=True, cap=True),
        "Narrow eyes, squinting": partial(
            night, squint=True, open_gap=0.05, eye_distance=110, pupil_return=0.7
        ),
        "Spectacles and sparkle": partial(night, clutter=True, glasses=True, reflection_drop=0.1),
    }
    for title, make in nights.items():
        yield title, [make(look) for look in range(looks)]
    if os.environ.get("LIDWATCH_DATA"):
        for title, relit in (("Relit video", True), ("Daytime video", False)):
            yield title, [real_clip(name, relit) for name in CLIPS]


def score(drives: list[Drive]) -> str:
    placed, wrong, seconds = [], 0, 0.0
    for frames, pupils, shut in drives:
        monitor, began = Monitor(), time.process_time()
        events = [monitor.process(frame) for frame in frames]
        seconds += time.process_time() - began
        for (event, *_), (left, right) in zip(events, pupils, strict=True):
            if np.isfinite(left):
                found = [complex(eye.x, eye.y) for eye in event.eyes] or np.inf
                placed.append(
                    abs(found - np.array([left, right])).max() < WITHIN * abs(right - left)
                )
        run = summarise(event for batch in events for event in batch)
        wrong += len(rules.false_alarms(run, shut)) + sum(
            not rules.on_time(run, a) for a, _ in shut
        )
    frame_ms = 1000 * seconds / sum(len(drive.frames) for drive in drives)
    return f"{100 * np.mean(placed):.1f} / {wrong} / {frame_ms:.2f}"


def print_row(part: str, drives: dict[str, list[Drive]]) -> None:
    """In a process of its own, since a kernel is compiled with whatever it first finds."""
    cache = BUILD / "ablation" / part
    if not cache.exists():
        cache.mkdir(parents=True)
        for compiled in (ROOT / "edge").rglob("*.kernel"):
            shutil.copy(compiled, cache)
    os.environ["NUMBA_CACHE_DIR"] = str(cache)
    for owner, name, stand_in in PARTS[part]:
        assert hasattr(owner, name)
        setattr(owner, name, stand_in)
    print("", part, *map(score, drives.values()), "", sep=" | ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--looks", type=int, default=4, help="simulated drivers in each scene")
    chosen = parser.parse_args()
    drives = dict(make_drives(chosen.looks))
    print("", "Switched off", *drives, "", sep=" | ")
    print(" |" + "---|" * (len(drives) + 1), flush=True)
    for part in chosen.parts:
        child = multiprocessing.get_context("fork").Process(target=print_row, args=(part, drives))
        child.start()
        child.join()
        if child.exitcode:
            raise SystemExit(f"the monitor failed without {part}")


if __name__ == "__main__":
    main()
