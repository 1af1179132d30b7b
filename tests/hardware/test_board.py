"""Pins and health."""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from gpiozero import LED
from gpiozero.pins.mock import MockFactory

from edge.capture.pi import pins
from edge.capture.pi.health import measure_health
from edge.errors import HardwareError
from edge.settings import Settings
from edge.settings.hardware import IgnitionSettings
from edge.vehicle.ignition import Ignition
from tests.hardware.virtual_clock import VirtualClock


@pytest.fixture
def chips(tmp_path, monkeypatch):
    """Plugs in GPIO chips by number and label; a label of None refuses to open."""

    def plug(labels):
        def gpiochip_open(number):
            if labels[number] is None:
                raise OSError("can not open gpiochip")
            return number

        for number in labels:
            (tmp_path / f"gpiochip{number}").touch()
        lgpio = SimpleNamespace(
            error=OSError,
            gpiochip_open=gpiochip_open,
            gpiochip_close=lambda handle: 0,
            gpio_get_chip_info=lambda handle: [0, 54, f"gpiochip{handle}", labels[handle]],
        )
        backend = SimpleNamespace(LGPIOFactory=lambda chip: f"chip {chip}")
        monkeypatch.setitem(sys.modules, "lgpio", lgpio)
        monkeypatch.setitem(sys.modules, "gpiozero.pins.lgpio", backend)

    monkeypatch.setattr(pins, "DEVICES", tmp_path)
    monkeypatch.delenv("GPIOZERO_PIN_FACTORY", raising=False)
    yield plug
    pins._lgpio_factory.cache_clear()


@pytest.mark.parametrize(
    ("labels", "chosen"),
    [
        ({0: "pinctrl-bcm2711", 1: "raspberrypi-exp-gpio"}, "chip 0"),
        ({0: "gpio-brcmstb@107d508500", 1: None, 4: "pinctrl-rp1"}, "chip 4"),
        ({0: "pinctrl-rp1", 4: "pinctrl-rp1", 10: "gpio-brcmstb@107d508500"}, "chip 0"),
    ],
)
def test_the_header_is_found_by_its_label(chips, labels, chosen):
    chips(labels)
    assert pins.open_pin_factory() == chosen


@pytest.mark.parametrize(
    ("labels", "advice"),
    [({}, "need a Raspberry Pi"), ({0: None}, "group gpio"), ({0: "INT34BB:00"}, "none of")],
)
def test_missing_pins_are_explained(chips, labels, advice):
    chips(labels)
    with pytest.raises(HardwareError, match=advice):
        pins.open_pin_factory()


FROM_A_FORBIDDEN_FOLDER = """
import os, sys, types
from edge.capture.pi import pins

sys.modules["lgpio"] = types.ModuleType("lgpio")
os.chdir(sys.argv[1])
os.chmod(".", 0)
if os.geteuid() == 0:
    os.setuid(65534)
pins._import_lgpio()
"""


def test_the_pins_open_from_a_folder_that_the_user_may_not_enter(tmp_path):
    """As when `sudo -u lidwatch lidwatch doctor` is typed in somebody's home."""
    command = [sys.executable, "-c", FROM_A_FORBIDDEN_FOLDER, tmp_path]
    result = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    tmp_path.chmod(0o700)
    assert result.returncode == 0, result.stderr


def test_a_pin_with_two_jobs_is_refused_and_the_camera_let_go(bench):
    rig = bench()
    with LED(27, pin_factory=rig.pins), pytest.raises(HardwareError, match="GPIO 27 cannot"):
        rig.open()
    assert not rig.board.held


class Cab:
    def __init__(self, off_level):
        self.clock, factory = VirtualClock(), MockFactory()
        settings = IgnitionSettings(pin=24, off_level=off_level)
        self.ignition = Ignition(settings, lambda: factory, self.clock.now)
        pin = factory.pin(24)
        levels = (pin.drive_low, pin.drive_high)
        self.switch_off, self.switch_on = levels if off_level == "low" else levels[::-1]

    def readings(self, seconds):
        seen = set()
        for _ in range(round(seconds * 60)):
            self.clock.wait(1 / 60)
            seen.add(self.ignition.on)
        return seen


@pytest.mark.parametrize("off_level", ["low", "high"])
def test_the_ignition_is_slow_to_go_off_and_quick_to_come_on(off_level):
    cab = Cab(off_level)
    assert cab.readings(10) == {True}, "a cut wire must keep the monitor running"
    for _ in range(3):  # Cranking.
        cab.switch_off()
        assert cab.readings(3) == {True}
        cab.switch_on()
        cab.readings(0.2)
    cab.switch_off()
    cab.readings(5.2)
    assert cab.readings(10) == {False}
    cab.switch_on()
    cab.readings(0.1)
    assert cab.readings(1) == {True}


def test_without_a_pin_the_ignition_is_unknown():
    assert Ignition(Settings().ignition).on is None


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, (None, None)),
        ({"thermal/thermal_zone0/temp": "61835\n"}, (61.8, None)),
        ({"thermal/thermal_zone0/temp": "", "hwmon/hwmon1/in0_lcrit_alarm": "0\n"}, (None, False)),
        ({"hwmon/hwmon2/in0_lcrit_alarm": "1\n"}, (None, True)),
    ],
)
def test_health_is_what_the_kernel_says(tmp_path, files, expected):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    assert measure_health(tmp_path) == expected
