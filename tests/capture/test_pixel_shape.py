import io
import json
import shutil
import subprocess

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from edge.capture.pixel_shape import Stretch
from edge.capture.video import VideoFile
from edge.cli import locate
from edge.frames import Light
from edge.settings import Settings
from edge.unit.pipeline import Pipeline
from tests.sim.staging import Person, Script, SimulatedCab, write_video

pytestmark = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs FFmpeg")


@pytest.fixture(scope="module")
def nap(tmp_path_factory):
    path = tmp_path_factory.mktemp("shapes") / "nap.avi"
    script = Script(2.6, Person().shuts_eyes(1, 2)).sunlight()
    write_video(path, SimulatedCab(script, (480, 360), 15, lighting="steady"), 15)
    return path


def ffmpeg(source, options, target):
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, *options.split(), target], check=True)
    return target


def watch(path, **settings):
    """Whether it alarms, and where the eyes are reported at the start of the sleep."""
    Pipeline(Settings(source=str(path), **settings), out := io.BytesIO(), True, sound=False).run()
    events = [json.loads(line) for line in out.getvalue().splitlines()]
    eyes = next(event["eyes"] for event in events if event.get("index") == 12)
    alarmed = any(event.get("kind") == "microsleep" for event in events)
    return alarmed, np.array([(eye["x"], eye["y"]) for eye in eyes])


@pytest.mark.parametrize(
    ("squeeze", "setting", "scale"),
    [
        ("scale=240:360,setsar=2", None, (0.5, 1)),
        ("scale=480:180,setsar=1/2", None, (1, 0.5)),
        ("scale=240:360,setsar=1", 2, (0.5, 1)),
        ("setsar=2", 1, (1, 1)),
    ],
)
def test_a_squeezed_sleeper_alarms_and_is_placed_in_the_files_own_pixels(
    nap, tmp_path, squeeze, setting, scale
):
    squeezed = ffmpeg(nap, f"-vf {squeeze} -preset ultrafast -crf 10", tmp_path / "a.mp4")
    with VideoFile(squeezed, pixel_aspect=setting) as video:
        assert next(iter(video)).pixels.shape == (360, 480)
    alarmed, eyes = watch(squeezed, pixel_aspect=setting)
    assert alarmed and eyes == pytest.approx((watch(nap)[1] + 0.5) * scale - 0.5, abs=2)


def test_a_video_that_is_stored_on_its_side_is_stretched_the_right_way(nap, tmp_path):
    lying = ffmpeg(nap, "-t 0.2 -vf scale=240:360,setsar=2", tmp_path / "a.mp4")
    turned = ffmpeg(lying, "-c copy -metadata:s:v rotate=90", tmp_path / "b.mp4")
    with VideoFile(turned) as video:
        assert next(iter(video)).pixels.shape in {(480, 360), (360, 480)}


def test_the_fields_of_an_interlaced_picture_are_never_mixed():
    fields = np.tile(np.array([[0], [200]], np.uint8), (24, 128))
    assert (Stretch.to_square(0.5, Light.INTERLACED).apply(fields) == fields[:, :64]).all()


def test_locate_follows_the_setting(nap, tmp_path):
    with VideoFile(nap) as video:
        whole = next(iter(video)).pixels
    lines = []
    for width in (480, 240):
        (config := tmp_path / "a.toml").write_text(f"pixel_aspect = {480 / width}")
        cv2.imwrite(still := str(tmp_path / "a.png"), cv2.resize(whole, (width, 360)))
        result = CliRunner().invoke(locate.command, [still, "--config", str(config)])
        lines.append(json.loads(result.stdout))
    before, after = ([eye["x"] for eye in line["faces"][0]["eyes"]] for line in lines)
    assert after == pytest.approx([x / 2 for x in before], abs=1.5)
