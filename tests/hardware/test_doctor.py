import os
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
from click.testing import CliRunner

from edge.capture.pi import pins
from edge.capture.pi.health import BoardHealth
from edge.cli import main
from edge.errors import HardwareError, InputError
from edge.settings import Settings
from edge.unit.doctor import board, examine, io_checks, trial
from edge.unit.doctor.board import check_health, check_pins, check_storage, check_uart
from edge.unit.doctor.trial import run_trial
from edge.unit.service import mounts
from tests.hardware.bench import settings_with
from tests.hardware.driver_scene import driver_scenes
from tests.hardware.fake_sensor import Flaws, Scene
from tests.hardware.virtual_clock import VirtualClock

SETTINGS = {"camera": {"size": None}, "buzzer": {"enabled": False}}


def findings(rig):
    found = examine(rig.settings, lambda _: rig.open(), lambda: rig.pins)
    # These are about the machine that runs the tests.
    local = ("processor", "supply", "temperature", "storage", "journal")
    return {finding.name: finding for finding in found if finding.name not in local}


def failures(rig):
    return {name: found.detail for name, found in findings(rig).items() if found.verdict == "FAIL"}


def test_a_sound_installation_passes(bench):
    flaws = Flaws(offset=0.003, clock_error=0.07)
    found = findings(bench(scene=driver_scenes(), flaws=flaws, settings=SETTINGS))
    names = ("pins", "camera", "frame rate", "driver", "sync", "ring balance", "pupils")
    assert {name: each.verdict for name, each in found.items()} == dict.fromkeys(names, "ok")
    assert "+3.0 ms" in found["sync"].detail


def test_a_module_with_a_steady_lamp_passes_with_no_word_of_rings(bench):
    lamp = tuple(Scene(scene.off_axis, 0, 0) for scene in driver_scenes())
    found = findings(bench(scene=lamp, settings=SETTINGS | {"leds": {"drive": "none"}}))
    names = ("camera", "frame rate", "driver")
    assert {name: each.verdict for name, each in found.items()} == dict.fromkeys(names, "ok")


def test_a_sensor_that_never_pulses_the_rings_is_told_what_it_needs(bench):
    assert "tout_width" in failures(bench(settings={"leds": {"drive": "sensor"}}))["pupils"]


@pytest.mark.parametrize(("idle", "verdict"), [(1500, "ok"), (200, "FAIL")])
def test_other_programs_count_against_the_headroom(bench, monkeypatch, idle, verdict):
    monkeypatch.setattr(trial, "_board_ticks", iter([(0, 0), (idle, 2000)]).__next__)
    monkeypatch.setattr(trial, "MAX_LOAD", 100)
    rig = bench(settings={"leds": {"drive": "none"}})
    assert trial.judge_load(run_trial(rig.settings, lambda _: rig.open())).verdict == verdict


@pytest.mark.parametrize(
    ("port", "links", "consoles", "advice"),
    [
        ("serial0", {"serial0": "ttyS0", "serial1": "ttyAMA0"}, "tty1", None),
        ("serial0", {}, "tty1", "enable_uart=1"),
        ("serial0", {"serial0": "ttyS0"}, "ttyS0 tty1", "console=serial0"),
        ("serial0", {"serial0": "ttyAMA10"}, "tty1", "debug connector"),
        ("ttyAMA0", {"serial0": "ttyS0", "serial1": "ttyAMA0"}, "tty1", "Bluetooth"),
    ],
)
def test_a_uart_that_misses_the_header_is_named(
    tmp_path, monkeypatch, port, links, consoles, advice
):
    for link, device in links.items():
        (tmp_path / device).touch()
        (tmp_path / link).symlink_to(device)
    monkeypatch.setattr(board, "CONSOLES", tmp_path / "active")
    board.CONSOLES.write_text(consoles)
    (finding,) = check_uart(settings_with(serial={"port": f"/dev/{port}"}), tmp_path)
    assert finding.verdict == ("FAIL" if advice else "ok") and (advice or "") in finding.detail


OVERLAID = "overlay rw,lowerdir=/media/root-ro,upperdir=/media/root-rw/overlay"
STATE = "/var/lib/lidwatch"


@pytest.mark.parametrize(
    ("root", "mounted", "options", "advice"),
    [
        ("ext4 rw", None, None, None),
        (OVERLAID, "ext4 rw", "nofail", None),
        (OVERLAID, None, None, "Give it a partition"),
        (OVERLAID, None, "nofail", "not mounted"),
        (OVERLAID, OVERLAID, "nofail", "lidwatch-overlay"),
        ("ext4 ro", "tmpfs rw", None, "in RAM"),
        ("ext4 ro", None, "nofail", "not mounted"),
        ("ext4 ro", "ext4 rw", "defaults", "would stop the boot"),
    ],
)
def test_a_journal_that_a_power_cut_would_lose_is_named(
    tmp_path, monkeypatch, root, mounted, options, advice
):
    monkeypatch.setattr(mounts, "MOUNTS", tmp_path / "mounts")
    monkeypatch.setattr(mounts, "FSTAB", tmp_path / "fstab")
    monkeypatch.setattr(os.path, "ismount", lambda _: bool(mounted))
    mounts.MOUNTS.write_text(f"card / {root} 0 0\n" + f"card {STATE} {mounted} 0 0" * bool(mounted))
    mounts.FSTAB.write_text(f"{'' if options else '#'}LABEL=journal\t{STATE}/ ext4 {options} 0 2")
    finding = check_storage(Path(STATE))
    assert finding.verdict == ("FAIL" if advice else "ok") and (advice or "") in finding.detail


def test_swapped_wires_are_seen_in_the_pupils(bench):
    failed = failures(bench(scene=driver_scenes(), wiring=(27, 17), settings=SETTINGS))
    assert list(failed) == ["pupils"] and "on_axis_pin = 27" in failed["pupils"]


@pytest.mark.parametrize(
    ("strengths", "advice"),
    [
        ((1, 0), "off-axis ring (GPIO 27) gives no light"),
        ((0, 1), "on-axis ring (GPIO 17) gives no light"),
        ((1, 0.35), "times the light of the off-axis"),
    ],
)
def test_a_dead_or_weak_ring_is_named(bench, strengths, advice):
    failed = failures(bench(scene=driver_scenes(*strengths), settings=SETTINGS))
    assert advice in failed["ring balance"]


def test_rings_without_a_supply_fail_sync_and_balance(bench):
    failed = failures(bench(scene=Scene(0.001, 0, 0), settings={"buzzer": {"enabled": False}}))
    assert "supply" in failed["sync"] and "neither ring" in failed["ring balance"]
    assert "lidwatch aim" in failed["driver"]


def test_an_overloaded_board_fails_frame_rate_and_sync(bench):
    rig = bench(
        flaws=Flaws(drops=0.2), clock=VirtualClock(0.003), settings={"buzzer": {"enabled": False}}
    )
    failed = failures(rig)
    assert "of 60.0 a second" in failed["frame rate"] and "pulses are late" in failed["sync"]


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"buzzer": {"pin": 17}}, "both an LED ring and the buzzer"),
        ({"ignition": {"pin": 14}, "serial": {"port": "/dev/serial0"}}, "and the serial port"),
    ],
)
def test_a_pin_with_two_jobs_is_named(bench, settings, advice):
    rig = bench(settings=settings)
    (finding,) = check_pins(rig.settings, lambda: rig.pins)
    assert finding.verdict == "FAIL" and advice in finding.detail


def test_a_weak_supply_and_a_hot_board_fail():
    assert [found.verdict for found in check_health(BoardHealth(81.0, True))] == ["FAIL"] * 2
    assert [found.verdict for found in check_health(BoardHealth(55.0, False))] == ["ok"] * 2


def test_a_camera_that_this_user_may_not_open_names_the_group(bench, monkeypatch):
    rig = bench(settings=SETTINGS)
    monkeypatch.setattr(rig.picamera2, "Picamera2", Mock(side_effect=PermissionError("dma_heap")))
    assert "group video" in failures(rig)["camera"]


def test_with_no_hardware_it_says_what_is_missing(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "picamera2", None)
    monkeypatch.setattr(pins, "DEVICES", tmp_path)
    monkeypatch.delenv("GPIOZERO_PIN_FACTORY", raising=False)
    monkeypatch.setattr(io_checks, "play_test_tone", Mock(side_effect=HardwareError("no speaker")))
    (tmp_path / "empty.toml").touch()
    result = CliRunner().invoke(main, ["doctor", "--config", str(tmp_path / "empty.toml")])
    assert result.exit_code == 1
    assert "picamera2 is not installed" in result.stdout and "no GPIO pins" in result.stdout
    assert "checks failed: pins, camera" in result.stderr and "buzzer" in result.stderr
    assert "skip  speaker" in result.stdout

    (tmp_path / "empty.toml").write_text("buzzer.enabled = false")
    result = CliRunner().invoke(main, ["doctor", "--config", str(tmp_path / "empty.toml")])
    assert "FAIL  speaker" in result.stdout, "with no buzzer either, the alarm would be silent"


def test_a_mistyped_address_is_named_without_its_password():
    with pytest.raises(InputError, match=r"^rtps://127\.0\.0\.1 is not a live camera"):
        run_trial(Settings(source="rtps://admin:secret@127.0.0.1/a"), None)
