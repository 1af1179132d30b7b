import os
import pty
import subprocess
import sys
from contextlib import suppress

import click
import pytest
from click.testing import CliRunner

from edge.cli import main
from edge.events import Alert, AlertKind
from edge.outputs.readable import ReadableLines
from tests.cli.conftest import COMMAND
from tools.measure.delivery_rig import Mosquitto, Subscriber, wait_until


@pytest.fixture
def trace(tmp_path):
    rows = [f"{n / 30},{int(not 90 <= n < 135)},{int(not 90 <= n < 135)}\n" for n in range(210)]
    (tmp_path / "lids.csv").write_text("t,left,right\n" + "".join(rows))
    return tmp_path / "lids.csv"


def test_a_terminal_gets_a_few_lines_in_words(trace):
    screen, terminal = pty.openpty()
    subprocess.run([*COMMAND, "run", "--source", trace], stdout=terminal, check=True)
    os.close(terminal)
    lines = []
    with os.fdopen(screen) as shown, suppress(OSError):
        lines += map(click.unstyle, shown)
    assert lines[0].endswith("Watching the eyes\n")
    assert lines[1].startswith("  0:04.0  MICROSLEEP: ") and "closed 1" in lines[1]
    assert "microsleep ended after 1." in lines[2]
    assert "Ended after 210 frames" in lines[3]


def test_a_video_whose_events_go_to_a_file_shows_progress_and_gives_the_cursor_back(nap):
    screen, terminal = pty.openpty()
    command, environment = [*COMMAND, "run", "--source", nap], os.environ | {"TERM": "xterm"}
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal, env=environment)
    os.close(terminal)
    with os.fdopen(screen, "rb") as file:
        shown = file.read1(100_000)
    assert b"Judging" in shown and b"\x1b[?25h" in shown
    assert done.returncode == 0 and b"Judging" not in done.stdout


def test_a_cause_from_a_file_cannot_drive_the_terminal():
    fault = Alert(61, AlertKind.HARDWARE_FAULT, "start", evidence={"cause": "\x1b]0;x\a\nend"})
    assert ReadableLines()(fault).endswith(b" ]0;x  end\n")


def test_a_replay_leaves_the_units_outputs_alone_unless_asked(
    lidwatch, trace, tmp_path, monkeypatch
):
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path / "state"))
    with Mosquitto(tmp_path) as broker, Subscriber(broker.port) as office:
        (unit := tmp_path / "unit.toml").write_text(
            f"device.id = 'cab7'\nmqtt.url = '{broker.url}'\nserial.port = '{tmp_path}/tty'"
        )
        replay = ["run", "--source", trace, "--config", unit]
        unasked = lidwatch(*replay)
        assert (unasked.returncode, office.on("alert")) == (0, [])
        assert "give --mqtt or --serial" in unasked.stderr
        assert lidwatch(*replay, "--mqtt", broker.url).returncode == 0
        wait_until(lambda: office.on("alert"))
    assert {message.topic.split("/")[1] for message in office.received} == {"cab7-replay"}
    assert not (tmp_path / "state").exists()
    refused = lidwatch(*replay, "--journal", tmp_path / "state" / "journal.sqlite")
    assert "the unit's own journal" in refused.stderr


@pytest.mark.parametrize("name", ["service.sqlite", "~/service.sqlite"])
def test_a_replay_under_sudo_cannot_write_the_services_journal(trace, tmp_path, monkeypatch, name):
    monkeypatch.setattr("edge.cli.run.SERVICE_JOURNAL", tmp_path / "service.sqlite")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    done = CliRunner().invoke(main, ["run", "--source", str(trace), "--journal", name])
    assert "the unit's own journal" in done.stderr


def test_a_32_bit_system_gets_one_line(monkeypatch):
    monkeypatch.setattr(sys, "maxsize", 2**31 - 1)
    [line] = CliRunner().invoke(main, ["run"]).stderr.splitlines()
    assert "64-bit" in line


def test_a_library_that_will_not_load_gets_one_line():
    program = "import sys, edge.cli; sys.modules['numba'] = None; edge.cli.main(['demo'])"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1 and "numba" in line
