"""Semi-synthetic: random pairs of faults, played on grafted sleepers and on the same people awake.

Whatever else goes wrong, a sleep must not pass in silence.
"""

import random
from collections.abc import Iterator
from functools import partial

from edge.office.evaluate.run import CLOSURES, FAULTS, Run
from tools.scoreboard import grafts
from tools.scoreboard.field.faults import DRAWN, Stage, staged
from tools.scoreboard.figures import Board, Failure
from tools.scoreboard.trials import Trial

DRAWS, ONSET_S, ASLEEP_S, MOST_SILENCE_S = 1000, 7, 11, 10


def draw(seed: int) -> list[str]:
    """The first draws stay the same however many follow."""
    return sorted(random.Random(seed).sample(DRAWN, 2))


def campaign_trials() -> Iterator[Trial]:
    people = grafts.sleepers()
    for seed in range(DRAWS):
        sleeper, faults, speed = people[seed % len(people)], draw(seed), (90, None)[seed // 4 % 2]
        for who, asleep in (("asleep", True), ("awake", False)):
            frames = partial(staged, sleeper, faults, Stage(ONSET_S, asleep, seed), ASLEEP_S)
            way = f"draw {seed:03} {who}: {' + '.join(faults)}"
            # A sleep is played out, since its alarm might end too soon.
            yield Trial(sleeper.file, way, frames, ends_at_alarm=not asleep, speed_kmh=speed)


def passed_in_silence(run: Run) -> bool:
    longest, quiet_since = 0.0, float(ONSET_S)
    for alert in sorted(run.alerts, key=lambda alert: alert.start):
        if alert.kind in CLOSURES + FAULTS:
            longest = max(longest, alert.start - quiet_since)
            quiet_since = max(quiet_since, alert.end)
    return max(longest, ONSET_S + ASLEEP_S - quiet_since) >= MOST_SILENCE_S


def score_campaign(board: Board, trial: Trial, run: Run) -> None:
    alarms = run.starts(*CLOSURES)
    if " awake: " in trial.way:
        where = Failure(trial.name, min(alarms, default=None))
        board.avoid("Campaign: people awake who alarm", bool(alarms), where, 1)
    else:
        where = Failure(trial.name, ONSET_S + 1)
        board.avoid("Campaign: sleeps that pass in silence", passed_in_silence(run), where, 0)
