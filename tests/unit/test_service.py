import io
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import numpy as np
import pytest

from edge.capture.source import FrameSource
from edge.errors import InputError
from edge.frames import Frame
from edge.outputs.journal.reader import read_journal
from edge.outputs.journal.store import journal_path
from edge.settings import load_settings
from edge.unit.pipeline import Pipeline
from edge.unit.service import mounts
from edge.unit.service.last_good import Probation, choose_settings
from edge.unit.service.restarts import wait_before_start
from edge.unit.service.watchdog import Watchdog
from tests.hardware.bench import Bench, settings_with


@pytest.fixture(params=["path", "abstract"])
def systemd(request, monkeypatch):
    """Returns what has arrived on a real notify socket."""
    monkeypatch.delenv("WATCHDOG_USEC", raising=False)
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener,
    ):
        name = f"{folder}/notify" if request.param == "path" else f"@lidwatch-test-{os.getpid()}"
        listener.bind(name.replace("@", "\0"))
        listener.setblocking(False)
        monkeypatch.setenv("NOTIFY_SOCKET", name)

        def received():
            messages = []
            try:
                while True:
                    messages.append(listener.recv(100))
            except BlockingIOError:
                return messages

        yield received


def test_a_run_is_ready_then_fed_each_second_then_stopping(systemd):
    watchdog = Watchdog()
    watchdog.ready()
    for frame in range(170):
        watchdog.feed(frame / 60)
    watchdog.stopping()
    assert systemd() == [b"READY=1", *[b"WATCHDOG=1"] * 3, b"STOPPING=1"]


def test_a_loop_that_spins_on_one_frame_starves_the_watchdog(systemd):
    watchdog = Watchdog()
    watchdog.feed(5.0)
    systemd()
    for _ in range(1000):
        watchdog.feed(5.0)
    assert systemd() == []


def test_a_short_watchdog_is_fed_often_enough(systemd, monkeypatch):
    monkeypatch.setenv("WATCHDOG_USEC", "1000000")
    watchdog = Watchdog()
    for frame in range(64):
        watchdog.feed(frame / 64)
    assert len(systemd()) == 4


def test_a_manager_that_does_not_read_cannot_block_the_loop(systemd):
    watchdog = Watchdog()
    for second in range(5000):
        watchdog.feed(second)
    assert 0 < len(systemd()) < 5000


def test_outside_a_service_nothing_is_sent(systemd, monkeypatch):
    monkeypatch.delenv("NOTIFY_SOCKET")
    Watchdog().ready()
    assert systemd() == []


def test_the_services_loop_reports_its_life_and_stops_in_the_dark(systemd):
    rig = Bench(settings=settings_with(buzzer={"enabled": False}))
    session = Pipeline(rig.settings, io.BytesIO(), open_frames=lambda _: rig.open())
    stop_at = rig.clock.now() + 2.8
    rig.clock.repeat(lambda: stop_at if rig.clock.now() < stop_at else session.stop())
    session.run()
    assert systemd() == [b"READY=1", *[b"WATCHDOG=1"] * 3, b"STOPPING=1"]
    assert rig.pulses() and rig.dark


def test_a_lost_mqtt_password_does_not_stop_the_service_watching(
    systemd, tmp_path, monkeypatch, caplog
):
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path))
    mqtt = {"url": "mqtt://cab7@127.0.0.1:1", "password_file": str(tmp_path / "gone")}
    rig = Bench(settings=settings_with(buzzer={"enabled": False}, mqtt=mqtt))
    stdout = io.BytesIO()
    session = Pipeline(rig.settings, stdout, open_frames=lambda _: rig.open())
    stop_at = rig.clock.now() + 10
    rig.clock.repeat(lambda: stop_at if rig.clock.now() < stop_at else session.stop())
    session.run()
    events = [json.loads(line) for line in stdout.getvalue().splitlines()]
    assert all("mqtt" in e["health"]["stuck_outputs"] for e in events if e["type"] == "status")
    raised = [event["t"] for event in events if event["type"] == "alert"]
    records = read_journal(journal_path(rig.settings.journal)).records
    assert raised and [a.t for a in records if hasattr(a, "phase")] == raised
    assert "mqtt.password_file" in caplog.text

    monkeypatch.delenv("NOTIFY_SOCKET")
    with pytest.raises(InputError, match="password_file"):
        Pipeline(rig.settings, stdout).run()


def settle():
    for thread in threading.enumerate():
        if thread.name == "last good":
            thread.join()


class Unit:
    """Starts the service as systemd would, with no camera."""

    def __init__(self, folder):
        self.config, self.last_good = folder / "lidwatch.toml", folder / "state/last-good.toml"
        self.config.write_text("camera.fps = 30")

    def start(self, seconds):
        """It judges frames for that long; with 0, it fails. Returns how long it waited first."""
        waits = []
        wait_before_start(waits.append)
        self.fps = load_settings(choose_settings(self.config)).camera.fps
        trial = Probation()
        self.fault = trial.fault
        if seconds:
            trial.ready()
        for _ in range(seconds):
            trial.count_working_second()
        settle()
        return sum(waits)


@pytest.fixture
def unit(tmp_path, monkeypatch):
    for name in ("runtime", "state"):
        (tmp_path / name).mkdir()
        monkeypatch.setenv(f"{name.upper()}_DIRECTORY", str(tmp_path / name))
    monkeypatch.setenv("NOTIFY_SOCKET", str(tmp_path / "nobody"))
    return Unit(tmp_path)


@pytest.fixture
def start(unit):
    return unit.start


@pytest.mark.parametrize(
    "spoilt", [b"camrea.fps = 50", b"source = 'camra'", b"[camera", b"\xff\xfe", None]
)
def test_spoilt_settings_give_way_to_the_last_good_ones(unit, spoilt):
    unit.start(30)
    assert unit.fault is None and unit.last_good.stat().st_mode & 0o777 == 0o600
    unit.config.write_bytes(spoilt) if spoilt else unit.config.unlink()
    for _ in range(2):
        unit.start(30)
        assert unit.fps == 30 and "lidwatch.toml" in unit.fault and "last good" in unit.fault
    unit.config.write_text("camera.fps = 50")
    unit.start(30)
    assert (unit.fps, unit.fault, unit.last_good.read_text()) == (50, None, "camera.fps = 50")


def test_settings_are_not_good_until_they_have_run_for_a_while(unit):
    unit.start(5)
    unit.config.write_text("[camera")
    unit.start(30)
    assert unit.fps is None and "default settings" in unit.fault and not unit.last_good.exists()


class Camera(FrameSource):
    """Half a minute, in which `gives` says what each half second brings."""

    def __init__(self, gives, fault=None):
        self._gives, self.fault = gives, lambda: fault

    def __iter__(self):
        return (Frame(np.full((48, 64), n, np.uint8), n / 2, n) for n in range(60))

    def watch(self):
        return (frame if self._gives(frame.t) else frame.t for frame in self)


@pytest.mark.parametrize(
    ("camera", "good"),
    [
        (Camera(lambda t: True), True),
        (Camera(lambda t: False, "gives no pictures"), False),
        (Camera(lambda t: t > 25), False),
        (Camera(lambda t: True, "one snapshot at a time"), False),
    ],
)
def test_only_a_working_cameras_time_makes_settings_good(unit, camera, good):
    unit.start(30)
    unit.config.write_text("source = 'rtsp://127.0.0.1:1/mistyped'")
    settings = load_settings(choose_settings(unit.config))
    Pipeline(settings, open_frames=lambda _: camera, sound=False).run()
    settle()
    assert ("mistyped" in unit.last_good.read_text()) is good


def test_valid_settings_that_never_start_take_turns_with_the_last_good_ones(unit):
    unit.start(30)
    unit.config.write_text("camera.fps = 50")
    tried = [(unit.start(0), unit.fps, bool(unit.fault))[1:] for _ in range(4)]
    assert tried == [(50, False), (30, True)] * 2
    assert [(unit.start(3), unit.fps)[1] for _ in range(3)] == [50] * 3


def test_a_dead_camera_is_not_blamed_on_the_settings(unit):
    unit.start(30)
    assert [(unit.start(0), unit.fault)[1] for _ in range(3)] == [None] * 3


def test_by_hand_bad_settings_are_refused(unit, monkeypatch):
    monkeypatch.delenv("NOTIFY_SOCKET")
    unit.config.write_text("[camera")
    assert choose_settings(unit.config) == unit.config


def test_a_missing_journal_partition_is_a_fault_not_a_stop(unit, tmp_path, monkeypatch):
    monkeypatch.setattr(mounts, "MOUNTS", tmp_path / "mounts")
    monkeypatch.setattr(mounts, "FSTAB", tmp_path / "fstab")
    mounts.MOUNTS.write_text("/dev/root / ext4 ro 0 0")
    mounts.FSTAB.write_text(f"LABEL=journal {unit.last_good.parent} ext4 nofail 0 2")
    unit.last_good.parent.rmdir()
    unit.start(30)
    assert unit.fps == 30 and "is not mounted" in unit.fault


def test_a_dead_camera_is_retried_at_once_and_then_every_two_minutes_for_ever(start):
    waits = [start(0) for _ in range(100)]
    assert waits[:4] == [0] * 4
    assert waits == sorted(waits) and set(waits[10:]) == {120}


def test_a_camera_that_dies_within_seconds_of_each_start_is_retried_slowly_too(start):
    assert [start(3) for _ in range(12)][-1] == 120


def test_after_a_run_that_worked_the_restarts_are_quick_again(start):
    for _ in range(12):
        start(0)
    assert start(30) == 120
    assert [start(0) for _ in range(4)] == [0] * 4


def test_the_units_command_counts_its_start(start):
    subprocess.run(
        [sys.executable, "-m", "edge.unit.service.restarts"],
        cwd=Path(__file__).parents[2],
        check=True,
    )
    assert [start(0) > 0 for _ in range(4)] == [False, False, False, True]
