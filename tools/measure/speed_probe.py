"""lidwatch's side of the benchmark: a monitor or the frame loop, with a stopwatch as its tap."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from edge.events import Event
from edge.frames import Frame, Light
from edge.monitor import Monitor
from edge.observations import Observation
from edge.outputs.taps import Tap
from edge.settings import Settings
from edge.unit.pipeline import Pipeline
from tools.fakes.paced_camera import BROWSER, PacedCamera


class Stopwatch(Tap):
    """From one frame to the next, so that waking up and other threads' work count too."""

    def __init__(self, camera: Any, lead_in_s: float) -> None:
        self._camera, self._lead_in_s = camera, lead_in_s
        self.marks: list[float] = []
        self.tracked = 0

    def see(self, frame: Frame | None, observation: Observation, events: Sequence[Event]) -> None:
        if observation.t >= self._lead_in_s:
            self.marks.append(time.process_time() - self._camera.fake_seconds)
            self.tracked += bool(observation.eyes)


def serve(frames: list[Frame], job: dict[str, Any]) -> Stopwatch:
    from edge.unit.feed import Feed
    from tools.fakes.paced_pi import PacedPi

    viewed = job["way"] == "clips and view"
    sections = {"mqtt": {"url": job["mqtt"]}, "serial": {"port": job["serial"]}}
    settings = msgspec.convert(sections | {"clips": {"enabled": viewed}}, Settings)
    camera = PacedPi(frames, job["lead_in_s"] + job["seconds"])
    with ExitStack() as stack:
        nowhere = stack.enter_context(Path(os.devnull).open("wb"))
        pipeline = Pipeline(settings, nowhere, open_frames=camera.open)
        pipeline.taps.append(stack.enter_context(Feed(settings, pipeline.set_seat)))
        if viewed:
            from edge.unit.aim.live import LiveView
            from edge.unit.aim.server import AimServer

            pipeline.taps.append(view := LiveView(settings, pipeline.set_seat))
            server = stack.enter_context(AimServer(view, "127.0.0.1", 0, "measure", None))
            stack.callback(subprocess.Popen([sys.executable, "-c", BROWSER, str(server.port)]).kill)
        pipeline.taps.append(stopwatch := Stopwatch(camera, job["lead_in_s"]))
        pipeline.run()
    return stopwatch


def monitor_alone(frames: list[Frame], job: dict[str, Any]) -> Stopwatch:
    camera = PacedCamera(frames, job["lead_in_s"] + job["seconds"], job["lead_in_s"] - 0.2)
    monitor, stopwatch = Monitor(), Stopwatch(camera, job["lead_in_s"])
    for frame in camera:
        events = monitor.process(frame)
        stopwatch.see(frame, monitor.observation, events)
    return stopwatch


def loop(frames: list[Frame], job: dict[str, Any]) -> Stopwatch:
    """With the default outputs of a webcam or of a file, and no sound."""
    seconds = job["lead_in_s"] + job["seconds"]
    camera = PacedCamera(frames, seconds, job["lead_in_s"] - 0.2 if job["paced"] else seconds)
    settings = Settings(source="0" if job["paced"] else "file.mp4")
    taps = [stopwatch := Stopwatch(camera, job["lead_in_s"])]
    with Path(os.devnull).open("wb") as nowhere:
        Pipeline(settings, nowhere, taps=taps, open_frames=lambda _: camera, sound=False).run()
    return stopwatch


def play(clip: str, job: dict[str, Any]) -> tuple[list[float], int, int]:
    """Each frame's milliseconds, the frames with a face, and the bytes of the stored pictures."""
    with np.load(clip) as stored:
        pictures = stored["pictures"]
        shots = list(zip(pictures, map(Light, stored["lights"]), strict=True))
    shots += shots[-2:0:-1]  # Backwards, so that a short clip can repeat with no cut.
    frames = [Frame(pixels, n / job["fps"], n, light) for n, (pixels, light) in enumerate(shots)]
    player = {"monitor": monitor_alone, "paced": loop, "file": loop}.get(job["way"], serve)
    stopwatch = player(frames, job)
    return (1000 * np.diff(stopwatch.marks)).tolist(), stopwatch.tracked, pictures.nbytes


def main(job: dict[str, Any]) -> None:
    times, tracked, sizes = zip(*(play(clip, job) for clip in job["clips"]), strict=True)
    frames = sum(len(clip) + 1 for clip in times)
    # Unlike getrusage's, this peak does not start at the parent's.
    peak_kb = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    megabytes = (1024 * peak_kb - max(sizes)) / 1e6
    print(json.dumps({"ms": times, "tracked": sum(tracked) / frames, "mb": megabytes}))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
