"""Who is scored: a lidwatch monitor, or its fatigue rules alone on kept observations.

To fit the rules, play the trials once with `--keep`. Then `judged(trial, kept(folder, trial),
judge)` gives a trial's run without touching a pixel.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from edge.feedback import VehicleState
from edge.frames import Frame
from edge.observations import Observation
from edge.office.evaluate.run import Run, summarise
from tools.scoreboard.trials import Trial

Watcher = Callable[[Trial], Run]


def lidwatch(keep: Path | None = None, models: str = "default") -> Watcher:
    """`keep` gets the observations."""
    from edge.monitor import Monitor
    from edge.office.evaluate.folder import watch
    from edge.settings import Settings

    def run(trial: Trial) -> Run:
        monitor, seen = Monitor(Settings(models=models)), []

        def frames() -> Iterator[Frame]:
            for index, (t, pixels) in enumerate(trial.frames()):
                yield Frame(pixels, t, index)
                if keep:  # The monitor may reuse the parts of an observation.
                    seen.append(pickle.dumps(monitor.observation))

        run = summarise(watch(frames(), monitor, trial.speed_kmh), trial.ends_at_alarm and not keep)
        if keep:
            keep.mkdir(parents=True, exist_ok=True)
            trial.path(keep, ".pickle").write_bytes(pickle.dumps(seen))
        return run

    return run


def kept(folder: Path, trial: Trial) -> list[Observation]:
    if not (path := trial.path(folder, ".pickle")).exists():
        raise SystemExit(f"{folder} lacks {trial.name}: play that part with --keep first.")
    return list(map(pickle.loads, pickle.loads(path.read_bytes())))


def judged(trial: Trial, observations: Iterable[Observation], judge: Any) -> Run:
    def events() -> Iterator[Any]:
        vehicle = VehicleState(speed_kmh=trial.speed_kmh)
        for observation in observations:
            yield from judge.judge(observation, vehicle, 0.0)
        yield from judge.finish()

    return summarise(events(), trial.ends_at_alarm)


def replay(folder: Path) -> Watcher:
    from edge.fatigue.judge import Judge
    from edge.settings import Settings

    return lambda trial: judged(trial, kept(folder, trial), Judge(Settings()))
