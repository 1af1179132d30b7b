"""Fits the drowsiness score on the eyelid traces, and scores it with each person left out.

The weights are fixed in standard deviations: with 17 people, weights fitted to reaction times do
worse on people left out. The fit finds each sign's spread, and places the alert where the
sleepiest moment of a new rested person is expected to stay under it.
"""

import json
import math
import statistics
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from edge.capture.trace import read_trace
from edge.events import Alert, AlertKind, Status
from edge.fatigue import Policy
from edge.fatigue.drowsiness import DrowsinessModel, Signs
from edge.feedback import VehicleState
from edge.models.fitted import fitted_path
from edge.settings.fatigue import FatigueSettings
from tools.data import data_folder, read_rows

# Glare and the instruments lower the lids too, so drooping alone is capped under the alert. Blinks
# brisker than anybody's must not cancel other signs. One long closure a minute is no sign.
LEAST, MOST = Signs(0, 1, 0.1, 0.1, 0, 0, 15), Signs(1, 60, 1, 1, 0.4, 60, 40)
SHARES = Signs(1.0, 0, 0.5, 0.5, 1.0, 0, 0)
JUDGED = Signs(0, 5.0, 0, 0, 0, 1.3, 0.4)
"""In log odds, for the signs that the traces are too few to fit. Each can warn by itself."""
LOGIT_PER_DEVIATION = 1.5
RESTED_DEVIATIONS = 1.83
"""Student's t for 19 in 20 new people, from 14, with an allowance for the mean's own error."""
SLOW_REACTION_S, SCORED_FROM_S = 0.5, 60.0


@dataclass
class Trace:
    """The signs each second, as the monitor itself measures them."""

    name: str
    times: list[float] = field(default_factory=list)
    signs: list[Signs] = field(default_factory=list)
    first_microsleep: float | None = None

    @property
    def person(self) -> str:
        return self.name.split("_")[0]

    @property
    def rested(self) -> bool:
        return "_test1" in self.name


def watch(path: Path) -> Trace:
    policy, vehicle, trace = Policy(FatigueSettings()), VehicleState(), Trace(path.stem)
    for observation in read_trace(path):
        for event in policy.observe(observation, vehicle)[1:]:
            if isinstance(event, Status) and policy.drowsiness.signs:
                trace.times.append(event.t)
                trace.signs.append(policy.drowsiness.signs)
            elif isinstance(event, Alert) and event.kind is AlertKind.MICROSLEEP:
                trace.first_microsleep = trace.first_microsleep or event.t
    return trace


def watch_all() -> list[Trace]:
    return [watch(path) for path in sorted((data_folder() / "eyelids").glob("*.csv.gz"))]


def fit(traces: list[Trace]) -> DrowsinessModel:
    rested = [trace for trace in traces if trace.rested]
    usual = np.median([signs for trace in rested for signs in trace.signs], axis=0)
    model = DrowsinessModel(usual.round(3).tolist(), list(LEAST), list(MOST), [], 0.0)
    everyone = np.array([model.scaled(signs) for trace in traces for signs in trace.signs])
    weights = SHARES / (everyone.std(axis=0) + 1e-9)
    weights = weights * LOGIT_PER_DEVIATION / (everyone @ weights).std() + JUDGED
    model = model._replace(weights=weights.round(3).tolist())
    peaks = [max(map(model.log_odds, trace.signs)) for trace in rested]
    alert_at = statistics.mean(peaks) + RESTED_DEVIATIONS * statistics.stdev(peaks)
    on = FatigueSettings().drowsy_on
    return model._replace(bias=round(math.log(on / (1 - on)) - alert_at, 3))


def left_out(traces: list[Trace]) -> tuple[float, list[bool], list[bool]]:
    """The AUC; whether each rested trace raised an alert; whether each microsleep was foretold."""
    stimuli = read_rows(data_folder() / "eyelids" / "reactions.csv")
    people, on = {trace.person for trace in traces}, FatigueSettings().drowsy_on
    models = {name: fit([t for t in traces if t.person != name]) for name in people}
    slow, quick, false, early = [], [], [], []
    for trace in traces:
        scores = np.array([models[trace.person].log_odds(signs) for signs in trace.signs])
        for row in stimuli:
            if row["file"] == trace.name and float(row["t"]) >= SCORED_FROM_S:
                before = scores[np.searchsorted(trace.times, float(row["t"])) - 1]
                (slow if float(row["reaction_s"]) > SLOW_REACTION_S else quick).append(before)
        drowsy_at = np.array(trace.times)[scores >= math.log(on / (1 - on))]
        if trace.rested:
            false.append(bool(len(drowsy_at) or trace.first_microsleep))
        if trace.first_microsleep:
            early.append(bool((drowsy_at < trace.first_microsleep).any()))
    return float(np.sign(np.subtract.outer(slow, quick)).mean() + 1) / 2, false, early


def main() -> None:
    traces = watch_all()
    fitted_path("drowsiness").write_text(json.dumps(fit(traces)._asdict()) + "\n")
    auc, false, early = left_out(traces)
    print(f"With each person left out, the AUC is {auc:.3f}.")
    print(f"{sum(false)} of {len(false)} rested traces raise an alert.")
    print(f"`drowsy` comes before {sum(early)} of {len(early)} first microsleeps.")


if __name__ == "__main__":
    main()
