"""Trains a set of models. See docs/guides/retrain.md, and docs/models.md for the recipes."""

import argparse
import os
import shutil
import sys
from pathlib import Path

import cv2
import torch

from edge.errors import InputError
from edge.events import Alert
from edge.models import IN_A_SET, load_model, model_path
from edge.monitor import Monitor
from edge.settings import Settings
from edge.sim import Person, Script, SimulatedCab
from tools.data import FACE_SETS, OPEN_SETS, VIDEO_SETS, data_folder
from tools.train import detector, eye_state, head_pose, ipd, mouth, ppca
from tools.train.recipe import Recipe, Stage

TRAINERS = dict(zip(IN_A_SET, (detector, head_pose, eye_state, mouth, ppca, ipd), strict=True))
"""In order: the head-pose network learns from the detector's mistakes."""


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tools.train", description=__doc__)
    parser.add_argument("out", type=Path, help="the folder for the new models")
    parser.add_argument("models", nargs="+", metavar="MODEL[=STEPS]", help=", ".join(TRAINERS))
    parser.add_argument("--start", help='continue from these models: "default", "open" or a folder')
    parser.add_argument("--open", action="store_true", help="read only the openly licensed sets")
    parser.add_argument("--videos", type=Path, action="append", default=[], help="your own folder")
    parser.add_argument("--samples", type=int, default=Recipe.most_samples, help="most in a pool")
    chosen = parser.parse_intermixed_args()
    chosen.steps = dict(model.partition("=")[::2] for model in chosen.models)
    for name, steps in chosen.steps.items():
        if name not in TRAINERS or (name not in ("ppca", "ipd") and not steps.isdecimal()):
            parser.error(f"{name!r} must be ppca, ipd, or a network's name with =STEPS")
    if not chosen.start and len(chosen.steps) < len(TRAINERS):
        parser.error("name every model, or give --start for the others to be copied from")
    return chosen


def recipe_for(chosen: argparse.Namespace) -> Recipe:
    """Of the data sets, it takes whichever LIDWATCH_DATA holds."""
    names = OPEN_SETS if chosen.open else (*FACE_SETS, *VIDEO_SETS, "mrl", "hands", "backgrounds")
    sets = [n for n in names if os.environ.get("LIDWATCH_DATA") and (data_folder() / n).is_dir()]
    videos = [data_folder() / name for name in sets if name in VIDEO_SETS]
    start = model_path("detector", chosen.start).parent if chosen.start else None
    if start and start.resolve() == chosen.out.resolve():
        raise InputError("the new models need a folder of their own")
    return Recipe(tuple(sets), (*videos, *chosen.videos), start, chosen.out, chosen.samples)


def check(models: Path) -> None:
    """Training can go wrong without a sign, so the new models must watch a simulated sleeper."""
    monitor = Monitor(Settings(models=str(models.absolute())))
    script = Script(6, Person().shuts_eyes(3)).sunlight()
    events = (
        e for frame in SimulatedCab(script, lighting="steady") for e in monitor.process(frame)
    )
    alarms = [e.t for e in events if isinstance(e, Alert) and e.kind == "microsleep"]
    if not (alarms and 3 < alarms[0] < 5):
        raise InputError(f"do not use the models in {models}: they miss a simulated driver's sleep")


def main() -> None:
    chosen = parse()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(0)
    recipe = recipe_for(chosen)
    for folder in (recipe.out, recipe.work):
        folder.mkdir(parents=True, exist_ok=True)
    for name, trainer in TRAINERS.items():
        torch.manual_seed(1)
        if name in chosen.steps:
            trainer.fit(Stage(recipe, name, int(chosen.steps[name] or 0)))
        else:
            load_model(name, chosen.start)
            shutil.copyfile(model_path(name, chosen.start), recipe.out / f"{name}.npz")
    check(recipe.out)
    print(f'Done. To use them, set models = "{recipe.out.absolute()}"')


if __name__ == "__main__":
    try:
        main()
    except (InputError, OSError) as error:
        sys.exit(str(error))
