"""Photographs, each shown to a fresh monitor for five frames."""

import math
import re
import zlib
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image

from edge.office.evaluate.run import Run
from tools import data
from tools.data import data_folder, is_held_out
from tools.scoreboard.figures import Board, Failure
from tools.scoreboard.trials import Frames, Trial, noisy, scaled

FRAMES, FPS = 5, 10
CEW_LEAST_WIDTH, FAIRFACE_A_GROUP, YALE_DEGREES = 80, 150, (50, 77)
CMU_SCALE = 3
"""At their own size the eyes are too small to judge, with sunglasses or without."""
FOUND = {"yawdd": ("YawDD", 98), "yale": ("Yale, lit from 50° to 77°", 95)}
FOUND |= {"night_faces": ("steady infrared", None)}
labelled_eyes = cache(data.labelled_eyes)


def shown(file: str, turns: int = 0) -> Frames:
    pixels = data.read_grey(data_folder() / file)
    if file.startswith("cmu"):
        pixels = scaled(pixels, CMU_SCALE)
    if file.startswith(("cew", "fairface")):
        pixels = np.pad(pixels, len(pixels) // 2, constant_values=128)
    pixels = np.ascontiguousarray(np.rot90(pixels[:, :: -1 if turns > 3 else 1], turns))
    return noisy((index / FPS, pixels) for index in range(FRAMES))


def held_out(folder: str) -> list[str]:
    paths = sorted(p for p in (data_folder() / folder).rglob("*.*") if p.suffix != ".csv")
    kept = (path for path in paths if is_held_out(folder.split("/")[0], path.name))
    return [str(path.relative_to(data_folder())) for path in kept]


def stills(files: list[str]) -> Iterator[Trial]:
    return (Trial(file, "still", partial(shown, file)) for file in files)


def light_angle(name: str) -> float:
    """Between a Yale picture's lamp and the camera's axis."""
    azimuth, elevation = (math.radians(int(angle)) for angle in re.findall(r"[+-]\d+", name))
    return round(math.degrees(math.acos(math.cos(azimuth) * math.cos(elevation))))


@cache
def fairface() -> dict[str, dict[str, str]]:
    """The held-out faces. A fixed sample of each group, however picked, is `sampled`."""
    faces = data.read_rows(data_folder() / "fairface" / "faces.csv")
    faces = [face for face in faces if is_held_out("fairface", face["file"])]
    faces.sort(key=lambda face: zlib.crc32(face["file"].encode()))
    for group in {face["group"] for face in faces}:
        for face in [face for face in faces if face["group"] == group][:FAIRFACE_A_GROUP]:
            face["sampled"] = "yes"
    faces.sort(key=lambda face: face["group"])
    wanted = (f for f in faces if "sampled" in f or f["picked_for"] in ("plain", "narrow"))
    return {f"fairface/{face['file']}": face for face in wanted}


def face_trials() -> Iterator[Trial]:
    cew = held_out("cew")
    yield from stills([f for f in cew if Image.open(data_folder() / f).width >= CEW_LEAST_WIDTH])
    yield from stills(held_out("cmu") + held_out("yawdd") + held_out("night_faces"))
    least, most = YALE_DEGREES
    yield from stills([f for f in held_out("yale/frames") if least <= light_angle(f) <= most])
    for file in held_out("backgrounds"):
        for turns in range(8):
            yield Trial(file, f"turn {turns}", partial(shown, file, turns))


def score_face(board: Board, trial: Trial, run: Run) -> None:
    state, where, data_set = run.states[-1], Failure(trial.name), trial.file.split("/")[0]
    if data_set == "cew":
        board.want("Shut faces read as shut", state == "s", where, 95)
        board.avoid("Shut faces read as open", state == "o", where, 2.5)
    elif data_set == "cmu" and "sunglasses" in trial.file:
        board.avoid("Sunglasses judged: CMU", state in "os", where, 2)
    elif data_set == "cmu":
        board.want("The same people without them read as open", state == "o", where)
    elif data_set == "backgrounds":
        board.avoid("False faces: backgrounds, turned and mirrored", state != "-", where, 2)
    else:
        name, target = FOUND[data_set]
        board.want(f"Face found: {name}", state != "-", where, target)


def score_fairface(board: Board, trial: Trial, run: Run) -> None:
    face, state, where = fairface()[trial.file], run.states[-1], Failure(trial.name)
    group = face["group"].replace("_", " or ")
    if face["picked_for"] == "plain":
        board.want("Plainly open faces read as open", state == "o", where, 98.5)
        board.want(f"Plainly open faces read as open ({group})", state == "o", where)
    if face["picked_for"] in ("plain", "narrow"):
        board.avoid(f"Plain and narrow eyes read as shut: {group}", state == "s", where, 2)
    if "sampled" in face:
        board.want(f"Face found: FairFace, {group}", state != "-", where, 93)


def score_bioid(board: Board, trial: Trial, run: Run) -> None:
    truth = labelled_eyes("bioid")[Path(trial.file).name]
    error = data.worse_eye_error(np.array(run.eyes), truth) if run.eyes else math.inf
    for limit, target in ((0.05, 96), (0.10, None), (0.25, None)):
        board.want(f"BioID eyes within {limit:.2f}", error <= limit, Failure(trial.name), target)
