"""What clips, the live view and the recorder add to a frame's processor time.

The frames are simulated, and come at the reference camera's pace. The browser is another process.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import msgspec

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
    parser.add_argument("--seconds", type=float, default=12, help="at most 15, as a clip is")
    parser.add_argument("--folder", help="on the disk to be tried; by default a temporary one")
    options = parser.parse_args()
    frames = list(SimulatedCab(Script(2, Person().blink(1)), (640, 400), FPS))
    camera = PacedCamera(frames, options.seconds)
    with (
        tempfile.TemporaryDirectory(dir=options.folder) as folder,
        Path(os.devnull).open("wb") as out,
    ):

        def measure(*taps: Tap, clips: bool = False) -> float:
            tables = {
                "source": "0",
                "journal": {"file": f"{folder}/journal.sqlite"},
                "clips": {"enabled": clips, "kinds": ["hardware_fault"]},
            }
            settings = msgspec.convert(tables, Settings)
            loop = Pipeline(settings, out, taps=taps, open_frames=lambda _: camera, sound=False)
            loop.set_fault("measure", "an alert that lasts, so that every picture is encoded")
            began = time.process_time()
            loop.run()
            return 1000 * (time.process_time() - began) / camera.frame_count

        measure(clips=True)  # The first run loads the kernels, the models and the encoder.
        print(f"The frame loop takes {(plain := measure()):.2f} ms a frame.")
        print(f"A clip adds {measure(clips=True) - plain:.2f} ms.")
        view = LiveView(Settings(source="0"), lambda *_: None)
        with (
            AimServer(view, "127.0.0.1", 0, "measure", None) as server,
            killed_at_exit(subprocess.Popen([sys.executable, "-c", BROWSER, str(server.port)])),
        ):
            print(f"A clip and the live view add {measure(view, clips=True) - plain:.2f} ms.")
        with Recorder(Path(folder, "paced.tar"), "camera") as recorder:
            print(f"Recording adds {measure(recorder) - plain:.2f} ms.")
    rate = recorder.size / recorder.frames * FPS / 1e6
    print(f"The recording takes {rate:.1f} MB/s; {recorder.dropped} frames were dropped.")


if __name__ == "__main__":
    main()
