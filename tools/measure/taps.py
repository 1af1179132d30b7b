"""What the frame loop, the live view and the recorder add to a frame's processor time.

The frames are simulated, and come at the reference camera's pace. The browser is another process.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from edge.monitor import Monitor
from edge.outputs.taps import Tap
from edge.outputs.video.recorder import Recorder
from edge.settings import Settings
from edge.sim import Person, Script, SimulatedCab
from edge.unit.aim.live import LiveView
from edge.unit.aim.server import AimServer
from edge.unit.pipeline import Pipeline
from tools.fakes.paced_camera import BROWSER, PacedCamera
from tools.measure.delivery_rig import killed_at_exit

FPS = 60


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=15)
    parser.add_argument("--folder", help="on the disk to be tried; by default a temporary one")
    options = parser.parse_args()
    frames = list(SimulatedCab(Script(2, Person().blink(1)), (640, 400), FPS))
    camera = PacedCamera(frames, options.seconds)
    settings, monitor = Settings(source="0"), Monitor()

    def measure(name: str, work: Callable[[], object]) -> None:
        began = time.thread_time(), time.process_time()
        work()
        spent = time.thread_time() - began[0], time.process_time() - began[1]
        print(f"| {name} |", *(f"{1000 * s / camera.frame_count:.2f} |" for s in spent), flush=True)

    def loop(*taps: Tap) -> Callable[[], None]:
        return Pipeline(settings, taps=taps, open_frames=lambda _: camera, sound=False).run

    print("| Milliseconds a frame | Loop's thread | All threads |\n|---|---|---|")
    measure("The monitor alone", lambda: [monitor.process(frame) for frame in camera])
    measure("In the frame loop", loop())
    view = LiveView(settings, lambda *_: None)
    with (
        AimServer(view, "127.0.0.1", 0, "measure", None) as server,
        killed_at_exit(subprocess.Popen([sys.executable, "-c", BROWSER, str(server.port)])),
    ):
        measure("With the page open", loop(view))
    with (
        tempfile.TemporaryDirectory(dir=options.folder) as folder,
        Recorder(Path(folder, "paced.tar"), "camera") as recorder,
    ):
        measure("Recording", loop(recorder))
    rate = recorder.size / recorder.frames * FPS / 1e6
    print(f"The recording takes {rate:.1f} MB/s; {recorder.dropped} frames were dropped.")


if __name__ == "__main__":
    main()
