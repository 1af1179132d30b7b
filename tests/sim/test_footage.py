"""Relighting ordinary video, and saving frames without loss."""

import numpy as np
import pytest

from edge.capture.video import VideoFile
from edge.errors import InputError
from edge.frames import Frame, Light
from tests.sim.staging import Person, Script, SimulatedCab, write_video
from tools.relight import relight

EYES = np.array([[40.3, 50.6], [120.7, 54.2]])


def relit(gaps, eyes=EYES, **options):
    frames = [Frame(np.full((100, 160), 90, np.uint8), n / 30, n) for n in range(2)]
    options = {"noise": 0, "ring_ratio": 1} | options
    return list(relight(frames, np.array([eyes] * 2), np.array([gaps] * 2), **options))


def glow(gaps, eyes=EYES):
    bright, dark = relit(gaps, eyes)
    return bright.pixels.astype(float) - dark.pixels


def test_pupils_glow_where_the_eyes_are():
    light = glow([0.14, 0.14])
    rows, columns = np.indices(light.shape)
    for eye, half in zip(EYES, (columns < 80, columns >= 80), strict=True):
        centre = [np.average(axis, weights=light * half) for axis in (columns, rows)]
        assert centre == pytest.approx(eye, abs=0.1)


def test_pupils_show_only_as_far_as_each_lid_is_open():
    whole, part, none = (glow([gap, 0.14])[:, :80].sum() for gap in (0.14, 0.055, 0.02))
    assert 0.8 * whole > part > none == 0
    assert glow([0.02, 0.14])[:, 80:].sum() == pytest.approx(whole, rel=0.1)


@pytest.mark.parametrize("eyes", [EYES * np.nan, EYES - 500, EYES + 500])
def test_no_face_in_the_frame_means_no_pupils(eyes):
    assert not glow([0.14, 0.14], eyes).any()


def test_rings_are_unequal():
    assert [(f.light, f.pixels[0, 0], f.t) for f in relit([0, 0], ring_ratio=1.5)] == [
        (Light.BRIGHT, 90, 0),
        (Light.DARK, 60, 1 / 30),
    ]


@pytest.mark.parametrize("name", ["drive.mkv", "drive.avi"])
def test_a_written_video_gives_back_the_same_pixels(tmp_path, name):
    frames = list(SimulatedCab(Script(0.2, Person()).sunlight(), (160, 120), fps=25))
    write_video(tmp_path / name, frames, 25)
    with VideoFile(tmp_path / name) as video:
        for written, read in zip(frames, video, strict=True):
            assert np.array_equal(written.pixels, read.pixels)
            assert read.t == pytest.approx(written.t)


@pytest.mark.parametrize(
    ("name", "size", "cause"), [("no/a.mkv", (64, 64), "cannot write"), ("a.mkv", (65, 64), "even")]
)
def test_a_video_that_cannot_be_written_whole_is_refused(tmp_path, name, size, cause):
    with pytest.raises(InputError, match=cause):
        write_video(tmp_path / name, SimulatedCab(Script(0.1), size), 60)
