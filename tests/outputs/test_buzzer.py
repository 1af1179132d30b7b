import math

import pytest
from gpiozero import DigitalOutputDevice

from edge.errors import HardwareError
from edge.events import AlertKind
from edge.outputs.hub import open_outputs
from edge.outputs.sounds import ALARM_HZ, FAULT_HZ, PATTERNS, Sounds
from edge.settings import BuzzerSettings, Settings
from tests.outputs.samples import alert
from tools.measure.delivery_rig import wait_until

PIN = BuzzerSettings().pin


def play(*alerts, seconds=20):
    """The beeps (start, end, pitch) and the line's spells, waking only when Sounds asks to."""
    sounds, alerts = Sounds(BuzzerSettings().alarm_kinds, -1.0), list(alerts)
    beeps, line, now = [], [], 0.0
    while now < seconds:
        while alerts and alerts[0].t <= now:
            sounds.hear(alerts.pop(0), now)
        pitch, level, hold = sounds.at(now)
        then = min(now + hold + 1e-6, alerts[0].t if alerts else math.inf, seconds)
        for spells, value in ((beeps, pitch), (line, level)):
            if value and spells and spells[-1][1:] == (round(now, 3), value):
                spells[-1] = (spells[-1][0], round(then, 3), value)
            elif value:
                spells.append((round(now, 3), round(then, 3), value))
        now = then
    return beeps, [spell[:2] for spell in line]


def test_the_sound_grows_from_drowsy_to_unresponsive():
    kinds = ["drowsy", "distracted", "microsleep", "sleep", "unresponsive"]
    sounding = [sum(end - begin for begin, end, _ in play(alert(0, kind))[0]) for kind in kinds]
    assert sounding == sorted(set(sounding))
    assert set(PATTERNS) == set(AlertKind)


def test_a_fault_is_two_long_low_tones_a_minute_and_leaves_the_line_alone():
    beeps, line = play(alert(0, "camera_blocked"), seconds=61)
    assert beeps == [(0, 0.7, FAULT_HZ), (1.1, 1.8, FAULT_HZ), (60, 60.7, FAULT_HZ)]
    assert line == []


def test_the_alarm_starts_at_once_and_stops_when_the_eyes_open():
    beeps, line = play(alert(2), alert(4.05, phase="end"))
    assert (beeps[0][0], beeps[-1][1]) == (2, 4.05)
    assert line == [(2, 4.05)]


def test_the_briefest_microsleep_is_still_heard_and_seen_by_a_tracker():
    beeps, line = play(alert(2), alert(2.01, phase="end"))
    assert len(beeps) == 3
    assert line == [(2, 3)]


def test_a_muted_alert_is_silent_until_the_vehicle_moves():
    unmuting = alert(5, phase="end", muted=True, continued=True), alert(5, continued=True)
    beeps, line = play(alert(1, muted=True), *unmuting, alert(8, phase="end"))
    assert beeps[0][0] == 5
    assert line == [(5, 8)]


def test_a_fault_never_interrupts_a_sleep_alarm():
    assert play(alert(0, "sleep"), alert(1, "hardware_fault")) == play(alert(0, "sleep"))


def test_a_fault_is_heard_while_drowsy_lasts():
    beeps, _ = play(alert(0, "drowsy"), alert(10, "driver_unseen"))
    assert (10, 10.7, FAULT_HZ) in beeps


def test_distraction_that_goes_on_sounds_faster():
    first, _ = play(alert(0, "distracted", level=1))
    second, _ = play(
        alert(0, "distracted", level=1),
        alert(0, "distracted", "end", level=1, continued=True),
        alert(0, "distracted", level=2, continued=True),
    )
    assert len(second) > 2 * len(first)


def highs(pin):
    return sum(bool(change.state) for change in pin.states)


def test_the_camera_chirps_and_alarms_with_no_settings(start, pins):
    outputs = start(buzzer={"alarm_pin": 5})
    wait_until(lambda: highs(pins.pin(PIN)) == 1 and not pins.pin(PIN).state)
    outputs.send([alert(kind="unresponsive")])
    wait_until(lambda: pins.pin(PIN).state and pins.pin(5).state)
    outputs.close()
    assert not pins.pin(PIN).states[-1].state
    assert not pins.pin(5).states[-1].state


def test_a_fault_just_before_exit_is_played_out(start, pins):
    with start(buzzer={}) as outputs:
        outputs.send([alert(0, "hardware_fault"), alert(0, "hardware_fault", "end")])
    assert [bool(change.state) for change in pins.pin(PIN).states[-4:]] == [1, 0, 1, 0]


def test_a_passive_sounder_gets_a_square_wave(start, pins):
    start(buzzer={"passive": True}).send([alert(kind="unresponsive")])
    wait_until(lambda: (pins.pin(PIN).state, pins.pin(PIN).frequency) == (0.5, ALARM_HZ))


def test_a_file_leaves_the_pins_alone(start, pins):
    start("file", buzzer={}).send([alert()])
    assert not pins.pins


def test_a_pin_in_use_is_reported_and_the_run_goes_on(start, pins, caplog):
    with DigitalOutputDevice(PIN, pin_factory=pins):
        assert start(buzzer={}).stuck() == ("buzzer",)
    assert f"GPIO {PIN} cannot be used for the buzzer" in caplog.text


def test_the_buzzer_never_drives_an_led_pin(start, pins):
    assert start(buzzer={"pin": Settings().leds.on_axis_pin}).stuck() == ("buzzer",)
    assert not pins.pins


@pytest.mark.parametrize(("source", "stuck"), [("camera", ("buzzer",)), ("/dev/video0", ())])
def test_only_the_pi_camera_misses_its_gpio(monkeypatch, caplog, tmp_path, source, stuck):
    def no_gpio():
        raise HardwareError("no GPIO pins")

    monkeypatch.setattr("edge.outputs.buzzer.open_pin_factory", no_gpio)
    with (
        (tmp_path / "out").open("wb") as stdout,
        open_outputs(Settings(source=source), "camera", stdout, False) as outputs,
    ):
        assert outputs.stuck() == stuck
    assert len(caplog.records) == len(stuck)
