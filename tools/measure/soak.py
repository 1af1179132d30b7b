"""The service's loop with every output on, from 60 days of uptime. Exits 1 if anything drifts.

It plays one simulated minute over and over. `--laps 40` takes about two processor-minutes.
"""

import argparse
import gc
import json
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np

from edge.capture.pi.pins import open_pin_factory
from edge.capture.source import FrameSource
from edge.frames import Frame, Light
from edge.settings import Settings
from edge.sim import Person, Script, SimulatedCab
from edge.unit.pipeline import Pipeline
from tools.measure.delivery_rig import Mosquitto, SerialHost, Subscriber, wait_until

START = 60 * 86_400
LAP_S, FPS, SIZE = 60, 60, (320, 240)
BUZZER_PIN, ALARM_PIN = 22, 23
SCRIPTED = (
    *(("microsleep", 6), ("microsleep", 14), ("sleep", 16), ("unresponsive", 19)),
    ("driver_unseen", 29.6),  # The face is out of the picture 0.4 s before the rest.
    *(("microsleep", 39), ("sleep", 41), ("camera_blocked", 49)),
)
ON_TIME_S = 0.25  # The script's lids and head take that long to move.
GROWTH_LIMITS = {"heap_mb": 2, "python_blocks": 1000, "handles": 0, "threads": 0, "journal_mb": 0.2}
SLOWING_LIMIT = 1.5


class Laps(FrameSource):
    """Each picture is a new array, as a camera's is, so one that is kept shows as growth."""

    def __init__(self, folder: Path, laps: int) -> None:
        self._folder, self._laps = folder, laps

    def __iter__(self) -> Iterator[Frame]:
        pictures = np.asarray(np.load(self._folder / "lap.npy", mmap_mode="r"))
        with (self._folder / "samples.jsonl").open("w", buffering=1) as samples:
            for lap in range(self._laps):
                began = time.process_time()
                for index, pixels in enumerate(pictures, lap * len(pictures)):
                    light = Light.DARK if index % 2 else Light.BRIGHT
                    yield Frame(pixels.copy(), START + index / FPS, index, light)
                print(json.dumps(self._sample(time.process_time() - began)), file=samples)

    def _sample(self, processor_s: float) -> dict[str, float]:
        buzzer, line = (open_pin_factory().pin(number) for number in (BUZZER_PIN, ALARM_PIN))
        sounded = any(logged.state for logged in buzzer.states)
        for pin in (buzzer, line):
            pin.clear_states()  # A mock pin logs every change.
        # Python's own method cache and free lists are bounded, but take a million frames to fill.
        sys._clear_type_cache()
        gc.collect()
        status = dict(re.findall(r"(\w+):\s+(\d+)", Path("/proc/self/status").read_text()))
        return {
            "heap_mb": (int(status["RssAnon"]) + int(status["VmSwap"])) * 1024 / 1e6,
            "python_blocks": sys.getallocatedblocks(),
            "handles": len(list(Path("/proc/self/fd").iterdir())),
            "threads": int(status["Threads"]),
            "journal_mb": (self._folder / "journal.sqlite").stat().st_size / 1e6,
            "ms_a_frame": 1000 * processor_s / (LAP_S * FPS),
            "sounded": sounded,
        }


def monitor(folder: Path, laps: int, url: str) -> None:
    """It has a process to itself, so that what the checks keep does not count as its own."""
    assert time.monotonic() > START
    os.environ.update(STATE_DIRECTORY=str(folder), GPIOZERO_PIN_FACTORY="mock")
    tables = {
        "buzzer": {"enabled": True, "pin": BUZZER_PIN, "alarm_pin": ALARM_PIN},
        "speaker": {"enabled": False},
        "serial": {"port": str(folder / "tty")},
        "mqtt": {"url": url, "home_assistant": True},
        "journal": {"alerts": 100},  # It fills early, as the usual one does in a year.
    }
    settings, source = msgspec.convert(tables, Settings), Laps(folder, laps)
    Pipeline(settings, sys.stdout.buffer, frames=True, open_frames=lambda _: source).run()


def worst_lateness(alerts: list[dict], laps: int) -> float:
    """Beside the script, or infinity unless they are the same alerts."""
    starts = (a for a in alerts if a["phase"] == "start" and not a.get("continued"))
    # `drowsy` has no scripted time: it follows from minutes of history.
    raised = sorted((a["kind"], a["t"] - START) for a in starts if a["kind"] != "drowsy")
    scripted = sorted((kind, lap * LAP_S + t) for lap in range(laps) for kind, t in SCRIPTED)
    print("The first lap:", [(kind, round(t, 1)) for kind, t in raised if t < LAP_S])
    if [kind for kind, _ in raised] != [kind for kind, _ in scripted]:
        return math.inf
    return max(abs(a[1] - b[1]) for a, b in zip(raised, scripted, strict=True))


def checks(folder: Path, laps: int) -> Iterator[tuple[str, float, float]]:
    """What is checked, its figure, and the most that it may be."""
    driver = Person().sways("slow", 1, LAP_S - 2).blinks()
    driver.shuts_eyes(5, 1.5).covers_eyes(9, 2).shuts_eyes(13, 6.5).leaves(22, 9)
    script = Script(LAP_S, driver.shuts_eyes(38, 3.5)).sunlight(34, 20).covers_lens(44, 6)
    np.save(folder / "lap.npy", [frame.pixels for frame in SimulatedCab(script, SIZE, FPS)])
    # A time namespace moves the kernel's own clocks, for every thread and library.
    aged = ("unshare", "--map-root-user", "--time", f"--monotonic={START}", f"--boottime={START}")
    with (
        Mosquitto(folder, "max_queued_messages 0") as broker,
        Subscriber(broker.port, "lidwatch/+/alert") as office,
        SerialHost(folder / "tty") as host,
        host.reading(),
    ):
        again = (sys.executable, "-m", __spec__.name, f"--laps={laps}", "--as-monitor")
        with subprocess.Popen([*aged, *again, folder, broker.url], stdout=subprocess.PIPE) as child:
            events = [json.loads(line) for line in child.stdout if b'"frame"' not in line]
        if child.returncode:
            sys.exit(f"the monitor ended with status {child.returncode}")
        alerts, statuses = ([e for e in events if e["type"] == t] for t in ("alert", "status"))
        wait_until(lambda: len(office.received) >= len(alerts))
    yield "Alarms beside the script, s", worst_lateness(alerts, laps), ON_TIME_S
    yield "Lost on MQTT", len(alerts) - len({alert["seq"] for alert in office.json("alert")}), 0
    yield "Lost on the serial line", len(alerts) - host.received.count(b"$PLDWA"), 0
    yield "Frames not judged", laps * LAP_S * FPS - events[-1]["frames"], 0
    yield "Statuses with a stuck output", sum("stuck_outputs" in s["health"] for s in statuses), 0
    samples = [json.loads(line) for line in (folder / "samples.jsonl").read_text().splitlines()]
    yield "Laps with a silent buzzer", sum(not sample["sounded"] for sample in samples), 0
    for name in (*GROWTH_LIMITS, "ms_a_frame"):
        # Medians, so that a queue that is full for a moment is not growth.
        quarters = [np.median(q) for q in np.array_split([sample[name] for sample in samples], 4)]
        label = f"{name}, by quarters {' '.join(f'{quarter:.4g}' for quarter in quarters)}"
        if name in GROWTH_LIMITS:
            yield f"Growth of {label}", max(quarters[2:]) - quarters[1], GROWTH_LIMITS[name]
        else:
            yield f"Last over first of {label}", quarters[3] / quarters[0], SLOWING_LIMIT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--laps", type=int, default=556, help="556 are two million frames")
    parser.add_argument("--as-monitor", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.as_monitor:
        return monitor(Path(options.as_monitor[0]), options.laps, options.as_monitor[1])
    with tempfile.TemporaryDirectory() as folder:
        results = list(checks(Path(folder), max(options.laps, 4)))
    for name, figure, limit in results:
        print(f"{'ok' if figure <= limit else 'FAILED':7}{name}: {figure:.3g} (limit {limit:g})")
    sys.exit(any(figure > limit for _, figure, limit in results))


if __name__ == "__main__":
    main()
