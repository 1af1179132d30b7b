"""Real video: labelled clips played three ways, blinks, and other frame rates and encodings."""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import product

from edge.office.evaluate import rules
from edge.office.evaluate.labels import Label, Labels, read_spans
from edge.office.evaluate.rules import Measure
from edge.office.evaluate.run import CLOSURES, Run, Span
from tools.data import data_folder, read_rows
from tools.scoreboard.figures import IN_ALL, PER_HOUR, Board, Failure, Figure
from tools.scoreboard.trials import AS_IT_IS, CONVERSIONS, WAYS, Trial, catalogue, played

ALARMS_NOT_COUNTED = ("p44_1.mp4", "p12_1.mp4")
"""By the data's notes: one acts nodding off, and the other flutters the lids."""
LABEL_ERROR_S, SAME_WITHIN_S = 0.3, 1.0
OF_TALKERS = {Measure.FALSE_ALARM, Measure.FALSE_SLEEP}
"""Their looks are not labelled."""
OF_DRIVERS = set(Measure) - {Measure.FALSE_SLEEP}
AIMS = {
    "Awake: false closure alarms an hour": 4,
    "Awake as it is: false closure alarms an hour": 4,
    "Awake: false alarms that reach sleep in all": 0,
    "Awake as it is: false alarms that reach sleep in all": 0,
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


def video_trials(data_set: str) -> Iterator[Trial]:
    return (played(file, way) for file in catalogue(data_set) for way in WAYS)


@cache
def _labels(data_set: str) -> defaultdict[str, Labels]:
    folder = data_folder() / data_set
    found = defaultdict(Labels)
    if (folder / "spans.csv").exists():
        found = read_spans(folder / "spans.csv")
    for row in read_rows(folder / "blinks.csv") if data_set == "blinks" else ():
        found[row["file"]].append(Label("blink", float(row["start_s"]), float(row["end_s"])))
    for name in ALARMS_NOT_COUNTED if data_set == "drives" else ():
        found[name].append(Label("shut", 0, math.inf, sure=False))
    return found


def labels(file: str) -> Labels:
    data_set, name = file.split("/")
    return _labels(data_set)[name]


def score_video(board: Board, trial: Trial, run: Run) -> None:
    """Each line is also given for the clips as they are, without the other two ways."""
    title = trial.file.split("/")[0].capitalize()
    headings, found = [title], list(rules.findings(run, labels(trial.file)))
    if trial.way == AS_IT_IS:
        headings.append(f"{title} {AS_IT_IS}")
        read = Figure(True, None, run.frames_read, len(run.states))
        board.add(f"{title} {AS_IT_IS}: frames with the eyes read", read)
    for heading, measure in product(headings, OF_TALKERS if title == "Awake" else OF_DRIVERS):
        own, name = [f for f in found if f.measure is measure], f"{heading}: {measure}"
        if measure in rules.AWAITED:
            for event in own:
                board.want(name, not event.wrong, Failure(trial.name, event.t + 1), AIMS.get(name))
        else:
            name += f" {IN_ALL if f'{name} {IN_ALL}' in AIMS else PER_HOUR}"
            false = [Failure(trial.name, alert.t) for alert in own]
            board.add(name, Figure(False, AIMS.get(name), len(false), run.seconds / 3600, false))
    if title == "Drives":
        _score_drive(board, trial, run)


def score_f1(board: Board, name: str, trial: Trial, found: list[Span], kind: str) -> None:
    """F1 is the share of all events, found or labelled, that have a match."""
    labelled = labels(trial.file).sure(kind)
    false, missed = rules.match(found, labelled, rules.BLINK_WITHIN_S if kind == "blink" else 0)
    for span in found + labelled:
        where = Failure(trial.name, sum(span) / 2)
        board.want(name, span not in false + missed, where, AIMS.get(name))


def _score_drive(board: Board, trial: Trial, run: Run) -> None:
    name = trial.name
    score_f1(board, "Yawn F1", trial, run.yawns, "yawn")
    if trial.way == AS_IT_IS:
        score_f1(board, f"Yawn F1 ({AS_IT_IS})", trial, run.yawns, "yawn")
    for yawn in labels(trial.file).sure("yawn"):
        early = alarms_in_yawn(run, yawn, labels(trial.file).sure("shut"))
        where = Failure(name, min(early, default=0))
        board.avoid("Yawns that sound an alarm within 3 s", bool(early), where)
        other = [a for a in run.alerts if a.kind in CLOSURES and a.cause != "yawn"]
        miscalled = any(rules.near(alarm.start, [yawn]) for alarm in other)
        board.avoid("Yawns with an alarm without the cause yawn", miscalled, Failure(name), 0)
    tags = set(catalogue("drives")[trial.file]["tags"].split())
    if tags & {"talking", "laughing"}:
        drowsy = run.starts("drowsy")
        where = Failure(name, min(drowsy, default=0))
        board.avoid("Talking or laughing clips that raise drowsy", bool(drowsy), where, 0)
    if "sunglasses" in tags:
        judged, frames = run.frames_read, len(run.states)
        failures = [Failure(name)] * (judged > 0.02 * frames)
        board.add("Sunglasses judged: frames of drives", Figure(False, 2, judged, frames, failures))
        unseen = bool(run.starts("driver_unseen"))
        board.want("Sunglasses clips that raise driver_unseen", unseen, Failure(name), 100)


def alarms_in_yawn(run: Run, yawn: Span, shut: list[Span]) -> list[float]:
    """Those raised before the eyes had been shut for 3 s."""
    earned = [(a + rules.SLEEP_S - LABEL_ERROR_S, b + rules.NEAR_S) for a, b in shut]
    starts = (steps[0] for steps in rules.alarms(run))
    return [t for t in starts if rules.near(t, [yawn]) and not any(a <= t <= b for a, b in earned)]


def blink_trials() -> Iterator[Trial]:
    paths = sorted((data_folder() / "blinks").iterdir())
    return (played(f"blinks/{path.name}") for path in paths if path.suffix != ".csv")


def score_blinks(board: Board, trial: Trial, run: Run) -> None:
    name = f"Blink F1: {'ZJU' if trial.file.endswith('.avi') else 'Talking Face'}"
    score_f1(board, name, trial, run.blinks, "blink")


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
    name, changed = "Clips whose alerts stay the same", defaultdict(list)
    for trial in (trial for trial in trials if trial.way != AS_IT_IS):
        run, original = runs[trial.name], runs.get(played(trial.file).name, Run())
        where = Failure(trial.name, min((a.start for a in run.alerts + original.alerts), default=0))
        board.want(f"{name} ({trial.way})", same := same_alerts(run, original), where)
        changed[trial.file] += [] if same else [where]
    for failures in changed.values():
        board.add(name, Figure(True, 97, not failures, 1, failures[:1]))
