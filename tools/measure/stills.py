"""Eye positions, eye states and head pose on real stills that no model was trained on."""

import csv
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

from edge.face.finder import FaceFinder
from edge.face.lids import SEEN_UNDER
from edge.face.reader import EyelidReader
from edge.locate import locate
from tools import mesh
from tools.data import (
    MRL_EYE_DISTANCE,
    MRL_HELD_OUT,
    data_folder,
    is_held_out,
    labelled_eyes,
    load_mesh,
    read_grey,
    worse_eye_error,
)

LIMITS = (0.05, 0.10, 0.25)


def first_faces(*arguments: object) -> list[np.ndarray | None]:
    """The likeliest driver's eyes in each line that `lidwatch locate` prints."""
    command = [sys.executable, "-m", "edge", "locate", *map(str, arguments)]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    return [
        np.array([[eye["x"], eye["y"]] for eye in faces[0]["eyes"]]) if faces else None
        for faces in (json.loads(line)["faces"] for line in lines)
    ]


def errors(data_set: str, truths: dict[str, np.ndarray]) -> np.ndarray:
    found = first_faces(*(data_folder() / data_set / name for name in truths))
    return np.array(
        [
            np.inf if eyes is None else worse_eye_error(eyes, truth)
            for eyes, truth in zip(found, truths.values(), strict=True)
        ]
    )


def held_out_errors(data_set: str) -> dict[str, float]:
    truths = {k: v for k, v in labelled_eyes(data_set).items() if is_held_out(data_set, k)}
    return dict(zip(truths, errors(data_set, truths), strict=True))


def hit_rates(name: str, found: list[float]) -> None:
    rates = " / ".join(f"{100 * np.mean(np.array(found) <= limit):.1f}" for limit in LIMITS)
    print(f"{name} ({len(found)}): {rates}, median error {np.median(found):.3f}")


def london() -> None:
    with (data_folder() / "london" / "people.csv").open(newline="") as file:
        people = {row["face_id"]: row for row in csv.DictReader(file)}
    groups = defaultdict(list)
    for name, error in held_out_errors("london").items():
        person = people[Path(name).stem.split("_")[1]]
        age = person["face_age"]
        band = "age not given" if not age.isdigit() else "under 30" if int(age) < 30 else "30 up"
        for group in ("all", person["face_gender"], person["face_eth"], band):
            groups[group].append(error)
    for group, found in sorted(groups.items()):
        hit_rates(f"London, {group}", found)


def infrared() -> None:
    folder = data_folder() / "infrared"
    for name, truth in labelled_eyes("infrared").items():
        pair = ("--bright", folder / f"{name}_bright.png", "--dark", folder / f"{name}_dark.png")
        [eyes] = first_faces(folder / name) if name.endswith(".png") else first_faces(*pair)
        print(f"{name}: error {np.inf if eyes is None else worse_eye_error(eyes, truth):.3f}")


def face_free() -> None:
    paths = sorted((data_folder() / "backgrounds").glob("*.jpg"))
    pictures = [read_grey(path) for path in paths if is_held_out("backgrounds", path.name)]
    turned = [np.rot90(p[::step], k) for p in pictures for step in (1, -1) for k in range(4)]
    for name, group in (("as they are", pictures), ("turned and mirrored", turned)):
        print(f"Face-free, {name}: a face in {sum(bool(locate(p)) for p in group)} of {len(group)}")


def mrl() -> None:
    with np.load(data_folder() / "mrl" / "eyes.npz") as stored:
        kept = np.isin(stored["subject"], MRL_HELD_OUT)
        crops = {name: values[kept] for name, values in stored.items()}
    reader, middle = EyelidReader(), 23.5 + 23.5j
    axis = complex(MRL_EYE_DISTANCE)
    readings = [reader.read_at(image, (middle,), axis)[0] for image in crops["image"]]
    right = np.array([reading.shut < 0.5 for reading in readings]) == crops["open"]
    unknown = np.array([reading.hidden >= SEEN_UNDER for reading in readings])
    groups = {"all": np.ones(len(right), bool)}
    for trait in ("glasses", "sensor", "open", "subject"):
        groups |= {f"{trait} {value}": crops[trait] == value for value in np.unique(crops[trait])}
    for name, group in groups.items():
        print(
            f"MRL, {name} ({group.sum()}): open or closed {100 * right[group].mean():.1f}% right; "
            f"{100 * (right & ~unknown)[group].mean():.1f}% if unknown counts as wrong"
        )


def head_pose() -> None:
    finder, labels, misses = FaceFinder(), load_mesh("lfw"), []
    for name, points in zip(labels["files"], labels["points"], strict=True):
        if is_held_out("lfw", name) and not np.isnan(points).any():
            middle = complex(*mesh.eye_centres(points).mean(axis=0))
            faces = finder.find(read_grey(data_folder() / "lfw" / name))
            angles = [(f.yaw, f.pitch) for f in faces if abs(f.middle - middle) < f.size]
            misses.append(np.abs(angles[0] - mesh.head_angles(points)) if angles else [np.inf] * 2)
    within = 100 * np.mean(np.max(misses, axis=1) <= 10)
    yaw, pitch = np.median(misses, axis=0)
    print(
        f"Head pose ({len(misses)}): both angles within 10 degrees of MediaPipe's for "
        f"{within:.1f}%; median difference in yaw {yaw:.1f}, in pitch {pitch:.1f}"
    )


def main() -> None:
    print(f"Share within {' / '.join(map(str, LIMITS))} eye distances:")
    hit_rates("BioID", list(held_out_errors("bioid").values()))
    hit_rates("LFW", list(held_out_errors("lfw").values()))
    for measure in (london, infrared, face_free, mrl, head_pose):
        measure()


if __name__ == "__main__":
    main()
