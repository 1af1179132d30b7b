"""`lidwatch setup` on the fake Pi. Its questions are answered through a pseudo-terminal."""

import os
import subprocess
import sys
import tomllib
from contextlib import ExitStack

import click
import pytest

from edge.capture.pi import pins
from edge.cli import setup as cli
from edge.errors import HardwareError, InputError
from edge.settings import load_settings
from edge.unit import setup
from edge.unit.doctor import trial
from edge.unit.setup import devices
from tests.hardware.driver_scene import driver_scenes
from tests.hardware.fake_sensor import Scene

USB, JACK = "plughw:CARD=Device", "plughw:CARD=Headphones"
RINGS, LAMP = Scene(0.0005, 0.05, 0.05), Scene(0.05, 0, 0)


class Cab:
    """A Pi 4 with a camera, a headphone socket and a USB speaker."""

    def __init__(self, rig, folder, monkeypatch, capsys):
        self.rig, self.folder, self.config = rig, folder, folder / "lidwatch.toml"
        self.tones, self.pages, self._patch, self._capsys = [], [], monkeypatch.setattr, capsys
        self.add_card(0, "Headphones")
        self.add_card(1, "Device", "usbid")
        self._patch(devices, "SOUND_CARDS", folder)
        self._patch(devices, "WEBCAMS", folder)
        self._patch(devices, "import_picamera2", lambda: rig.picamera2)
        self._patch(setup, "open_source", self._open)
        self._patch(setup, "play_test_tone", self._play)
        self._patch(setup, "BEEP_S", 0)
        self._patch(trial, "MEASURE_S", 2.0)
        self._patch(pins, "_lgpio_factory", lambda: rig.pins)
        self._patch(cli.aim.command, "main", lambda flags, **_: self.pages.append(flags))
        monkeypatch.delenv("GPIOZERO_PIN_FACTORY", raising=False)

    def add_card(self, number, name, *files):
        (card := self.folder / f"card{number}").mkdir()
        for file in ("id", "pcm0p", *files):
            (card / file).write_text(name + "\n")

    def _open(self, settings):
        self.rig.settings = settings
        return self.rig.open()

    def _play(self, settings):
        if settings.speaker.device not in devices.speakers():
            raise HardwareError("there is no speaker")
        self.tones.append(settings.speaker.device)
        return settings.speaker.device

    def run(self, *flags, typed=""):
        """Returns the questions that were asked. One too many meets the end of the input."""
        keyboard, terminal = os.openpty()
        with ExitStack() as stack:
            stack.callback(os.close, keyboard)
            self._patch(sys, "stdin", stack.enter_context(os.fdopen(terminal)))
            os.write(keyboard, "".join(f"{key}\n" for key in typed).encode() + b"\x04")
            cli.command.main(["--config", str(self.config), *flags], standalone_mode=False)
        return self._capsys.readouterr().out.split("? [y/n]")[:-1]

    @property
    def saved(self):
        return load_settings(self.config)


@pytest.fixture
def cab(bench, tmp_path, monkeypatch, capsys):
    return lambda scene, **wiring: Cab(bench(scene=scene, **wiring), tmp_path, monkeypatch, capsys)


def test_a_lamp_and_a_speaker_take_three_answers_and_end_on_the_aiming_page(cab):
    cab = cab(LAMP)
    rings, speaker, buzzer = cab.run(typed="nyn")
    assert "two rings" in rings and USB in speaker and "a buzzer" in buzzer
    assert tomllib.loads(cab.config.read_text()) == {
        "source": "camera",
        "camera": {"number": 0},
        "leds": {"drive": "none"},
        "speaker": {"enabled": True, "device": USB},
        "buzzer": {"enabled": False},
    }
    assert cab.pages == [["--config", str(cab.config)]]
    assert not cab.config.stat().st_mode & 0o007


def test_rings_are_found_without_a_question_and_swapped_wires_are_put_right(cab):
    cab = cab(driver_scenes(), wiring=(27, 17))
    assert len(cab.run(typed="nny")) == 3
    assert cab.tones == [USB, JACK] and cab.rig.pins.pin(22).spells and cab.rig.dark
    saved = cab.saved
    assert (saved.leds.drive, saved.leds.pins) == ("gpio", (27, 17))
    assert (saved.speaker.enabled, saved.buzzer.enabled) == (False, True)


def test_with_nothing_heard_nothing_is_written(cab):
    cab = cab(LAMP)
    with pytest.raises(HardwareError, match="the alarm would be silent"):
        cab.run("--lamp", typed="nnn")
    assert not cab.config.exists() and not cab.pages


def test_a_fleet_is_asked_nothing_and_keeps_its_other_settings(cab):
    cab = cab(RINGS)
    cab.config.write_text('# Ours.\n[mqtt]\nurl = "mqtt://127.0.0.1"\n[buzzer]\nenabled = false\n')
    assert cab.run("--yes") == [] and not cab.pages
    saved = cab.saved
    assert (saved.leds.drive, saved.speaker.device, saved.buzzer.enabled) == ("gpio", USB, False)
    assert saved.mqtt.url and cab.config.read_text().startswith("# Ours.")


def test_rings_that_daylight_hides_are_kept_but_the_check_fails(cab):
    cab = cab(LAMP)
    cab.config.write_text('leds.drive = "gpio"')
    with pytest.raises(click.ClickException, match="ring balance"):
        cab.run("--yes")
    assert cab.saved.leds.drive == "gpio"


def test_unasked_it_trusts_neither_a_headphone_socket_nor_a_bare_pin(cab):
    cab = cab(LAMP)
    (cab.folder / "card1/pcm0p").unlink()
    with pytest.raises(HardwareError, match="--buzzer"):
        cab.run("--yes", "--lamp")
    cab.run("--yes", "--lamp", "--speaker")
    assert (cab.saved.speaker.device, cab.saved.buzzer.enabled) == (JACK, False)


def test_unasked_it_does_not_take_a_screen_for_the_cabs_speaker(cab):
    cab = cab(LAMP)
    (cab.folder / "card1/pcm0p").unlink()
    cab.add_card(2, "vc4hdmi0")
    cab.run("--yes", "--lamp", "--buzzer")
    assert (cab.saved.speaker.enabled, cab.saved.buzzer.enabled) == (False, True)


def test_of_two_cameras_it_asks_which_and_saves_a_name_that_lasts(cab):
    cab = cab(LAMP)
    for link in ("by-path/pci-usb-0:1", "by-path/pci-usbv2-0:1", "by-id/usb-Acme"):
        (path := cab.folder / f"{link}-video-index0").parent.mkdir(exist_ok=True)
        path.symlink_to(cab.folder / "video0")
    answers = iter([False, True])
    chooser = setup.Setup(None, lambda *_: next(answers), print)
    chooser.choose_camera(None)
    assert chooser.changes == {"source": str(path)}


def test_the_service_is_started_again_even_if_no_camera_is_found(cab, monkeypatch):
    cab, calls = cab(LAMP), []
    cab.rig.board.sensor = None
    monkeypatch.setattr(cli, "SERVICE_CONFIG", cab.config)
    monkeypatch.setattr(cli, "SYSTEMD", cab.folder)
    done = subprocess.CompletedProcess([], 0)
    monkeypatch.setattr(subprocess, "run", lambda command, **_: calls.append(command[1]) or done)
    with pytest.raises(HardwareError, match="no camera was found"):
        cab.run()
    assert calls == ["stop", "start"]


def test_without_a_terminal_it_does_not_guess(tmp_path):
    with pytest.raises(InputError, match="--yes"):
        cli.command.main(["--config", str(tmp_path / "new.toml")], standalone_mode=False)
