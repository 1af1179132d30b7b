"""The Python interface, as docs/python.md describes it."""

import re
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest

from edge.errors import InputError
from edge.feedback import VehicleState
from edge.frames import Frame, Light
from edge.locate import locate
from edge.models import FOLDER, IN_A_SET
from edge.monitor import Monitor
from edge.settings import Settings
from tests.monitor.drives import drive
from tests.sim.staging import Person, Script, SimulatedCab, render, write_video

FACE, _ = render(Script(1, Person()), 0, Light.STEADY, (320, 240))


def test_the_documented_example_runs(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    (tmp_path / "example.py").write_text(re.search(r"```python\n(.*?)```", page, re.S)[1])
    cab = SimulatedCab(Script(2, Person().shuts_eyes(0.5)), (320, 240), 30, "steady")
    write_video(tmp_path / "drive.avi", cab, 30)
    monkeypatch.chdir(tmp_path)
    runpy.run_path("example.py")
    assert "microsleep start" in capsys.readouterr().out


@pytest.mark.parametrize(
    "pixels", [np.dstack([FACE] * 3), FACE.astype(float), FACE[:4], None], ids=range(4)
)
def test_pixels_of_the_wrong_kind_are_refused(pixels):
    with pytest.raises(InputError, match="pixels"):
        Monitor().process(Frame(pixels, 0.0, 0))


@pytest.mark.parametrize("t", [1.0, 0.5, float("nan"), float("inf")])
def test_time_must_move_forward(t):
    monitor = Monitor()
    monitor.process(Frame(FACE, 1.0, 0))
    with pytest.raises(InputError, match="later"):
        monitor.process(Frame(FACE, t, 1))


def test_views_and_read_only_arrays_give_the_same_eyes():
    expected = Monitor().process(Frame(FACE, 0.0, 0))[0].eyes
    padded = np.pad(FACE, 8)[8:-8, 8:-8]
    frozen = np.frombuffer(FACE.tobytes(), np.uint8).reshape(FACE.shape)
    assert len(expected) == 2
    for pixels in (padded, frozen):
        assert Monitor().process(Frame(pixels, 0, 0))[0].eyes == expected


@pytest.mark.parametrize("light", list(Light))
def test_frames_of_any_size_and_content_are_safe(light):
    random, monitor = np.random.default_rng(0), Monitor()
    for index in range(40):
        shape = random.integers(32, 200, 2) if index % 4 == 2 else FACE.shape
        pixels = FACE if index % 4 < 2 else random.integers(0, 256, shape, np.uint8)
        assert monitor.process(Frame(pixels, index / 30, index, light))[0].index == index


def test_with_the_ignition_off_nothing_is_judged_and_the_lights_rest():
    monitor = Monitor()
    [event] = monitor.process(Frame(FACE, 0.0, 0), VehicleState(ignition=False))
    assert event.eyes == ()
    assert monitor.hint.standby


def test_the_same_frames_give_the_same_events():
    script = Script(3, Person().sways("fast").blinks(1)).sunlight(1.5)
    assert drive(script).events[:-1] == drive(script).events[:-1]


@pytest.mark.parametrize("name", IN_A_SET)
def test_every_model_comes_from_the_folder_that_the_settings_name(tmp_path, name):
    shutil.copytree(FOLDER, tmp_path, dirs_exist_ok=True)
    (tmp_path / f"{name}.npz").unlink()
    settings = Settings(models=str(tmp_path))
    with pytest.raises(InputError, match=name):
        Monitor(settings).process(Frame(FACE, 0.0, 0))
    if name != "mouth":
        with pytest.raises(InputError, match=name):
            locate(FACE, FACE, settings)
