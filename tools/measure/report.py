"""How long the report of a 12-hour trip takes, and how large it is. The events are invented."""

import argparse
import math
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec

from edge.events import (
    Alert,
    AlertKind,
    Blink,
    Event,
    EyeReport,
    FrameEvent,
    Health,
    Status,
    Summary,
)
from edge.observations import EyeState, Mode

DEPARTURE = datetime(2026, 3, 9, 17, 30, tzinfo=UTC)
EVIDENCE: dict[AlertKind, dict[str, float | str]] = {
    AlertKind.DISTRACTED: {"cause": "long_glance", "away_s": 3.0, "yaw": -41.5, "pitch": -8.0},
    AlertKind.DRIVER_UNSEEN: {"cause": "eyes_hidden"},
    AlertKind.MICROSLEEP: {"closed_s": 1.0},
    AlertKind.DROWSY: {
        "drowsiness": 0.64,
        "perclos": 0.09,
        "long_closures_per_min": 3.2,
        "blink_s": 0.41,
        "reopening_s": 0.33,
        "droop": 0.21,
    },
}
LASTING_S = {
    AlertKind.DISTRACTED: 3,
    AlertKind.DRIVER_UNSEEN: 50,
    AlertKind.MICROSLEEP: 2,
    AlertKind.DROWSY: 55,
}


def invented_trip(hours: float, alert_every_s: int, fps: int = 0) -> Iterator[Event]:
    """An evening's drive into the night, with a driver who tires."""
    chance = random.Random(1)
    seconds, live, ends, wander = round(hours * 3600), None, 0, 0.0
    eye = EyeReport(311.2, 251.0, EyeState.OPEN, 0.97)
    for t in range(1, seconds + 1):
        mode = Mode.VISIBLE if t < seconds / 4 else Mode.INFRARED
        for index in range((t - 1) * fps, t * fps):
            yield FrameEvent(round(index / fps, 3), index, mode, (eye, eye))
        if t % 4 == 0:
            yield Blink(t - 0.5, 0.18)
        wander += chance.gauss(0, 0.004) - wander / 300
        drowsiness = min(max(0.15 + 0.55 * math.sin(2 * t / seconds) ** 8 + wander, 0), 1)
        if live and t >= ends:
            yield Alert(t, live, "end", duration=LASTING_S[live] + 1.0)
            live = None
        elif not live and t % alert_every_s == 0 and t < seconds - 60:
            live = chance.choice(list(EVIDENCE)[: 4 if drowsiness > 0.5 else 2])
            ends, speed = t + LASTING_S[live], chance.uniform(25, 90)
            utc = (DEPARTURE + timedelta(seconds=t)).isoformat()
            yield Alert(t, live, "start", evidence=EVIDENCE[live], speed_kmh=speed, utc=utc)
        unseen = live is AlertKind.DRIVER_UNSEEN
        yield Status(
            t,
            live or "attentive",
            round(drowsiness**3 / 3, 3),
            round(drowsiness, 3) if t > 60 else None,
            round((ends - t) / 60 if unseen else chance.uniform(0.97, 1), 3),
            15.0,
            Mode.NONE if unseen else mode,
            "sim",
            Health("0.1.0", "invented", 60.0, 55.0, False),
        )
    yield Summary(seconds, seconds * 60, 0.2, "sim")


def write_events(path: Path, events: Iterator[Event]) -> Path:
    encode = msgspec.json.Encoder().encode
    with path.open("wb") as file:
        file.writelines(encode(event) + b"\n" for event in events)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, default=12)
    hours = parser.parse_args().hours
    print("| Input | Events | Wall | Processor | Page |\n|---|---|---|---|---|")
    for name, alert_every_s, fps in (
        ("an alert every 10 minutes", 600, 0),
        ("alerts back to back", 10, 0),
        ("with `--frames` at 60 a second", 600, 60),
    ):
        with tempfile.TemporaryDirectory() as folder:
            events, page = Path(folder, "trip.jsonl"), Path(folder, "trip.html")
            write_events(events, invented_trip(hours, alert_every_s, fps))
            began, used = time.perf_counter(), _children_seconds()
            subprocess.run([sys.executable, "-m", "edge", "report", events, "-o", page], check=True)
            print(
                f"| {name} | {events.stat().st_size / 1e6:.0f} MB "
                f"| {time.perf_counter() - began:.2f} s | {_children_seconds() - used:.2f} s "
                f"| {page.stat().st_size / 1e6:.2f} MB |"
            )


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    main()
