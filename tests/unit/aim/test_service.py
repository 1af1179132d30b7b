"""`aim` and `record` as taps on the running service, which goes on watching."""

import json
import signal
import stat
import subprocess
import sys
import threading
from itertools import count
from urllib.parse import urlsplit

import numpy as np
import pytest

from edge.capture.recording import Recording
from edge.errors import HardwareError
from edge.events import Alert, AlertKind, FrameEvent
from edge.frames import Frame, Light
from edge.observations import Eye, EyeState, Mode, Observation
from edge.outputs.taps import Tap
from edge.settings import Settings, load_settings
from edge.sim import Person, Script, SimulatedCab
from edge.unit.feed import LONGEST_BACKLOG, Attached, Feed, socket_path
from edge.unit.pipeline import Pipeline
from tests.unit.aim.helper import ask
from tools.measure.delivery_rig import killed_at_exit, wait_until

FAULT = Alert(0.0, AlertKind.HARDWARE_FAULT, "start", evidence={"cause": "a dead ring"})


class Service:
    """The feed, with a loop whose every picture holds its own index."""

    def __init__(self):
        self.seats, self._indices = [], count()
        self.feed = Feed(Settings(), lambda seat: self.seats.append(seat.region))

    def step(self, *events, side=64):
        n = next(self._indices)
        frame = Frame(np.full((side, side), n % 256, np.uint8), n / 50, n, Light.DARK)
        eyes = (Eye(np.float32(20), 30, EyeState.OPEN, None), Eye(40, 30, EyeState.OPEN, None))
        seen = Observation(frame.t, n, eyes=eyes)
        self.feed.see(frame, seen, [FrameEvent(frame.t, n, Mode.NONE, ()), *events])


@pytest.fixture
def service(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("RUNTIME_DIRECTORY", str(tmp_path_factory.mktemp("run")))
    with (service := Service()).feed:
        yield service


@pytest.fixture
def running(service):
    def loop():
        service.step(FAULT)
        while not done.wait(0.02):
            service.step()

    done = threading.Event()
    (thread := threading.Thread(target=loop)).start()
    yield service
    done.set()
    thread.join()


def test_record_takes_the_services_frames_and_its_standing_fault(running, tmp_path):
    command = [sys.executable, "-m", "edge", "record", tmp_path / "a.tar", "--seconds", "0.19"]
    subprocess.run(command, check=True)
    with Recording(tmp_path / "a.tar") as recording:
        frames = [(f.index, f.pixels[0, 0], recording.fault()) for f in recording]
    first = frames[0][0]
    assert frames == [(n, n % 256, "a dead ring") for n in range(first, first + 10)]
    assert stat.S_IMODE(socket_path().stat().st_mode) == 0o600


def test_a_saved_region_stays_with_the_service_and_a_trial_ends_with_the_page(running, tmp_path):
    (config := tmp_path / "s.toml").touch()
    command = [sys.executable, "-m", "edge", "aim", "--port", "0", "--config", config]
    with killed_at_exit(subprocess.Popen(command, stdout=subprocess.PIPE, text=True)) as aim:
        port = urlsplit(aim.stdout.readline().strip()).port
        assert json.loads(ask(port, "/update")[1])["alerts"] == ["hardware_fault"]
        ask(port, "/seat", "PUT", "[0, 0, 0.9, 1]")
        ask(port, "/trial", "PUT", "[0, 0, 0.1, 1]")
        wait_until(lambda: len(running.seats) == 2)
        aim.send_signal(signal.SIGKILL)
    wait_until(lambda: len(running.seats) == 3)
    assert [right for _, _, right, _ in running.seats] == [0.9, 0.1, 0.9]
    assert load_settings(config).seat.region[2] == 0.9


def test_a_client_sees_what_the_real_monitor_saw(service):
    class Notes(Tap):
        def __init__(self):
            self.seen = []

        def see(self, frame, observation, events):
            self.seen.append((observation.index, len(observation.eyes), [type(e) for e in events]))

    client, here, there = Attached(), Notes(), Notes()
    wait_until(lambda: service.step() or service.feed._clients)
    cab = SimulatedCab(Script(1.5, Person().blink(0.8)), (320, 240), fps=20)
    Pipeline(Settings(source="sim"), taps=[service.feed, here], open_frames=lambda _: cab).run()
    service.feed.__exit__()
    client.taps.append(there)
    with pytest.raises(HardwareError, match="stopped sending"):
        client.run()
    assert there.seen[1:] == here.seen


def test_a_stalled_client_holds_up_nothing_and_learns_what_it_missed(service):
    class Count(Tap):
        pictures = 0

        def see(self, frame, observation, events):
            self.pictures += frame is not None

    client = Attached()
    client.taps.append(counted := Count())
    wait_until(lambda: service.step(side=500) or service.feed._clients)
    for _ in range(2 * LONGEST_BACKLOG):
        service.step(side=500)
    with pytest.raises(HardwareError, match="stopped sending"):
        client.run()
    assert counted.pictures < 50 < client.skipped
