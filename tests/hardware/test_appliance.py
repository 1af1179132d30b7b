"""The shipped settings files, the unit, and the service's loop on the fake camera."""

import io
import json
import re
import shutil
import subprocess
import tomllib
from pathlib import Path
from types import SimpleNamespace

import msgspec
import pytest

from edge.capture import webcam
from edge.capture.pi import camera as pi_camera
from edge.errors import HardwareError
from edge.settings import Settings, load_settings
from edge.unit.pipeline import Pipeline
from edge.unit.service import restarts
from tests.hardware.fake_sensor import MODELS
from tools import default_config

ROOT = Path(__file__).parents[2]
DEFAULT = ROOT / "config/lidwatch.toml"
UNIT = ROOT / "systemd/lidwatch.service"
PACKAGING, SCRIPTS = ROOT / "packaging", ("*.sh", "lidwatch*", "debian/p*")
REGENERATE = "run python -m tools.default_config"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def seconds(key):
    return int(re.search(rf"(?m)^{key}=(\d+)$", UNIT.read_text())[1])


def test_the_default_file_is_current():
    assert DEFAULT.read_text() == default_config.render(), REGENERATE


def test_the_default_file_changes_nothing():
    assert load_settings(DEFAULT) == Settings()


def test_the_default_file_shows_the_true_defaults(tmp_path):
    uncommented = re.sub(r"(?m)^#(\w+ = .*)(?<!an example)$", r"\1", DEFAULT.read_text())
    (tmp_path / "all.toml").write_text(uncommented)
    assert "\nmax_duty = " in uncommented
    assert load_settings(tmp_path / "all.toml") == Settings(), REGENERATE


def test_the_default_file_names_every_setting():
    named, table = set(), ""
    for header, key in re.findall(r"(?m)^\[(\w+)\]$|^#(\w+) = ", DEFAULT.read_text()):
        table = header or table
        named |= {(table, key)} if key else set()
    expected = set()
    for name, value in msgspec.to_builtins(Settings()).items():
        expected |= {(name, key) for key in value} if isinstance(value, dict) else {("", name)}
    assert named == expected, REGENERATE


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.name)
def test_each_sensors_example_runs_at_the_rate_it_states(bench, model, caplog):
    example = load_settings(ROOT / f"config/{model.name.split('_')[0]}.toml")
    rig = bench(model)
    rig.settings = example
    rig.want(eyes=None)
    rig.run(3.5)
    shots = rig.run(1)
    assert not caplog.text
    assert rig.camera.timing.period == 1 / example.camera.fps
    assert sum(shot.paired and not shot.wrong for shot in shots) >= 0.9 * example.camera.fps


@needs("systemd-analyze")
def test_systemd_accepts_the_unit(tmp_path):
    # It insists that the programs exist, which they do only once installed.
    unit = tmp_path / UNIT.name
    unit.write_text(re.sub(r"(?m)^(Exec\w+)=\S+", r"\1=/bin/true", UNIT.read_text()))
    result = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert result.returncode == 0 and UNIT.name not in result.stderr


@needs("systemd-analyze")
def test_the_unit_is_hardened():
    command = ["systemd-analyze", "security", "--offline=true", "--threshold=30", UNIT]
    assert subprocess.run(command, capture_output=True).returncode == 0


@needs("shellcheck")
def test_the_scripts_pass_shellcheck():
    scripts = [path for pattern in SCRIPTS for path in PACKAGING.glob(pattern)]
    result = subprocess.run(["shellcheck", "-x", *scripts], cwd=ROOT, capture_output=True)
    assert result.returncode == 0, result.stdout.decode()


def test_the_watchdog_outlasts_the_wait_for_a_camera():
    assert seconds("WatchdogSec") > max(pi_camera.FIRST_FRAME_S, webcam.STALL_S) + 1


def test_the_unit_waits_between_failed_starts_without_timing_out():
    assert re.search(r"(?m)^ExecStartPre=-\S+ -m edge.unit.service.restarts$", UNIT.read_text())
    assert seconds("TimeoutStartSec") > max(restarts.WAITS_S) + 10


def test_the_package_brings_what_aim_and_the_vehicle_bus_need():
    (extras,) = re.findall(r'"\$\{checkout\}\[(\S+)\]"', (PACKAGING / "build.sh").read_text())
    offered = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    packages = " ".join(package for extra in extras.split(",") for package in offered[extra])
    assert "aiohttp" in packages and "python-can" in packages


def test_the_unit_does_not_require_the_journals_partition():
    assert not re.search(r"(?m)^(StateDirectory|Requires\w*|BindsTo)=", UNIT.read_text())


def test_a_stall_raises_hardware_fault_in_the_dark_before_the_camera_is_closed(bench, monkeypatch):
    at_exit = []
    monkeypatch.setattr(pi_camera, "atexit", SimpleNamespace(register=at_exit.append))
    rig = bench(settings={"buzzer": {"enabled": False}})
    stall_at = rig.clock.now() + 2

    def stall():
        rig.sensor.stalled = rig.clock.now() >= stall_at
        return None if rig.sensor.stalled else stall_at

    rig.clock.repeat(stall)
    out = io.BytesIO()
    with pytest.raises(HardwareError):
        Pipeline(rig.settings, out, open_frames=lambda _: rig.open()).run()
    events = [json.loads(line) for line in out.getvalue().splitlines()]
    assert ("hardware_fault", "start") in {(each.get("kind"), each.get("phase")) for each in events}
    assert rig.pulses() and rig.dark and rig.board.held
    at_exit.pop()()
    assert not rig.board.held
