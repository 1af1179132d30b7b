"""Real video: the drives played three ways, blinks, and other frame rates and encodings."""

import os
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import cv2

from tools.data import BUILD, data_folder
from tools.scoreboard import rules
from tools.scoreboard.figures import Board, Failure
from tools.scoreboard.rules import Run, Span
from tools.scoreboard.trials import (
    Frames,
    Trial,
    at_rate,
    clip,
    decode,
    dimmed,
    each,
    noisy,
    rows,
    scaled,
)

AS_IT_IS, ROAD_KMH = "as it is", 80.0
X264 = "-an -fps_mode passthrough -c:v libx264 -preset ultrafast -crf 23 -threads 1"
# Both from the data's notes: acted nodding and fluttering lids; a rim across the eyes.
ALARMS_NOT_COUNTED, MAY_GIVE_A_FAULT = ("p44_1", "p12_1"), "p19_1"


def reencoded(file: str) -> Frames:
    """Encoding is slow, so the copy is kept."""
    path = BUILD / "scoreboard" / "reencoded" / f"{Path(file).stem}.mkv"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(f".{os.getpid()}.mkv")
        command = ["ffmpeg", "-nostdin", "-v", "error", "-y", "-i", str(data_folder() / file)]
        subprocess.run([*command, *X264.split(), str(unfinished)], check=True)
        unfinished.rename(path)
    return decode(path)


WAYS: dict[str, Callable[[str], Frames]] = {
    AS_IT_IS: clip,
    "mirrored": lambda file: each(clip(file), lambda pixels: cv2.flip(scaled(pixels, 0.85), 1)),
    "dim": lambda file: noisy(each(clip(file), lambda pixels: dimmed(pixels, 0.5)), 4),
}
CONVERSIONS: dict[str, Callable[[str], Frames]] = {
    "10 fps": lambda file: at_rate(clip(file), 10),
    "15 fps": lambda file: at_rate(clip(file), 15),
    "60 fps": lambda file: at_rate(clip(file), 60),
    "half size": lambda file: each(clip(file), lambda pixels: scaled(pixels, 0.5)),
    "re-encoded": reencoded,
}


def played(file: str, way: str = AS_IT_IS) -> Trial:
    about, frames = clips().get(file, {}), partial((WAYS | CONVERSIONS)[way], file)
    speed = ROAD_KMH if file.startswith(("drives", "trucks")) else None
    return Trial(file, way, frames, False, about.get("person", ""), about.get("fold", "fit"), speed)


@cache
def clips() -> dict[str, dict[str, str]]:
    """Each real clip's row of its set's `clips.csv`."""
    return {
        f"{name}/{row['file']}": row
        for name in ("drives", "awake", "trucks")
        for row in rows(data_folder() / name / "clips.csv")
    }


def video_trials(data_set: str) -> Iterator[Trial]:
    return (played(file, way) for file in clips() if file.startswith(data_set) for way in WAYS)


@cache
def drives() -> dict[str, dict[str, str]]:
    return {f"drives/{row['file']}": row for row in rows(data_folder() / "drives" / "clips.csv")}


@cache
def spans() -> dict[tuple[str, str], list[Span]]:
    """By file and kind."""
    found = defaultdict(list)
    for row in rows(data_folder() / "drives" / "spans.csv"):
        found[f"drives/{row['file']}", row["kind"]].append((float(row["start"]), float(row["end"])))
    for row in rows(data_folder() / "blinks" / "blinks.csv"):
        found[f"blinks/{row['file']}", "blink"].append((float(row["start_s"]), float(row["end_s"])))
    return found


def drive_trials() -> Iterator[Trial]:
    return (played(file, way) for file in drives() for way in WAYS)


def score_drive(board: Board, trial: Trial, run: Run) -> None:
    name, stem, about = trial.name, Path(trial.file).stem, drives()[trial.file]
    shut, yawns = spans()[trial.file, "shut"], spans()[trial.file, "yawn"]
    excused = stem == MAY_GIVE_A_FAULT and bool(run.starts(*rules.FAULTS))
    false = [] if stem in ALARMS_NOT_COUNTED else rules.false_alarms(run, shut + yawns)
    half = ": odd people" if int(about["person"][1:]) % 2 else ": even people"
    for people, (on_time, sleep, per_hour, f1) in (("", (95, 100, 1, 90)), (half, [None] * 4)):
        for span in rules.must_alarm(shut, yawns):
            hit, where = rules.on_time(run, span[0]) or excused, Failure(name, span[0] + 1)
            board.want(f"Closures alarmed on time{people}", hit, where, on_time)
        for span in rules.lasting(shut, rules.MUST_REACH_SLEEP_S):
            hit, where = rules.reaches_sleep(run, span) or excused, Failure(name, span[0] + 2)
            board.want(f"Long closures that reach sleep{people}", hit, where, sleep)
        failures, hours = [Failure(name, t) for t in false], run.seconds / 3600
        board.add(
            f"False closure alarms an hour{people}", len(false), hours, failures, per_hour, False
        )
        board.f1(f"Yawn F1{people}", name, run.yawns, yawns, 0, f1)
    if stem == MAY_GIVE_A_FAULT:
        board.avoid(f"Plays of {stem} passed for raising a fault", excused, Failure(name))
    for yawn in yawns:
        early = rules.alarms_in_yawn(run, yawn, shut)
        board.avoid(
            "Yawns called a microsleep", bool(early), Failure(name, min(early, default=0)), 0
        )
    tags = set(about["tags"].split())
    if tags & {"talking", "laughing"}:
        drowsy = run.starts("drowsy")
        where = Failure(name, min(drowsy, default=0))
        board.avoid("Talking or laughing clips that raise drowsy", bool(drowsy), where, 0)
    if "sunglasses" in tags:
        judged = run.states.count("o") + run.states.count("s")
        failures = [Failure(name)] * (judged > 0.02 * len(run.states))
        board.add(
            "Sunglasses judged: frames of drives", judged, len(run.states), failures, 2, False
        )
        unseen = bool(run.starts("driver_unseen"))
        board.want("Sunglasses clips that raise driver_unseen", unseen, Failure(name), 100)


def blink_trials() -> Iterator[Trial]:
    paths = sorted((data_folder() / "blinks").iterdir())
    return (played(f"blinks/{path.name}") for path in paths if path.suffix != ".csv")


def score_blinks(board: Board, trial: Trial, run: Run) -> None:
    name = f"Blink F1: {'ZJU' if trial.file.endswith('.avi') else 'Talking Face'}"
    board.f1(name, trial.name, run.blinks, spans()[trial.file, "blink"], rules.BLINK_WITHIN_S, 98)


def conversion_trials() -> Iterator[Trial]:
    clips = [f"clips/{path.name}" for path in sorted((data_folder() / "clips").iterdir())]
    files = [*drives(), *clips, "blinks/talking_face.webm"]
    return (played(file, way) for file in files for way in (AS_IT_IS, *CONVERSIONS))


def score_conversions(board: Board, trials: list[Trial], runs: dict[str, Run]) -> None:
    name = "Clips whose alerts stay the same"
    for file in dict.fromkeys(trial.file for trial in trials):
        original, failures = runs.get(played(file).name), []
        converted = [t for t in trials if t.file == file and t.way != AS_IT_IS]
        if original is None or not converted:
            continue
        for trial in converted:
            run = runs[trial.name]
            odd = (a.start for a in run.alerts + original.alerts)
            where, same = Failure(trial.name, min(odd, default=0)), rules.same_alerts(run, original)
            board.want(f"{name}: {trial.way}", same, where)
            failures += [where] * (not same)
        board.add(name, not failures, 1, failures[:1], 97, good=True)
