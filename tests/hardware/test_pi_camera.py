import logging
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import msgspec
import numpy as np
import pytest

from edge.capture.pi.camera import open_pi_camera
from edge.capture.pi.exposure import Meter
from edge.capture.pi.sensors import import_picamera2
from edge.errors import HardwareError
from edge.frames import Light
from edge.settings import Settings
from tests.capture.fake_picamera2 import CompletedRequest
from tests.hardware.bench import SMALL
from tests.hardware.fake_sensor import IMX708, MODELS, OV5647, OV9281, Flaws, Scene


def test_the_reference_is_640_by_400_at_60_frames_a_second(bench):
    rig = bench(settings={"camera": {"size": None}})
    rig.run(1.5)
    shots = rig.run(1)
    pixels = shots[0].frame.pixels
    assert len(shots) == pytest.approx(60, abs=2)
    assert pixels.shape == (400, 640) and pixels.flags.c_contiguous
    assert len(np.unique(pixels[1:])) == 1, "padding or a recycled buffer shows"


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.name)
def test_nothing_in_the_camera_adapts_by_itself(bench, model):
    rig = bench(model)
    rig.open()
    device = rig.board.opened[-1]
    controls = device._started_with
    assert controls["NoiseReductionMode"] == controls["Sharpness"] == 0
    assert controls["AeEnable"] is False and controls["ExposureTime"] and controls["AnalogueGain"]
    assert len(set(controls["FrameDurationLimits"])) == 1
    assert controls.get("AwbEnable") is (False if model.rolling else None)
    assert controls.get("AfMode") == (0 if model is IMX708 else None)
    if model is not OV9281:
        assert device.find_tuning_algo(device._tuning, "rpi.contrast") == {"ce_enable": 0}


def test_an_unknown_sensor_is_timed_as_a_rolling_one(bench):
    shots = bench(IMX708._replace(name="imx999", mode=(640, 480))).run(4)
    assert all(shot.paired and not shot.wrong for shot in shots[-50:])


def test_a_frame_that_arrives_straight_after_its_readout_is_still_paired(bench):
    shots = bench(OV5647, flaws=Flaws(delivery=(0.0005, 0.001))).run(5)
    assert all(shot.paired and not shot.wrong for shot in shots[-30:])


def test_picamera2_does_not_narrate_its_work(bench, monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    rig = bench()
    monkeypatch.setitem(sys.modules, "picamera2", rig.picamera2)
    import_picamera2()
    rig.open()
    assert not caplog.text


HANGS_WHILE_OPENING = """
import ctypes, sys, types
from edge.capture.pi import camera as pi_camera
from edge.settings import Settings

pi_camera.OPEN_S = 1
hang = lambda **_: ctypes.PyDLL(None).sleep(60)  # Keeps the interpreter, as libcamera does.
sys.modules["picamera2"] = types.SimpleNamespace(Picamera2=hang, MappedArray=None)
pi_camera.open_pi_camera(Settings())
"""


def test_a_camera_that_hangs_while_opening_ends_the_process_and_says_where():
    command, root = [sys.executable, "-c", HANGS_WHILE_OPENING], Path(__file__).parents[2]
    result = subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=30)
    assert result.returncode == 1 and "Timeout" in result.stderr and "sensors.py" in result.stderr


def test_a_hanging_camera_is_turned_upright(bench):
    light = np.zeros(SMALL[::-1])
    light[10, 20] = 1
    camera = bench(scene=Scene(light), settings={"camera": {"upside_down": True}}).open()
    assert next(iter(camera)).pixels[-11, -21] == 255


def test_without_rings_no_pin_is_touched(bench):
    rig = bench(scene=Scene(1), settings={"leds": {"drive": "none"}})
    assert {shot.frame.light for shot in rig.run(2)} == {Light.STEADY}
    assert [pin.function for pin in rig.rings] == ["input", "input"]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.name)
def test_any_module_exposes_a_face_under_a_weak_steady_lamp(bench, model):
    rig = bench(model, scene=Scene(0.006, 0, 0), settings={"leds": {"drive": "none"}})
    rig.run(2)
    shots = rig.run(2)
    assert len(shots) == pytest.approx(60, abs=2) and rig.camera.fault() is None
    assert all(85 <= shot.frame.pixels[30, 40] <= 150 for shot in shots)


@pytest.mark.parametrize("fps", [60, 30])
def test_a_settled_camera_gives_each_frame_at_once_and_meters_seldom(bench, fps):
    rig = bench(flaws=Flaws(delivery=(0.002, 0.003)), settings={"camera": {"fps": fps}})
    rig.run(4)
    with (
        patch.object(rig.clock, "take", wraps=rig.clock.take) as take,
        patch.object(Meter, "read", autospec=True, side_effect=Meter.read) as read,
    ):
        late = [rig.clock.now() - shot.truth.end for shot in rig.shots(1)]
    assert take.call_count == pytest.approx(fps, abs=1) and 8 <= read.call_count <= 10
    assert max(late) < 0.015


def test_a_slow_monitor_is_given_recent_frames(bench):
    rig = bench()
    last = rig.run(3)[-1]
    rig.clock.wait(0.45)
    shots = rig.run(0.5)
    assert shots[0].frame.t - last.frame.t > 0.25
    assert not any(shot.wrong for shot in shots)


def test_a_missing_camera_says_what_to_check(bench):
    with pytest.raises(HardwareError, match=r"camera 1 was not found.*ribbon cable"):
        bench(settings={"camera": {"number": 1}}).open()


def test_a_camera_that_the_service_holds_says_so(bench):
    rig = bench()
    rig.board.held = True
    with pytest.raises(HardwareError, match=r"in use.*systemctl stop lidwatch"):
        rig.open()


def test_a_camera_that_never_sends_is_a_fault(bench):
    rig = bench()
    rig.sensor.stalled = True
    with pytest.raises(HardwareError, match="no frame for 5 s"):
        rig.run(1)
    assert not rig.pulses()


def test_one_unreadable_frame_is_dropped_but_only_such_frames_are_a_fault(bench):
    rig = bench()
    rig.run(3)
    device = rig.board.opened[-1]
    device._deliver({}, np.zeros(SMALL[::-1], np.uint8))
    assert len(rig.run(2)) == pytest.approx(120, abs=2) and rig.camera.fault() is None
    with (
        patch.object(CompletedRequest, "get_metadata", return_value={}),
        pytest.raises(HardwareError, match="SensorTimestamp"),
    ):
        rig.run(1.1)
    assert rig.dark


def test_without_picamera2_the_error_offers_a_way_on(monkeypatch):
    monkeypatch.setitem(sys.modules, "picamera2", None)
    with pytest.raises(HardwareError, match=r"not installed.*webcam"):
        open_pi_camera(Settings())


@pytest.mark.parametrize(
    "leds",
    [
        {"on_axis_pin": 27},
        {"on_axis_pin": 4},
        {"off_axis_pin": 14},
        {"enable_pin": 23},
        {"max_duty": 1.0},
        {"max_pulse_ms": 500},
    ],
    ids=str,
)
def test_unsafe_led_settings_are_refused(leds):
    with pytest.raises(msgspec.ValidationError, match="leds"):
        msgspec.convert({"leds": leds}, Settings)
