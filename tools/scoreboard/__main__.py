"""Scores the live monitor on real data. Runs, failures and sheets go to build/scoreboard/NAME."""

import argparse
import json
import os
import sys
import time
from pathlib import Path

import cv2

from edge.office.evaluate.run import Alert, Run
from tools.data import BUILD
from tools.scoreboard import parts, peer, sheets, watchers
from tools.scoreboard.figures import PEER, RELEASE, Board, Figure, load_column, store_column, table

RESULTS = BUILD / "scoreboard"


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tools.scoreboard", description=__doc__)
    option = parser.add_argument
    option("parts", nargs="*", help=f"any of {', '.join(parts.PARTS)}; by default, all but two")
    option("--only", default="", metavar="REGEX", help="the trials to play, such as 'p31_1|cew'")
    option("--quick", action="store_true", help="only the trials that the tests play")
    option("--name", help="of the column, and of its folder")
    option("--jobs", type=int, default=1, metavar="N", help="how many processes play the trials")
    option("--models", default="default", help="the `models` setting, such as open")
    option("--mediapipe", action="store_true", help="score MediaPipe; use its environment's python")
    option("--keep", action="store_true", help="keep the observations, for --replay")
    option("--replay", metavar="NAME", help="that column's observations through the fatigue rules")
    option("--resume", action="store_true", help="play only the trials that have no run yet")
    option("--show", action="store_true", help="play nothing: score the runs that are there")
    option("--beside", nargs="+", default=[], metavar="NAME", help="other columns' runs to show")
    option("--no-sheets", action="store_true", help="draw no contact sheets")
    option("--store", action="store_true", help="store the figures as the reference of this name")
    args = parser.parse_args()
    if unknown := set(args.parts) - parts.PARTS.keys():
        parser.error(f"no part is called {unknown.pop()}; there are {', '.join(parts.PARTS)}")
    if args.store and (args.only or args.parts):
        parser.error("a reference is a whole column: after playing some parts, use --show --store")
    unusual = (args.mediapipe and PEER) or (args.replay and "replay") or (args.quick and "quick")
    args.name = args.name or unusual or Path(args.models).name
    return args


def watcher(args: argparse.Namespace) -> watchers.Watcher:
    if args.mediapipe:
        return peer.mediapipe()
    if args.replay:
        return watchers.replay(RESULTS / args.replay / "observations")
    keep = RESULTS / args.name / "observations" if args.keep else None
    return watchers.lidwatch(keep=keep, models=args.models)


def load_runs(name: str) -> parts.Runs:
    """Runs are appended as they end, so a stopped run resumes. A trial's last one counts."""
    path, runs = RESULTS / name / "runs.jsonl", {}
    for trial, run in map(json.loads, path.read_text().splitlines() if path.exists() else []):
        runs[trial] = Run(**run | {"alerts": [Alert(*alert) for alert in run["alerts"]]})
    return runs


def add_other_measures(board: Board, models: str) -> None:
    """These have no trials. Their modules import the monitor, which MediaPipe's Python lacks."""
    from tools.fit.drowsiness import left_out, watch_all
    from tools.measure.gaze import gaze_errors
    from tools.measure.mrl import read_rightly

    board["Drowsiness AUC, of 100"] = Figure(True, 75, left_out(watch_all())[0], 1)
    board["MRL eyes with glasses read rightly"] = Figure(True, 94, *read_rightly(models, True))
    near = gaze_errors(models) < 5  # Half of them are, if the median is.
    board["Simulated infrared gaze within 5°"] = Figure(True, 50, int(near.sum()), near.size)


def main() -> None:
    args, began = arguments(), time.monotonic()
    cv2.setNumThreads(0)
    folder = RESULTS / args.name
    folder.mkdir(parents=True, exist_ok=True)
    usual = peer.PARTS if args.mediapipe else parts.USUAL
    chosen = parts.select(args.parts or usual, args.only, args.quick)
    trials = {trial.name: trial for part in chosen.values() for trial in part}
    if not trials:
        sys.exit(f"No trial's name holds {args.only!r}.")
    if not args.show:
        skip = set(load_runs(args.name) if args.resume else ())
        skip |= {name for name in trials if args.mediapipe and not peer.PLAYED.search(name)}
        with (folder / "runs.jsonl").open("a", buffering=1) as file:
            for name, run in parts.play(chosen, watcher(args), skip, args.jobs):
                print(json.dumps([name, vars(run)]), file=file)

    runs = load_runs(args.name)
    board = parts.score(chosen, runs)
    if args.mediapipe:
        board = Board({name: board[name] for name in board if not peer.NOT_JUDGED.search(name)})
    elif not (args.parts or args.only or args.quick or args.show):
        add_other_measures(board, args.models)
    columns = {args.name: board.column()}
    columns |= {name: parts.score(chosen, load_runs(name)).column() for name in args.beside}
    stored = () if args.only else ["quick"] if args.quick else [RELEASE, PEER]
    columns |= {f"{name}, stored": load_column(name) for name in stored}
    print(table(board, columns))
    for name in stored[:1]:
        lines = board.worse(load_column(name))
        print(f"\nWorse than {name}: {'; '.join(lines) or 'no line'}.")
    if args.store:
        store_column(args.name, board.column())
    (folder / "failures.txt").write_text(sheets.listing(board, runs))
    if not args.no_sheets:
        sheets.draw(board, trials, runs, folder / "sheets")
    took = f"{time.monotonic() - began:.0f} s, and {sum(os.times()[:4]):.0f} s of processor time"
    print(f"Failures are in {folder}. It took {took}.")


if __name__ == "__main__":
    main()
