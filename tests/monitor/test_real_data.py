"""Real people. The full figures come from tools/scoreboard."""

from itertools import islice

import numpy as np
import pytest
from pytest import approx

from edge.capture.images import read_image
from edge.capture.video import VideoFile
from edge.events import Alert
from edge.locate import locate
from edge.monitor import Monitor
from edge.office.evaluate.run import CLOSURES
from tools.data import labelled_eyes, worse_eye_error


def watch(frames):
    monitor = Monitor()
    return [event for frame in frames for event in monitor.process(frame)] + monitor.finish()


def raised(events):
    return [(e.kind.value, e.t) for e in events if isinstance(e, Alert) and e.phase == "start"]


def error(faces, truth):
    return worse_eye_error(np.array([(e.x, e.y) for e in faces[0]]), truth) if faces else np.inf


def test_shut_eyes_raise_microsleep_and_sleep(real_data):
    alerts = raised(watch(VideoFile(real_data / "clips" / "eyes_shut.mp4")))
    assert dict(alerts) == approx({"microsleep": 5.4, "sleep": 7.4}, abs=0.25)


def test_expressions_raise_nothing(real_data):
    assert raised(watch(VideoFile(real_data / "clips" / "awake_expressions.mp4"))) == []


def test_two_seconds_of_looking_down_are_no_microsleep(real_data):
    assert raised(watch(islice(VideoFile(real_data / "blinks" / "talking_face.webm"), 300))) == []


def test_a_nose_and_mouth_are_not_taken_for_a_small_face(real_data):
    faces = locate(read_image(real_data / "bioid" / "BioID_0656.png"))
    assert len(faces) == 1
    assert error(faces, labelled_eyes("bioid")["BioID_0656.png"]) <= 0.05


def test_a_swinging_head_alarms_only_once_it_strays(real_data):
    alerts = raised(watch(VideoFile(real_data / "clips" / "head_swings.mp4")))
    assert any(7 <= t <= 15 for _, t in alerts)
    assert all(t >= 11.5 for kind, t in alerts if kind in CLOSURES)


@pytest.mark.parametrize("name", ["pair1", "pair2", "pair3"])
def test_infrared_pairs(real_data, name):
    pair = [read_image(real_data / "infrared" / f"{name}_{x}.png") for x in ("bright", "dark")]
    assert error(locate(*pair), labelled_eyes("infrared")[name]) <= 0.05


@pytest.mark.parametrize("name", ["still_tilted.png", "still_glasses.png"])
def test_infrared_stills(real_data, name):
    faces = locate(read_image(real_data / "infrared" / name))
    assert error(faces, labelled_eyes("infrared")[name]) <= 0.10
