"""What clips, the live view and the recorder add to a frame's processor time, and what CAN takes.

The frames are simulated, at the reference camera's pace. The browser and the bus are processes.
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
from edge.settings.outputs import VehicleSettings
from edge.sim import Person, Script, SimulatedCab
from edge.unit.aim.live import LiveView
from edge.unit.aim.server import AimServer
from edge.unit.pipeline import Pipeline
from edge.vehicle.can_bus import CanBus
from edge.vehicle.readings import Vehicle
from tools.fakes.paced_camera import BROWSER, PacedCamera
from tools.measure.delivery_rig import killed_at_exit, wait_until

FPS = 60
BUS = r"""import os, time
for tick in range(round(100 * time.monotonic()), 10**12):  # Eight frames, of which one is a speed.
    time.sleep(max(tick / 100 - time.monotonic(), 0))
    os.write(1, b"T18FEF1008FF0050FFFFFFFFFF\r" + 7 * b"T0CF0030080123456789ABCDEF\r")"""


def can_share(seconds: float) -> float:
    """Of a core, for a serial adapter. Unlike SocketCAN, it leaves the filtering to lidwatch."""
    (adapter, port), vehicle = os.openpty(), Vehicle(False)
    bus = CanBus(VehicleSettings(can_interface="slcan", can_channel=os.ttyname(port)), vehicle)
    with killed_at_exit(subprocess.Popen([sys.executable, "-c", BUS], stdout=adapter)):
        wait_until(lambda: vehicle.state().speed_kmh == 80)
        began = time.process_time()
        time.sleep(seconds)
        share = (time.process_time() - began) / seconds
    bus.finish()
    return share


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
    print(f"CAN at 800 frames a second takes {can_share(options.seconds):.2%} of a core.")


if __name__ == "__main__":
    main()
