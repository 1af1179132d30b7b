import json
import signal
import subprocess
import sys
import zlib
from pathlib import Path

import pytest
from click.testing import CliRunner

from edge import sim
from edge.capture.recording import Recording
from edge.cli import main
from edge.frames import Light
from tests.recording.helper import contents, noise_frames, write
from tests.sim import staging

SAMPLE = Path(__file__).with_name("format-1.tar")
WITH_SMALL_FILES = """
import resource, edge.cli, edge.monitor
edge.monitor.warm_up()  # Its cache has larger ones.
resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))
edge.cli.main()
"""


@pytest.fixture
def lidwatch(monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)  # The handlers would outlive the test.
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)))


def judgements(result):
    assert result.exit_code == 0, result.output
    events = [json.loads(line) for line in result.stdout.splitlines()]
    about_the_machine = {"source", "health", "cpu_ms_per_frame"}
    return [{k: v for k, v in event.items() if k not in about_the_machine} for event in events]


def test_a_recorded_drive_replays_to_the_same_events(lidwatch, tmp_path, monkeypatch):
    """A blink, a microsleep and dropped frames; then sunrise, at which the monitor changes the
    light, so that the recording is right only if the monitor steered it."""
    script = staging.Script(6, staging.Person().blink(0.5).shuts_eyes(1, 1.3))
    script.sunlight(2.8).drops_frames(share=0.05)
    cab = staging.SimulatedCab(script, (320, 240), fps=30)
    monkeypatch.setattr(sim, "SimulatedCab", lambda _: cab)

    live = judgements(lidwatch("run", "--source", "sim", "--frames"))
    assert lidwatch("record", tmp_path / "drive.tar", "--source", "sim").exit_code == 0
    assert judgements(lidwatch("run", "--source", tmp_path / "drive.tar", "--frames")) == live
    assert "microsleep" in {event.get("kind") for event in live}
    with Recording(tmp_path / "drive.tar") as recording:
        assert {frame.light for frame in recording} == {Light.BRIGHT, Light.DARK, Light.STEADY}


def test_seconds_cuts_an_excerpt(lidwatch, tmp_path):
    frames = noise_frames(30)
    whole = write(tmp_path / "whole.tar", frames)
    result = lidwatch("record", tmp_path / "part.tar", "--source", whole, "--seconds", 0.25)
    assert result.exit_code == 0
    with Recording(tmp_path / "part.tar") as part:
        assert contents(part) == contents(frames[:15])


def test_a_missing_source_leaves_no_file(lidwatch, tmp_path):
    result = lidwatch("record", tmp_path / "out.tar", "--source", tmp_path / "missing.mp4")
    assert (result.exit_code, len(result.stderr.splitlines())) == (1, 1)
    assert not list(tmp_path.iterdir())


def test_a_real_write_failure_is_one_line_and_leaves_a_usable_recording(tmp_path):
    frames = noise_frames(30)
    whole = write(tmp_path / "whole.tar", frames)
    result = subprocess.run(
        [
            sys.executable,
            "-Bc",
            WITH_SMALL_FILES,
            "record",
            tmp_path / "out.tar",
            "--source",
            whole,
        ],
        capture_output=True,
        text=True,
    )
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1
    assert line.endswith("out.tar: File too large; the first 10 frames are kept")
    with Recording(tmp_path / "out.tar") as kept:
        assert contents(kept) == contents(frames[:10])


def test_a_recording_from_the_first_release_still_opens():
    """The sample holds simulated pixels. It stands for users' files: never write it again."""
    with Recording(SAMPLE) as recording:
        frames = [
            (frame.index, frame.t, frame.light, zlib.crc32(frame.pixels), recording.fault())
            for frame in recording
        ]
    assert frames == [
        (0, 0.0, "steady", 1105965573, None),
        (1, 0.016666666666666666, "bright", 2058303041, None),
        (2, 0.03333333333333333, "dark", 4255498610, None),
        (3, 0.05, "mixed", 3012829011, "a dead ring"),
        (4, 0.06666666666666667, "alternating", 3220838008, None),
        (5, 0.08333333333333333, "interlaced", 115280174, None),
    ]
