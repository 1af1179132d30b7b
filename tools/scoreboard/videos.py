"""Real video: labelled clips played three ways, blinks, and other frame rates and encodings."""

import math
import os
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import cv2

from edge.office.evaluate import rules
from edge.office.evaluate.labels import Label, Labels, read_spans
from edge.office.evaluate.rules import Measure
from edge.office.evaluate.run import Run, Span
from tools.data import BUILD, data_folder
from tools.scoreboard.figures import IN_ALL, PER_HOUR, Board, Failure
from tools.scoreboard.trials import (
    ROAD_KMH,
    Frames,
    Trial,
    at_rate,
    catalogue,
    clip,
    decode,
    dimmed,
    each,
    noisy,
    rows,
    scaled,
)

AS_IT_IS, ON_THE_ROAD = "as it is", ("drives", "trucks")
X264 = "-an -fps_mode passthrough -c:v libx264 -preset ultrafast -crf 23 -threads 1"
ALARMS_NOT_COUNTED = ("p44_1.mp4", "p12_1.mp4")
"""By the data's notes: one acts nodding off, and the other flutters the lids."""
SLEEP_S, LABEL_ERROR_S, SAME_WITHIN_S = 3.0, 0.3, 1.0
ALSO_AS_IT_IS = (Measure.ON_TIME, Measure.REACHED_SLEEP, Measure.FALSE_ALARM)
MEASURES = dict.fromkeys(ON_THE_ROAD, (*ALSO_AS_IT_IS, Measure.LOOK_WARNED, Measure.STRAY_WARNING))
MEASURES["awake"] = (Measure.FALSE_ALARM, Measure.FALSE_SLEEP)
AIMS = {
    "Awake: false closure alarms an hour": 4,
    "Awake as it is: false closure alarms an hour": 4,
    "Awake: false alarms that reach sleep in all": 0,
    "Trucks as it is: false closure alarms in all": 2,
    "Trucks: distracted alerts outside labelled looks an hour": 2,
    "Trucks: long looks that raise distracted": 90,
    "Drives: closures alarmed on time": 100,
    "Drives: long closures that reach sleep": 100,
    "Drives: false closure alarms an hour": 2,
    "Drives: distracted alerts outside labelled looks an hour": 2,
    "Drives: long looks that raise distracted": 90,
    "Yawn F1": 86.4,
    "Blink F1: ZJU": 98.1,
    "Blink F1: Talking Face": 95.6,
}
"""The F1 aims are one point under what release db3ce40 reached."""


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
    speed = ROAD_KMH if file.startswith(ON_THE_ROAD) else None
    return Trial(file, way, partial((WAYS | CONVERSIONS)[way], file), speed_kmh=speed)


def video_trials(data_set: str) -> Iterator[Trial]:
    return (played(file, way) for file in catalogue(data_set) for way in WAYS)


@cache
def _labels(data_set: str) -> defaultdict[str, Labels]:
    folder = data_folder() / data_set
    found = defaultdict(Labels)
    if (folder / "spans.csv").exists():
        found = read_spans(folder / "spans.csv")
    for row in rows(folder / "blinks.csv") if data_set == "blinks" else ():
        found[row["file"]].append(Label("blink", float(row["start_s"]), float(row["end_s"])))
    for name in ALARMS_NOT_COUNTED if data_set == "drives" else ():
        found[name].append(Label("shut", 0, math.inf, sure=False))
    return found


def labels(file: str) -> Labels:
    data_set, name = file.split("/")
    return _labels(data_set)[name]


def score_video(board: Board, trial: Trial, run: Run) -> None:
    """The closure lines are also given for the clips as they are, without the other two ways."""
    data_set, found = trial.file.split("/")[0], list(rules.findings(run, labels(trial.file)))
    title = data_set.capitalize()
    lines = [(title, measure) for measure in MEASURES[data_set]]
    if trial.way == AS_IT_IS:
        lines += [(f"{title} {AS_IT_IS}", m) for m in MEASURES[data_set] if m in ALSO_AS_IT_IS]
        name = f"{title} {AS_IT_IS}: frames with the eyes read"
        board.add(name, run.frames_read, len(run.states), [], None, good=True)
    for heading, measure in lines:
        own, name = [f for f in found if f.measure is measure], f"{heading}: {measure}"
        failures = [Failure(trial.name, f.t + (f.wrong != "false")) for f in own if f.wrong]
        if measure in rules.SHARES:
            board.add(name, len(own) - len(failures), len(own), failures, AIMS.get(name), True)
        else:
            name += f" {IN_ALL if f'{name} {IN_ALL}' in AIMS else PER_HOUR}"
            board.add(name, len(own), run.seconds / 3600, failures, AIMS.get(name), False)
    if data_set == "drives":
        _score_drive(board, trial, run)


def _score_drive(board: Board, trial: Trial, run: Run) -> None:
    name, yawns = trial.name, labels(trial.file).sure("yawn")
    board.f1("Yawn F1", name, run.yawns, yawns, 0, AIMS["Yawn F1"])
    if trial.way == AS_IT_IS:
        board.f1(f"Yawn F1 ({AS_IT_IS})", name, run.yawns, yawns, 0, None)
    for yawn in yawns:
        early = alarms_in_yawn(run, yawn, labels(trial.file).sure("shut"))
        where = Failure(name, min(early, default=0))
        board.avoid("Yawns called a microsleep", bool(early), where, 0)
    tags = set(catalogue("drives")[trial.file]["tags"].split())
    if tags & {"talking", "laughing"}:
        drowsy = run.starts("drowsy")
        where = Failure(name, min(drowsy, default=0))
        board.avoid("Talking or laughing clips that raise drowsy", bool(drowsy), where, 0)
    if "sunglasses" in tags:
        judged, frames = run.frames_read, len(run.states)
        failures = [Failure(name)] * (judged > 0.02 * frames)
        board.add("Sunglasses judged: frames of drives", judged, frames, failures, 2, False)
        unseen = bool(run.starts("driver_unseen"))
        board.want("Sunglasses clips that raise driver_unseen", unseen, Failure(name), 100)


def alarms_in_yawn(run: Run, yawn: Span, shut: list[Span]) -> list[float]:
    """Those raised before the eyes had been shut for 3 s."""
    earned = [(a + SLEEP_S - LABEL_ERROR_S, b + rules.NEAR_S) for a, b in shut]
    starts = (steps[0] for steps in rules.alarms(run))
    return [t for t in starts if rules.near(t, [yawn]) and not any(a <= t <= b for a, b in earned)]


def blink_trials() -> Iterator[Trial]:
    paths = sorted((data_folder() / "blinks").iterdir())
    return (played(f"blinks/{path.name}") for path in paths if path.suffix != ".csv")


def score_blinks(board: Board, trial: Trial, run: Run) -> None:
    name = f"Blink F1: {'ZJU' if trial.file.endswith('.avi') else 'Talking Face'}"
    blinks = labels(trial.file).sure("blink")
    board.f1(name, trial.name, run.blinks, blinks, rules.BLINK_WITHIN_S, AIMS[name])


def conversion_trials() -> Iterator[Trial]:
    clips = [f"clips/{path.name}" for path in sorted((data_folder() / "clips").iterdir())]
    files = [*catalogue("drives"), *clips, "blinks/talking_face.webm"]
    return (played(file, way) for file in files for way in (AS_IT_IS, *CONVERSIONS))


def same_alerts(a: Run, b: Run) -> bool:
    ours, theirs = sorted(a.alerts), sorted(b.alerts)
    return len(ours) == len(theirs) and all(
        x.kind == y.kind and abs(x.start - y.start) <= SAME_WITHIN_S
        for x, y in zip(ours, theirs, strict=True)
    )


def score_conversions(board: Board, trials: list[Trial], runs: dict[str, Run]) -> None:
    name = "Clips whose alerts stay the same"
    for file in dict.fromkeys(trial.file for trial in trials):
        converted = [t for t in trials if t.file == file and t.way != AS_IT_IS]
        if not converted:
            continue
        original, failures = runs.get(played(file).name, Run()), []
        for trial in converted:
            run = runs[trial.name]
            odd = (a.start for a in run.alerts + original.alerts)
            where, same = Failure(trial.name, min(odd, default=0)), same_alerts(run, original)
            board.want(f"{name} ({trial.way})", same, where)
            failures += [where] * (not same)
        board.add(name, not failures, 1, failures[:1], 97, good=True)
