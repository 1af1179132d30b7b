import json
import os
import signal
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from edge.aim.live import LiveView
from edge.aim.player import play
from edge.cli import main
from edge.errors import HardwareError
from edge.settings import Settings
from edge.settings.seat import SeatSettings
from edge.sim import Person, Script, SimulatedCab
from tests.aim.helper import SIM, ask
from tools.measure.delivery_rig import killed_at_exit


class Clock:
    t = 100.0

    def now(self):
        return self.t

    def sleep(self, seconds):
        self.t += seconds


def shown_over(seconds, view, open_frames=None, each_frame=lambda _: None):
    """Each snapshot with the time at which it appeared."""
    clock, shown = Clock(), []

    def stopped():
        each_frame(clock.t - 100)
        if view.snapshot and (not shown or shown[-1][1] is not view.snapshot):
            shown.append((clock.t - 100, view.snapshot))
        return clock.t >= 100 + seconds

    play(view, stopped, open_frames=open_frames, now=clock.now, sleep=clock.sleep)
    return shown


def short_drive(_):
    return SimulatedCab(Script(1, Person()), (320, 240), fps=10)


def test_a_simulated_drive_plays_in_real_time_and_loops():
    shown = shown_over(1.45, LiveView(SIM), short_drive)
    assert [round(10 * snapshot.observation.t) for _, snapshot in shown] == [*range(10), *range(6)]
    assert [at for at, _ in shown] == pytest.approx([n / 10 for n in range(16)], abs=0.1)


def test_a_new_seat_region_takes_effect_at_once():
    view = LiveView(SIM)
    elsewhere = replace(SIM, seat=SeatSettings(region=(0.8, 0, 1, 1)))

    def save_at_half_time(t):
        view.settings = elsewhere if t > 0.45 else SIM

    shown = shown_over(0.85, view, short_drive, save_at_half_time)
    assert [len(snapshot.event.eyes) for _, snapshot in shown[3::5]] == [2, 0]


def test_an_eyelid_trace_gives_a_plot_and_alerts(tmp_path):
    rows = [f"{n / 30},{int(n < 90)},{int(n < 90)}\n" for n in range(150)]
    (tmp_path / "lids.csv").write_text("t,left,right\n" + "".join(rows))
    _, last = shown_over(4.5, LiveView(Settings(source=str(tmp_path / "lids.csv"))))[-1]
    assert last.alerts == {"microsleep"}
    assert {openness for _, openness in last.openness} == {0, 1}


@pytest.mark.parametrize(
    ("status", "good_drives", "told"),
    [(0, 0, "service holds the camera.*systemctl stop"), (3, 0, "^busy$"), (0, 1, "^busy$")],
)
def test_the_service_is_blamed_only_if_it_runs_and_no_frame_came(
    tmp_path, monkeypatch, status, good_drives, told
):
    (tmp_path / "systemctl").write_text(f"#!/bin/sh\nexit {status}\n")
    (tmp_path / "systemctl").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)

    drives = [short_drive(None)] * good_drives

    def busy(_):
        if drives:
            return drives.pop()
        raise HardwareError("busy")

    with pytest.raises(HardwareError, match=told):
        shown_over(9, LiveView(SIM), busy)


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "tomlkit", None)
    result = CliRunner().invoke(main, ["aim", "--source", "sim"])
    (line,) = result.stderr.splitlines()
    assert result.exit_code == 1
    assert line.endswith(f"{sys.executable} -m pip install tomlkit")


def test_a_missing_source_is_one_line_and_no_link(tmp_path):
    result = CliRunner().invoke(main, ["aim", "--source", str(tmp_path / "x.mp4"), "--port", "0"])
    assert (result.exit_code, result.stdout, len(result.stderr.splitlines())) == (1, "", 1)


def test_the_command_serves_on_loopback_and_ends_quietly():
    command = [sys.executable, "-m", "edge", "aim", "--source", "sim", "--port", "0"]
    pipe = subprocess.PIPE
    with killed_at_exit(subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True)) as aim:
        link = urlsplit(aim.stdout.readline().strip())
        update = json.loads(ask(link.port, "/update")[1])
        aim.send_signal(signal.SIGINT)
        _, said = aim.communicate()
    assert (link.hostname, link.query, update["source"]) == ("127.0.0.1", "", "sim")
    assert (aim.returncode, len(said.splitlines())) == (0, 1)
