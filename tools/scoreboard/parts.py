"""The parts by name, and how they are played and scored."""

import math
import multiprocessing
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from edge.office.evaluate.run import Run
from tools.scoreboard import cab, faces, looks, videos
from tools.scoreboard.field import campaign, covers, reports
from tools.scoreboard.figures import RELEASE, Board, Figure, load_column
from tools.scoreboard.trials import Trial
from tools.scoreboard.watchers import Watcher

Runs = dict[str, Run]
Selection = dict[str, list[Trial]]
"""The trials of each part."""
Played = list[tuple[str, Run]]
FOLDS = ("fit", "sealed")
NOTHING_SAID: Runs = defaultdict(lambda: Run("-", seconds=1))


class Part(NamedTuple):
    trials: Callable[[], Iterable[Trial]]
    score: Callable[[Board, list[Trial], Runs], None]


def singly(score_trial: Callable[[Board, Trial, Run], None]) -> Callable[..., None]:
    def score_all(board: Board, trials: list[Trial], runs: Runs) -> None:
        for trial in trials:
            score_trial(board, trial, runs[trial.name])

    return score_all


PARTS = {
    **{
        name: Part(partial(videos.video_trials, name), singly(videos.score_video))
        for name in ("awake", "trucks", "drives")
    },
    "grafts": Part(cab.graft_trials, singly(cab.score_sleeper)),
    "cab": Part(cab.cab_trials, singly(cab.score_sleeper)),
    "gaze": Part(looks.gaze_trials, singly(looks.score_gaze)),
    "looks": Part(looks.LONG_LOOKS.keys, singly(looks.score_long_look)),
    "blinks": Part(videos.blink_trials, singly(videos.score_blinks)),
    "faces": Part(faces.face_trials, singly(faces.score_face)),
    "fairface": Part(lambda: faces.stills(list(faces.fairface())), singly(faces.score_fairface)),
    "bioid": Part(lambda: faces.stills(faces.held_out("bioid")), singly(faces.score_bioid)),
    "covers": Part(covers.cover_trials, singly(covers.score_cover)),
    "reports": Part(reports.REPORTS.keys, singly(reports.score_report)),
    "conversions": Part(videos.conversion_trials, videos.score_conversions),
    "faults": Part(reports.fault_trials, singly(reports.score_fault)),
    "campaign": Part(campaign.campaign_trials, singly(campaign.score_campaign)),
}
USUAL = [name for name in PARTS if name not in ("faults", "campaign")]
"""Those two take as long as all the rest, so they are played only when they are named."""
QUICK_CLIPS = re.compile(
    # Where release db3ce40 raised a false alert, or missed a look.
    r"(a(016|017|020|023|037|101)_1|t2_1|t2_13|t2_14|t3_2|t6_7|t6_8|p46_1|p17_2).mp4 as"
    # Every real closure, sunglasses, two yawns and some blinks.
    r"|(p19_1|p31_1|p43_1|p38_1|p55_3|p60_5|eyes_shut).mp4 as|p43_1.mp4 (mirrored|dim)|looped"
    r"|000001M_FNN.avi (as|under)|000013F_FBN.avi as"
)
QUICK_SLEEPERS = re.compile(r"(blinks/0|awake/a0[1-5]).* still a|awake/a0[78].* busy a")
"""Their videos are short and small."""
QUICK_ONE_IN = {"still": 16, "turn": 16, "ahead": 4, "aside": 4, "down": 4, "cab": 9}


def is_quick(trial: Trial) -> bool:
    """No sealed person is, since a failing test leads to a change."""
    kind, draw = trial.way.split()[0], zlib.crc32(trial.name.encode())
    if trial.fold == "sealed":
        return False
    if ": " in trial.way:
        sampled = trial.way.endswith(cab.CLEAR) or draw % QUICK_ONE_IN["cab"] == 0
        return sampled and bool(QUICK_SLEEPERS.match(trial.name))
    if kind in QUICK_ONE_IN:
        return draw % QUICK_ONE_IN[kind] == 0
    return bool(QUICK_CLIPS.search(trial.name))


def select(parts: Iterable[str], only: str = "", quick: bool = False) -> Selection:
    """`only` is a regular expression, sought in each trial's name."""
    return {
        part: [
            trial
            for trial in PARTS[part].trials()
            if re.search(only, trial.name) and (not quick or is_quick(trial))
        ]
        for part in parts
    }


_work: dict[str, tuple[Watcher, list[Trial]]] = {}
"""Forked workers inherit this, since trials hold functions that cannot be sent to them."""


def _play_file(file: str) -> Played:
    watch, trials = _work[file]
    return [(trial.name, watch(trial)) for trial in trials]


def play(
    selection: Selection, watch: Watcher, skip: Iterable[str] = (), jobs: int = 1
) -> Iterator[tuple[str, Run]]:
    """A file's trials are played together and in order, so that it is decoded once."""
    trials = {trial.name: trial for part in selection.values() for trial in part}
    _work.clear()
    for name in sorted(trials.keys() - skip):
        _work.setdefault(trials[name].file, (watch, []))[1].append(trials[name])
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("fork")) as pool:
        for played in (pool.map if jobs > 1 else map)(_play_file, _work):
            yield from played


def score(selection: Selection, runs: Runs) -> Board:
    """A part with sealed people also gives its main lines for each fold."""
    board = Board()
    for part, trials in selection.items():
        lines = _complete_lines(PARTS[part], trials, runs)
        for fold in FOLDS if any(trial.fold == "sealed" for trial in trials) else ():
            own = _complete_lines(PARTS[part], [t for t in trials if t.fold == fold], runs)
            main = (name for name in own if not name.endswith(")"))
            lines |= {f"{name} [{fold}]": replace(own[name], failures=[]) for name in main}
        board.update(sorted(lines.items(), key=lambda line: line[0].replace(" [", "\0")))
    for name, (count, total) in load_column(RELEASE).items():
        if "eyes read" in name and name in board and board[name].total == total:
            board[name].target = math.floor(1000 * count / total) / 10  # It must not fall.
    return board


def _complete_lines(part: Part, trials: list[Trial], runs: Runs) -> dict[str, Figure]:
    """A line that lacks a run is left out, so that no figure is of less than it claims."""
    board, lacking = Board(), Board()
    part.score(board, [trial for trial in trials if trial.name in runs], runs)
    part.score(lacking, [trial for trial in trials if trial.name not in runs], NOTHING_SAID)
    return {name: figure for name, figure in board.items() if name not in lacking}
