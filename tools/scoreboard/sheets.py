"""The list of what failed, and a contact sheet for each line. Sealed people are in neither."""

import itertools
import math
import re
import shutil
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from edge.office.evaluate.run import Run
from edge.office.evaluate.sheets import STATES, WIDTH, banner, close_up, rows, tile
from tools.scoreboard.figures import Board, Failure
from tools.scoreboard.trials import Trial, person_and_fold

COLUMNS, MOST_ROWS = 6, 12
AROUND_S = np.arange(-3, 3) * 0.37


def failing(board: Board) -> dict[str, list[Failure]]:
    """Only of the main lines with a target: the others repeat them."""
    shown = {
        name: [f for f in figure.failures if person_and_fold(f.trial.split()[0])[1] != "sealed"]
        for name, figure in board.items()
        if figure.target is not None and not name.endswith(")")
    }
    return {name: failures for name, failures in shown.items() if failures}


def listing(board: Board, runs: dict[str, Run]) -> str:
    lines = []
    for name, failures in failing(board).items():
        lines.append(name)
        for trial, t in failures:
            run, when = runs[trial], "" if t is None else f" near {t:.1f} s"
            alerts = ", ".join(f"{a.kind} {a.start:.1f} {a.cause}".strip() for a in run.alerts)
            frames = ", ".join(f"{STATES[s]} {n}" for s, n in Counter(run.states).most_common())
            lines.append(f"  {trial}{when}: {alerts or 'no alert'}; frames {frames}")
    return "\n".join(lines) + "\n"


def tiles(trial: Trial, run: Run, at: float | None) -> list[np.ndarray]:
    """A photograph's last frame, or a row of a clip's frames."""
    wanted = np.linspace(0, run.seconds, COLUMNS) if at is None else at + AROUND_S
    frames = list(itertools.islice(trial.frames(), len(run.states)))
    shown = np.searchsorted([t for t, _ in frames[:-1]], wanted) if run.seconds >= 1 else [-1]
    title, row = banner(trial.name[-36:], WIDTH), ((*frames[n], run.states[n]) for n in shown)
    return [np.vstack([title, tile(close_up(p, t, run), t, state, run)]) for t, p, state in row]


def draw(board: Board, trials: dict[str, Trial], runs: dict[str, Run], folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, failures in failing(board).items():
        most = MOST_ROWS * (COLUMNS if runs[failures[0].trial].seconds < 1 else 1)
        shown = failures[:: math.ceil(len(failures) / most)]
        cells = [cell for trial, t in shown for cell in tiles(trials[trial], runs[trial], t)]
        stem = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")
        cv2.imwrite(str(folder / f"{stem}.png"), np.vstack(rows(cells, COLUMNS)))
