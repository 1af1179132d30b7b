import json
import os
import pty
import signal
import subprocess
import sys
from urllib.parse import urlsplit

import cv2
import numpy as np
from click.testing import CliRunner

from edge.cli import main
from tests.unit.aim.helper import ask
from tools.measure.delivery_rig import killed_at_exit, wait_until

LIDWATCH, PIPE = [sys.executable, "-m", "edge"], subprocess.PIPE


def trace(folder, seconds):
    rows = [f"{n / 30},{int(n < 30)},{int(n < 30)}\n" for n in range(round(30 * seconds))]
    (folder / "lids.csv").write_text("t,left,right\n" + "".join(rows))
    return folder / "lids.csv"


def updates(link):
    def update():
        status, body = ask(link.port, f"/update?{link.query}")
        return json.loads(body) if status == 200 else None

    return filter(None, iter(update, 0))


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "segno", None)
    result = CliRunner().invoke(main, ["aim", "--source", "sim"])
    (line,) = result.stderr.splitlines()
    assert result.exit_code == 1
    assert line.endswith(f"{sys.executable} -m pip install segno")


def test_a_missing_source_is_one_line_and_no_link(tmp_path, monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)  # The handlers would outlive the test.
    result = CliRunner().invoke(main, ["aim", "--source", str(tmp_path / "x.mp4"), "--port", "0"])
    assert (result.exit_code, result.stdout, len(result.stderr.splitlines())) == (1, "", 1)


def test_a_file_loops_on_loopback_and_ends_quietly(tmp_path):
    command = [*LIDWATCH, "aim", "--source", trace(tmp_path, 0.5), "--port", "0"]
    with killed_at_exit(subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True)) as aim:
        link = urlsplit(aim.stdout.readline().strip())
        times = (update["t"] for update in updates(link))
        wait_until(lambda: next(times) > next(times))
        aim.send_signal(signal.SIGINT)
        _, said = aim.communicate()
    assert (link.hostname, link.query) == ("127.0.0.1", "")
    assert (aim.returncode, len(said.splitlines())) == (0, 1)


def test_run_shows_the_plot_and_the_alarm_beside_its_events(tmp_path):
    command = [*LIDWATCH, "run", "--view", "--source", trace(tmp_path, 100)]
    with killed_at_exit(subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True)) as run:
        link = urlsplit(next(line for line in run.stderr if line.startswith("http")).strip())
        shown = next(update for update in updates(link) if update["alerts"])
        run.terminate()
        events = [json.loads(line) for line in run.stdout]
    assert shown["openness"][-1][1] == 0
    assert shown["alerts"][0] in {event.get("kind") for event in events}


def test_a_phones_link_comes_as_a_qr_code(tmp_path):
    # Under the rules for a network, though listening on loopback.
    program = (
        "from edge.unit.aim import access, server; from edge.cli import main; "
        "server.Access = lambda *_: access.Access('192.0.2.7', '192.0.2.7'); main()"
    )
    screen, terminal = pty.openpty()
    command = [sys.executable, "-c", program, "aim", "--source", trace(tmp_path, 9), "--port", "0"]
    with (
        os.fdopen(screen, encoding="utf-8") as shown,
        os.fdopen(terminal) as stderr,
        killed_at_exit(subprocess.Popen(command, stdout=PIPE, stderr=stderr, text=True)) as aim,
    ):
        link = aim.stdout.readline().strip()
        shown.readline()
        rows = [shown.readline().strip("\n")]
        rows += [shown.readline().strip("\n") for _ in range(len(rows[0]) // 2)]
    light = [[cell in lit for cell in row] for row in rows for lit in ("█▀", "█▄")]
    picture = np.kron(np.array(light, np.uint8) * 255, np.ones((6, 6), np.uint8))
    assert cv2.QRCodeDetector().detectAndDecode(picture)[0] == link
