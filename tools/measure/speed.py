"""The benchmark: processor time a frame, all threads, beside MediaPipe on the same frames.

Pictures are drawn or decoded beforehand, so decoding counts for neither, and so does neither's
start: the first seconds of each clip are played but not timed. Waking up for a frame counts for
both. A `monitor` row calls `Monitor.process`, as MediaPipe is called. The service is the real Pi
source on a fake camera, with its strobe, metering, journal, broker, serial line and buzzer.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from edge.capture.video import VideoFile
from edge.frames import Frame
from edge.monitor import warm_up
from edge.sim import Person, Script, SimulatedCab
from tools.data import BUILD, data_folder
from tools.measure.delivery_rig import Mosquitto, SerialHost

LEAD_IN_S = 4
REAL = {"drives": ("drives/*.mp4", 9), "trucks": ("trucks/*.mp4", 7), "out": ("drives/p20_2.*", 1)}
"""The clips, and which of them are played: every ninth, and so on. In the last, the driver bends
out of view, and the search for a face makes it the costliest of the drives."""

ROWS = {  # The scene, how it is played, and for how many seconds each clip is timed.
    "infrared-monitor": ("infrared", "monitor", 10),
    "drives-monitor": ("drives", "monitor", 3),
    "trucks-monitor": ("trucks", "monitor", 3),
    "out-of-view-monitor": ("out", "monitor", 4),
    "infrared-service": ("infrared", "service", 10),
    "infrared-loop": ("infrared", "paced", 10),
    "infrared-file": ("infrared", "file", 10),
    "drives-file": ("drives", "file", 3),
    "empty-service": ("empty", "service", 4),
    "1920x1080-loop": ("1920x1080", "paced", 4),
    "alarm-service": ("alarm", "service", 4),
    "alarm-clips-view": ("alarm", "clips and view", 4),
}


def clips_of(scene: str) -> Iterator[Iterable[Frame]]:
    driver = Person().sways().blinks()
    if scene in REAL:
        pattern, step = REAL[scene]
        for path in sorted(data_folder().glob(pattern))[::step]:
            with VideoFile(path) as video:
                yield islice(video, 240)
    elif scene == "1920x1080":
        yield SimulatedCab(Script(2, driver), (1920, 1080), 60)
    elif scene == "empty":
        yield SimulatedCab(Script(1), (640, 400), 60)
    else:
        yield SimulatedCab(Script(7, driver.shuts_eyes(4, 1.5) if scene == "alarm" else driver))


@cache
def stored(scene: str, folder: Path) -> list[str]:
    paths = []
    for number, clip in enumerate(clips_of(scene)):
        frames = list(clip)
        paths.append(str(folder / f"{scene}-{number}.npz"))
        lights = [frame.light.value for frame in frames]
        np.savez(paths[-1], pictures=[frame.pixels for frame in frames], lights=lights)
    return paths


@cache
def probe(python: str, module: str, job: str) -> dict[str, Any]:
    """Each program runs in a process of its own, and answers on its last line."""
    done = subprocess.run([python, "-m", module, job], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{module} failed:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def measure(name: str, peer: str | None, folder: Path, ports: dict[str, str]) -> list[str]:
    scene, way, seconds = ROWS[name]
    job = {"clips": stored(scene, folder), "fps": 30 if scene in REAL else 60}
    job |= {"lead_in_s": LEAD_IN_S, "seconds": seconds, "paced": way != "file"}
    ours = probe(
        sys.executable, "tools.measure.speed_probe", json.dumps(job | ports | {"way": way})
    )
    mean, slow = np.concatenate(ours["ms"]).mean(), np.percentile(np.concatenate(ours["ms"]), 99)
    cells = [name, f"{mean:.3f}", f"{slow:.2f}", f"{ours['tracked']:.0%}", f"{ours['mb']:.0f}"]
    if not peer or scene == "alarm":
        return cells + [""] * 4
    theirs = probe(peer, "tools.measure.speed_peer", json.dumps(job))
    their_mean = np.mean(theirs["ms"])
    worst = min(np.mean(b) / np.mean(a) for a, b in zip(ours["ms"], theirs["ms"], strict=True))
    cells += [f"{their_mean:.2f}", f"{theirs['tracked']:.0%}"]
    return [*cells, f"1/{their_mean / mean:.1f}", f"1/{worst:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"any part of these names: {', '.join(ROWS)}")
    parser.add_argument("--peer", help="the Python that has MediaPipe")
    chosen = parser.parse_args()
    names = [name for name in ROWS if any(part in name for part in chosen.rows or [""])]
    if not names:
        parser.error("no row has such a name")
    if not chosen.rows and not os.environ.get("LIDWATCH_DATA"):
        names = [name for name in names if ROWS[name][0] not in REAL]
    print("| Row | Mean ms | 99th ms | Face | Peak MB | MediaPipe ms | Face | Ratio | Worst clip |")
    print("|---" * 9 + "|")
    BUILD.mkdir(exist_ok=True)
    warm_up()  # Compiling would count in the first row's memory.
    with (
        tempfile.TemporaryDirectory(dir=BUILD) as folder,
        Mosquitto(Path(folder)) as broker,
        SerialHost(Path(folder, "tty")) as host,
        host.reading(),
    ):
        os.environ.update(STATE_DIRECTORY=folder, RUNTIME_DIRECTORY=folder)
        os.environ.update(GPIOZERO_PIN_FACTORY="mock", GPIOZERO_MOCK_PIN_CLASS="mockpwmpin")
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # As the command sets it.
        ports = {"mqtt": broker.url, "serial": str(host.path)}
        for name in names:
            print("|", " | ".join(measure(name, chosen.peer, Path(folder), ports)), "|", flush=True)


if __name__ == "__main__":
    main()
