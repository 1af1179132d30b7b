"""Fits what tells a sleep from a look down, on real clips and on grafted sleepers.

    python -m tools.scoreboard awake trucks drives blinks grafts cab gaze --keep
    python -m tools.fit.states
    python -m tools.scoreboard awake trucks drives blinks grafts cab gaze --show --name left-out

The second command writes the model, and judges each person with a model fitted on the others.
`sealed` people are never fitted on.
"""

import json
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from edge.fatigue import Policy
from edge.fatigue.judge import Judge
from edge.fatigue.lids import SURE
from edge.fatigue.situation import TICK_S
from edge.fatigue.states import Signs, SleepModel
from edge.feedback import VehicleState
from edge.models.fitted import fitted_path
from edge.office.evaluate import rules
from edge.settings import Settings
from tools.data import BUILD
from tools.scoreboard import parts, videos, watchers
from tools.scoreboard.cab import WORSE
from tools.scoreboard.grafts import AWAKE_S
from tools.scoreboard.trials import Trial

PARTS = ("awake", "trucks", "drives", "blinks", "grafts", "cab", "gaze")
KEPT, LEFT_OUT = BUILD / "scoreboard/default/observations", BUILD / "scoreboard/left-out"
DIRECTIONS = np.array([1 if name in ("lids", "age") else -1 for name in Signs._fields])
"""Whether each sign speaks for sleep or against it."""
PRIOR_WEIGHT, SHRINKAGE = 3.0, 0.01
"""So few people could teach nonsense, so all signs weigh the same until they show otherwise."""
ON_TIME_S = 1.4
AT_ONCE_SHARE, ON_TIME_SHARE, STILL_SHARE = 0.75, 0.95, 0.7
"""Of the sleepers: those that alarm at 1 s, by `ON_TIME_S`, and that count as still."""


class Example(NamedTuple):
    """The signs of one spell of low lids, from its first second to its third."""

    person: str
    asleep: bool
    signs: np.ndarray


def is_asleep(trial: Trial, t: float) -> bool | None:
    """None where either answer is right: in a yawn, a busy face or a bad picture, or if unsure."""
    if ":" in trial.way:
        grafted = "asleep" in trial.way and t > AWAKE_S
        excused = trial.way.startswith("busy") or trial.way.endswith(tuple(WORSE))
        return None if grafted and excused else grafted
    labels = videos.labels(trial.file)
    if not rules.near(t, labels.possible("shut", "yawn")):
        return False
    shut = rules.near(t, labels.sure("shut")) and not rules.near(t, labels.possible("yawn"))
    return shut or None


def examples(trial: Trial) -> Iterator[Example]:
    limits, vehicle = Settings().fatigue, VehicleState(speed_kmh=trial.speed_kmh)
    policy, spells = Policy(limits), {}
    for seen in watchers.kept(KEPT, trial):
        policy.observe(seen, vehicle)
        low = policy.states.low
        if low and low.seen_s and limits.microsleep_s <= low.length_s < limits.sleep_s:
            _, ticks = spells.setdefault(low.since, (is_asleep(trial, seen.t), {}))
            ticks.setdefault(int(low.length_s / TICK_S), low.signs)
    for asleep, ticks in spells.values():
        if asleep is not None:
            yield Example(trial.person, asleep, np.array(list(ticks.values())))


def fit(spells: list[Example]) -> SleepModel:
    """A logistic regression in which both answers weigh the same, and within each every person."""
    own = Counter((spell.person, spell.asleep) for spell in spells)
    people = Counter(asleep for _, asleep in own)
    shares = np.array([1 / own[s.person, s.asleep] / people[s.asleep] for s in spells])
    # A sleep matters only until it must have alarmed, and a look down for as long as it lasts.
    rows = [s.signs[: round((ON_TIME_S - 1) / TICK_S) + 1 if s.asleep else None] for s in spells]
    sizes = np.array([len(row) for row in rows])
    x = np.column_stack([np.concatenate(rows), np.ones(sizes.sum())])
    y, weight = np.repeat([s.asleep for s in spells], sizes), np.repeat(shares / sizes, sizes)
    free = np.array([name != "age" for name in (*Signs._fields, "bias")])
    prior = np.append(PRIOR_WEIGHT * DIRECTIONS, 0) * free
    w, penalty = prior.copy(), np.append(np.full(len(Signs._fields), SHRINKAGE), 0)
    for _ in range(12):
        p = 1 / (1 + np.exp(-x @ w))
        slope = x.T @ (weight * (p - y)) + penalty * (w - prior)
        curve = x.T @ (x * (weight * p * (1 - p))[:, None]) + np.diag(penalty)
        w[free] -= np.linalg.solve(curve[np.ix_(free, free)], slope[free])
    # The bar falls as a spell ages: most sleepers pass it at once, and nearly all are on time.
    sleepers = [row for row, spell in zip(rows, spells, strict=True) if spell.asleep]
    at_once = np.quantile([row[0] @ w[:-1] for row in sleepers], 1 - AT_ONCE_SHARE)
    last, age = np.array([row[-1] for row in sleepers]), Signs._fields.index("age")
    needed = (at_once - last @ w[:-1]) / last[:, age].clip(1e-3)
    # Waiting proves no more than one sure frame, or a few unreadable sleepers would set the bar.
    w[age] = np.quantile(needed, ON_TIME_SHARE).clip(0, SURE)
    still = np.quantile([Signs(*row[-1]).activity for row in sleepers], STILL_SHARE)
    return SleepModel(w[:-1].round(2).tolist(), *np.round([-at_once, still], 2).tolist())


def main() -> None:
    trials = {trial.name: trial for part in parts.select(PARTS).values() for trial in part}
    spells = [e for trial in trials.values() if trial.fold == "fit" for e in examples(trial)]
    model = fit(spells)
    fitted_path("states").write_text(json.dumps(model._asdict()) + "\n")
    counts = Counter(spell.asleep for spell in spells)
    print(f"Fitted on {counts[True]} sleeps and {counts[False]} other spells: {model}")
    people = {spell.person for spell in spells}
    models = {name: fit([spell for spell in spells if spell.person != name]) for name in people}
    LEFT_OUT.mkdir(exist_ok=True)
    with (LEFT_OUT / "runs.jsonl").open("w") as file:
        for name, trial in trials.items():
            judge = Judge(Settings(), models.get(trial.person, model))
            run = watchers.judged(trial, watchers.kept(KEPT, trial), judge)
            print(json.dumps([name, vars(run)]), file=file)


if __name__ == "__main__":
    main()
