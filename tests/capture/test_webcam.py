"""Against a stand-in for OpenCV's V4L2 reader, which gives an unconverted frame as one row."""

from itertools import count, islice
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from edge.capture.webcam import Webcam
from edge.errors import HardwareError
from edge.settings.hardware import CameraSettings

PICTURE = np.add.outer(np.arange(40) * 3, np.arange(64) * 2).astype(np.uint8)
STUDIO = np.round(16 + PICTURE * (219 / 255)).astype(np.uint8)
BUFFERS = {
    "GREY": PICTURE,
    "GREY, padded rows": np.pad(PICTURE, [(0, 0), (0, 32)]),
    "YUYV": np.dstack([STUDIO, np.full_like(STUDIO, 128)]),
    "Y16 , ten bits": (PICTURE.astype("<u2") * 4).view(np.uint8),
    "MJPG": cv2.imencode(".jpg", PICTURE)[1],
    "BA81": None,
}


def plug_in(monkeypatch, form, lengths, wait=lambda: None):
    settings = {cv2.CAP_PROP_FOURCC: cv2.VideoWriter.fourcc(*form[:4])}
    settings |= {cv2.CAP_PROP_FRAME_WIDTH: 64, cv2.CAP_PROP_FRAME_HEIGHT: 40}

    class Device:
        get, set = settings.get, settings.setdefault  # It has one size, whatever is asked.

        def isOpened(self):  # noqa: N802
            return True

        def read(self):
            if not lengths:
                return False, None
            wait()
            length = lengths.pop(0)
            if settings.get(cv2.CAP_PROP_CONVERT_RGB, True):
                return True, np.dstack([PICTURE] * 3)
            return True, BUFFERS[form].reshape(1, -1)[:, :length].copy()

    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: Device())
    return Webcam("/dev/null")


@pytest.mark.parametrize("form", BUFFERS)
def test_each_format_gives_the_same_grey(monkeypatch, form):
    [frame] = islice(plug_in(monkeypatch, form, [None]), 1)
    assert frame.pixels.flags.carray
    assert cv2.absdiff(frame.pixels, PICTURE).max() <= 2


@pytest.mark.parametrize("form", ["GREY", "YUYV", "MJPG"])
def test_a_frame_cut_short_is_passed_over_and_an_unplugged_camera_is_named(monkeypatch, form):
    frames = iter(plug_in(monkeypatch, form, [None, 100, None]))
    assert [frame.index for frame in islice(frames, 2)] == [0, 1]
    with pytest.raises(HardwareError, match="stopped sending"):
        next(frames)


@pytest.mark.parametrize(("size", "form"), [((640, 480), "YUYV"), ((1280, 720), "MJPG")])
def test_jpegs_are_asked_for_only_when_the_cable_cannot_carry_plain_pixels(monkeypatch, size, form):
    settings = {cv2.CAP_PROP_FOURCC: cv2.VideoWriter.fourcc(*"YUYV")}

    class Usb2:
        def isOpened(self):  # noqa: N802
            return True

        def set(self, name, value):
            settings[name] = value
            return True

        def get(self, name):
            plain = settings[cv2.CAP_PROP_FOURCC] == cv2.VideoWriter.fourcc(*"YUYV")
            slow = plain and settings[cv2.CAP_PROP_FRAME_WIDTH] > 640
            return 10 if name == cv2.CAP_PROP_FPS and slow else settings[name]

    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: Usb2())
    Webcam("/dev/null", CameraSettings(size=size))
    assert settings[cv2.CAP_PROP_FOURCC] == cv2.VideoWriter.fourcc(*form)
    assert Usb2().get(cv2.CAP_PROP_FPS) == 30


def test_a_webcam_that_sends_only_damaged_jpegs_has_a_fault(monkeypatch):
    webcam = plug_in(monkeypatch, "MJPG", [0, 100] * 10 + [None])
    next(iter(webcam))
    assert "damaged pictures" in webcam.fault()


def test_a_minute_of_damaged_jpegs_is_outlasted_while_time_goes_on(monkeypatch):
    ticks = count(1)
    monkeypatch.setattr("edge.capture.webcam.time", SimpleNamespace(monotonic=ticks.__next__))
    seen = list(islice(plug_in(monkeypatch, "MJPG", [None, *[100] * 60, None]).watch(), 62))
    assert seen[1:-1] == list(range(1, 61))
    assert [(frame.index, frame.t) for frame in (seen[0], seen[-1])] == [(0, 0), (1, 61)]
