"""Whether recording keeps up with the reference camera, and replays to the same events.

The frames are simulated. Pin it to one core: taskset -c 0 python -m tools.measure.recording
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from threading import Event

from edge.capture.recording_writer import Recorder
from edge.cli.record import record
from edge.monitor import Monitor
from tools.measure.paced_camera import FPS, PacedCamera

ABOUT_THE_MACHINE = {"source", "health", "cpu_ms_per_frame"}


def keeping_up(folder: Path, seconds: float) -> None:
    camera, monitor = PacedCamera(seconds), Monitor()
    began = time.process_time()
    with Recorder(folder / "paced.tar", camera.kind) as recorder:
        record(camera, recorder, monitor, None, Event())
    used = time.process_time() - began
    print(
        f"640x400 at {FPS} frames a second for {seconds:g} s: {recorder.frames} frames written, "
        f"{recorder.dropped} dropped; {1000 * used / recorder.frames:.2f} ms of processor a frame "
        f"({used / seconds:.0%} of a core), {recorder.size / seconds / 1e6:.1f} MB/s; "
        f"the most delayed frame was judged {max(camera.delays_ms):.1f} ms after it came"
    )


def replaying(folder: Path) -> bool:
    def lidwatch(*arguments: object) -> list[dict]:
        command = [sys.executable, "-m", "edge", *map(str, arguments)]
        lines = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()
        return [
            {
                name: value
                for name, value in json.loads(line).items()
                if name not in ABOUT_THE_MACHINE
            }
            for line in lines
        ]

    live = lidwatch("run", "--source", "sim", "--frames")
    lidwatch("record", folder / "drive.tar", "--source", "sim")
    replayed = lidwatch("run", "--source", folder / "drive.tar", "--frames")
    same = sum(a == b for a, b in zip(live, replayed, strict=False))
    print(
        f"the simulated drive: {len(live)} events live, {len(replayed)} replayed, {same} the same"
    )
    return live == replayed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--folder", help="on the disk to be tried; by default a temporary one")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        keeping_up(Path(folder), options.seconds)
        sys.exit(not replaying(Path(folder)))


if __name__ == "__main__":
    main()
