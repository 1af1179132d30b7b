"""Semi-synthetic looks at 80 km/h: held pictures of turned eyes, and two real looks down."""

from collections.abc import Iterator
from functools import partial

from edge.office.evaluate.run import CLOSURES, Run
from tools.data import data_folder, read_grey
from tools.scoreboard.figures import Board, Failure
from tools.scoreboard.trials import ROAD_KMH, Frames, Trial, catalogue, clip, noisy, played

FPS, AHEAD_S, LOOK_S, WARN_BETWEEN_S = 10, 5, 5, (2, 3.6)
LOOKS = {"centre": "ahead", "left": "aside", "right": "aside"}
LOOKS |= {"down_left": "down", "down_right": "down"}
LOOKER, LOOP, LOOPED_S = "drives/p56_3.mp4", (4.3, 6.0), 13


def gazing(file: str) -> Frames:
    """The session's other `centre` pictures in turn, and then this one."""
    faces = catalogue("gaze")
    own = (name for name in faces if faces[name]["session"] == faces[file]["session"])
    ahead = [name for name in own if faces[name]["look"] == "centre" and name != file] or [file]
    pictures = [read_grey(data_folder() / name) for name in (*ahead, file)]
    for index in range((AHEAD_S + LOOK_S) * FPS):
        yield index / FPS, pictures[min(index * len(ahead) // (AHEAD_S * FPS), len(ahead))]


def gaze_trials() -> Iterator[Trial]:
    for file, face in catalogue("gaze").items():
        if look := LOOKS.get(face["look"]):
            yield Trial(file, look, lambda file=file: noisy(gazing(file)), speed_kmh=ROAD_KMH)


def score_gaze(board: Board, trial: Trial, run: Run) -> None:
    where = Failure(trial.name, AHEAD_S + 0.5)
    if trial.way == "ahead":
        board.avoid("Gaze: looks ahead that raise an alert", bool(run.alerts), where, 2)
        return
    soonest, latest = WARN_BETWEEN_S
    warned = any(soonest <= round(t - AHEAD_S, 3) <= latest for t in run.starts("distracted"))
    aim = 90 if trial.way == "down" else 80
    board.want(f"Gaze: looks {trial.way} that raise distracted", warned, where, aim)
    if trial.way == "down":
        alarmed = bool(run.starts(*CLOSURES))
        board.avoid("Gaze: looks down that raise a closure alarm", alarmed, where, 3)


def looped(file: str, loop: tuple[float, float], seconds: float) -> Frames:
    """The clip up to the loop, and then the loop over and over."""
    frames, (start, end) = clip(file), loop
    step = frames[-1][0] / (len(frames) - 1)
    before = [pixels for t, pixels in frames if t < start]
    inside = [pixels for t, pixels in frames if start <= t < end]
    pictures = before + [inside[n % len(inside)] for n in range(round(seconds / step))]
    return ((index * step, pixels) for index, pixels in enumerate(pictures))


LONG_LOOKS = {
    Trial(LOOKER, "looped", partial(looped, LOOKER, LOOP, LOOPED_S), speed_kmh=ROAD_KMH): LOOP[0],
    played("drives/p17_2.mp4"): 1.9,
}
"""When each look begins. In the second, the driver then bends down."""


def score_long_look(board: Board, trial: Trial, run: Run) -> None:
    due = LONG_LOOKS[trial] + 3.5
    warned = any(a.kind == "distracted" and a.start <= due < a.end for a in run.alerts)
    board.want(f"Warned within 3.5 s: {trial.name}", warned, Failure(trial.name, due), 100)
