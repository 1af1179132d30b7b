"""Two million frames with every output on, from 60 days of uptime. Exits 1 if anything drifts."""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from edge.observations import Mode
from tools.data import BUILD
from tools.measure.delivery_rig import Mosquitto, SerialHost, Subscriber, wait_until
from tools.measure.soak_drive import FPS, LAP_S, SCRIPTED, SIXTY_DAYS, save_lap
from tools.measure.speed import heading, row

REFERENCE_LAPS = 10
ON_TIME_S = 0.25
"""From the script, whose lids and head take that long to move."""
SAME_S = 0.05
"""From the run at time zero. A frame's rounded time can fall either side of a timer's limit."""
GROWTH_LIMITS = {
    "heap_mb": 2.0,
    "python_blocks": 1000,
    "handles": 0,
    "threads": 0,
    "journal_mb": 0.2,
}
SLOWING_LIMIT = 1.5

Event = dict[str, Any]


@dataclass
class Run:
    start: int
    laps: int
    alerts: list[Event]
    """From standard output, with `t` counted from the start."""
    delivered: dict[str, list[Event]]
    statuses: list[Event]
    summary: Event
    samples: list[dict[str, float]]
    """One for each lap."""


def play(folder: Path, start: int, laps: int) -> Run:
    """The monitor has a process to itself, so that what is kept here does not count as its own."""
    home = folder / str(start)
    home.mkdir()
    # A time namespace moves the kernel's own clocks, for every thread and library.
    aged = ("unshare", "--map-root-user", "--time", f"--monotonic={start}", f"--boottime={start}")
    with (
        Mosquitto(home, "max_queued_messages 0") as broker,
        Subscriber(broker.port, "lidwatch/+/alert") as subscriber,
        SerialHost(home / "tty") as host,
        host.reading(),
    ):
        drive = (sys.executable, "-m", "tools.measure.soak_drive")
        arguments = (folder, home, start, laps, broker.url, host.path)
        command = [*(aged if start else ()), *drive, *map(str, arguments)]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
            events = [json.loads(line) for line in child.stdout if b'"frame"' not in line]
        if child.returncode:
            sys.exit(f"the monitor ended with status {child.returncode}")
        alerts = [event for event in events if event["type"] == "alert"]
        wait_until(lambda: len(subscriber.received) >= len(alerts))
    sentences = [line.split(",") for line in host.received.decode().splitlines()]
    serial = [
        {"t": float(s[2]), "kind": s[3], "phase": s[4]} for s in sentences if s[0] == "$PLDWA"
    ]
    delivered = {"MQTT": subscriber.json("alert"), "serial": serial}
    statuses = [event for event in events if event["type"] == "status"]
    for event in (*alerts, *delivered["MQTT"], *serial, *statuses):
        event["t"] -= start
    samples = [json.loads(line) for line in (home / "samples.jsonl").read_text().splitlines()]
    return Run(start, laps, alerts, delivered, statuses, events[-1], samples)


def worst_gap(found: list[Event], expected: list[Event]) -> float:
    """The largest difference in time, or infinity unless they are the same alerts."""
    found, expected = (
        sorted((alert["kind"], alert["phase"], alert["t"]) for alert in alerts)
        for alerts in (found, expected)
    )
    if not expected or [alert[:2] for alert in found] != [alert[:2] for alert in expected]:
        return math.inf
    return max(abs(a[2] - b[2]) for a, b in zip(found, expected, strict=True))


def gap_from_script(run: Run) -> float:
    """`drowsy` has no scripted time: it follows from minutes of history."""
    raised = [a for a in run.alerts if a["phase"] == "start" and not a.get("continued")]
    scripted = [
        {"kind": kind, "phase": "start", "t": lap * LAP_S + t}
        for lap in range(run.laps)
        for kind, t in SCRIPTED
    ]
    return worst_gap([alert for alert in raised if alert["kind"] != "drowsy"], scripted)


def quarters(run: Run, name: str) -> list[float]:
    """Medians, so that a queue that is full for a moment is not growth."""
    values = [sample[name] for sample in run.samples]
    return [float(np.median(part)) for part in np.array_split(values, 4)]


def checks(run: Run, reference: Run) -> Iterator[tuple[str, float, float]]:
    """What is checked, its figure, and the most that it may be."""
    yield "Alarms from the script, at time zero, s", gap_from_script(reference), ON_TIME_S
    yield "Alarms from the script, at 60 days, s", gap_from_script(run), ON_TIME_S
    both = min(run.laps, reference.laps) * LAP_S - 1  # The end of a run ends its alerts.
    early = ([alert for alert in each.alerts if alert["t"] < both] for each in (run, reference))
    yield "Starts and ends from those at time zero, s", worst_gap(*early), SAME_S
    for name, alerts in run.delivered.items():
        # Sentences give tenths of a second.
        yield f"Alerts on {name} from standard output's, s", worst_gap(alerts, run.alerts), 0.051
    yield "Frames not judged", run.laps * LAP_S * FPS - run.summary["frames"], 0
    yield "Statuses off the second, s", max(abs(s["t"] - round(s["t"])) for s in run.statuses), 0
    yield (
        "Statuses with a stuck output",
        sum("stuck_outputs" in s["health"] for s in run.statuses),
        0,
    )
    yield "Modes never reached", len(set(Mode) - {s["mode"] for s in run.statuses}), 0
    yield "Laps with a silent buzzer", sum(not s["buzzer_sounded"] for s in run.samples), 0
    yield "Laps with an early clock", sum(s["monotonic"] < run.start for s in run.samples), 0
    for name, limit in GROWTH_LIMITS.items():
        _, settled, *later = quarters(run, name)
        yield f"Growth after the second quarter: {name}", max(later) - settled, limit
    first, *_, last = quarters(run, "ms_a_frame")
    yield "Processor time, last quarter over first", last / first, SLOWING_LIMIT


def report(run: Run, reference: Run) -> bool:
    hours = run.laps * LAP_S / 3600
    print(f"{run.summary['frames']:,} frames, {hours:.1f} hours, {len(run.alerts):,} alert events")
    heading("Median in each quarter", "1", "2", "3", "4")
    for name in (*GROWTH_LIMITS, "ms_a_frame"):
        row(name, *(f"{round(value, 3):g}" for value in quarters(run, name)))
    heading("Check", "Figure", "Limit", "")
    results = list(checks(run, reference))
    for name, figure, limit in results:
        row(name, f"{round(figure, 3):g}", f"{limit:g}", "ok" if figure <= limit else "FAILED")
    return all(figure <= limit for _, figure, limit in results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=2_000_000)
    laps = max(math.ceil(parser.parse_args().frames / (LAP_S * FPS)), 4)
    BUILD.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=BUILD) as name:
        save_lap(Path(name))
        reference = play(Path(name), 0, min(laps, REFERENCE_LAPS))
        run = play(Path(name), SIXTY_DAYS, laps)
    sys.exit(not report(run, reference))


if __name__ == "__main__":
    main()
