import fcntl
import io
import json
import logging
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from edge.errors import InputError
from edge.events import Summary
from tests.outputs.samples import alert, frame, status
from tools.measure.delivery_rig import killed_at_exit, wait_until


@pytest.fixture
def pipe():
    reader, writer = os.pipe()
    with os.fdopen(reader, "rb") as reading, os.fdopen(writer, "wb") as writing:
        yield reading, writing


@pytest.mark.parametrize("kind", ["file", "camera"])
@pytest.mark.parametrize("frames", [False, True])
def test_lines_come_in_order_and_frames_only_when_asked(start, kind, frames):
    stdout = io.BytesIO()
    with start(kind, stdout, frames) as outputs:
        outputs.send([frame(), status(), alert(np.float32(7))])
        outputs.send([Summary(8.0, 1, None)])
    lines = stdout.getvalue().splitlines()
    types = ["frame"] * frames + ["status", "alert", "summary"]
    assert [json.loads(line)["type"] for line in lines] == types
    brief = b'{"type":"alert","t":7.0,"kind":"microsleep","phase":"start","settings":"local"}'
    assert lines[-2] == brief


def test_a_file_waits_for_its_reader_and_loses_nothing(start, pipe):
    reading, writing = pipe
    with ThreadPoolExecutor() as pool:
        lines = pool.submit(reading.readlines)
        with writing, start("file", writing, frames=True) as outputs:
            for index in range(20_000):
                outputs.send([frame(index)])
        assert [json.loads(line)["index"] for line in lines.result()] == list(range(20_000))


@pytest.mark.parametrize("blocking", [True, False])
def test_a_camera_outruns_a_stalled_reader_and_keeps_the_alerts(start, pipe, monkeypatch, blocking):
    monkeypatch.setattr("edge.threads.background.STUCK_AFTER_S", 0.05)
    reading, writing = pipe
    os.set_blocking(writing.fileno(), blocking)
    outputs = start("camera", writing, frames=True)
    for index in range(30_000):
        outputs.send([frame(index), *([alert(index)] if index % 1000 == 0 else [])])
    wait_until(lambda: outputs.stuck() == ("stdout",))
    with ThreadPoolExecutor() as pool:
        lines = pool.submit(reading.readlines)
        outputs.close()
        writing.close()
        events = [json.loads(line) for line in lines.result()]
    assert [e["t"] for e in events if e["type"] == "alert"] == list(range(0, 30_000, 1000))
    assert len(events) < 10_000
    assert events[-1]["index"] == 29_999


def test_a_closed_pipe_ends_a_file_run_once(start, pipe):
    reading, writing = pipe
    reading.close()
    outputs = start("file", writing)
    with pytest.raises(BrokenPipeError):
        outputs.send([status()])
    outputs.send([Summary(1.0, 1, None)])
    writing.flush()


def test_a_closed_pipe_does_not_end_a_camera_run(start, pipe):
    reading, writing = pipe
    reading.close()
    outputs = start("camera", writing)
    outputs.send([status()])
    wait_until(lambda: outputs.stuck() == ("stdout",))
    outputs.send([alert()])


def test_a_full_disk_is_named(start):
    with Path("/dev/full").open("wb") as full, pytest.raises(InputError, match="No space left"):
        start("file", full).send([status()])


def test_a_stalled_reader_cannot_keep_the_process_alive_and_no_unused_library_is_loaded():
    program = """
import sys
from edge.outputs import hub
from edge.threads import parts
from edge.settings import BuzzerSettings, Settings
from edge.events import Blink
parts.FLUSH_LIMIT_S = 0.1
settings = Settings(buzzer=BuzzerSettings(enabled=False))
with hub.Outputs(settings, "camera", sys.stdout.buffer, True) as outputs:
    outputs.send([Blink(1 / 3, 1 / 3)] * 10_000)
assert not {"paho", "serial", "can", "gpiozero", "pynmea2"} & set(sys.modules)
"""
    process = subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE)
    with killed_at_exit(process):
        assert process.wait(30) == 0


def test_a_stalled_standard_error_holds_up_no_frame_no_output_and_no_exit(broker, subscriber, pipe):
    program = f"""
import logging, msgspec, sys
from edge.outputs import hub
from edge.threads import parts
from edge.settings import Settings
from edge.events import Alert
logging.basicConfig()
parts.FLUSH_LIMIT_S = 0.5
tables = dict(
    buzzer=dict(enabled=False), serial=dict(port="absent"), mqtt=dict(url="{broker.url}")
)
with hub.Outputs(msgspec.convert(tables, Settings), "camera", sys.stdout.buffer, 0) as outputs:
    for _ in range(2000):
        logging.warning("from the frame loop " * 10)
    outputs.send([Alert(1.0, "sleep", "start")])
    input()
"""
    reading, writing = pipe
    files = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": writing}
    writing.write(b"\n" * fcntl.fcntl(reading, fcntl.F_GETPIPE_SZ))
    writing.flush()
    with killed_at_exit(subprocess.Popen([sys.executable, "-c", program], **files)) as process:
        wait_until(lambda: subscriber.on("alert"))
        process.communicate(b"\n", timeout=20)
    assert process.returncode == 0


def test_a_camera_run_logs_to_the_end_and_hands_standard_error_back(start, monkeypatch, tmp_path):
    with (tmp_path / "log").open("w", encoding="utf-8") as stderr:
        monkeypatch.setattr(sys, "stderr", stderr)
        monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler()])
        with start(serial={"port": str(tmp_path / "absent")}) as outputs:
            outputs.send([alert()])
        logging.warning("afterwards")
    first, second, third = (tmp_path / "log").read_text().splitlines()
    assert "no such port" in first
    assert "did not take 1 alerts" in second
    assert third == "afterwards"
