from contextlib import ExitStack

import msgspec
import pytest
from gpiozero import DigitalOutputDevice

from edge.errors import HardwareError
from edge.outputs.sound.alarm import NO_SOUND, Alarm
from edge.outputs.sound.sounds import ALARM_HZ
from edge.settings import Settings
from tests.outputs.samples import alert
from tools.measure.delivery_rig import wait_until

PIN = Settings().buzzer.pin


@pytest.fixture
def start(pins):
    with ExitStack() as stack:

        def start(live=True, **tables):
            settings = msgspec.convert({"speaker": {"enabled": False}} | tables, Settings)
            return stack.enter_context(Alarm(settings, live, pins))

        yield start


def highs(pin):
    return sum(bool(change.state) for change in pin.states)


def test_the_camera_chirps_and_alarms_with_no_settings(start, pins):
    alarm = start(buzzer={"alarm_pin": 5})
    wait_until(lambda: highs(pins.pin(PIN)) == 1 and not pins.pin(PIN).state)
    alarm.send([alert(kind="unresponsive")])
    wait_until(lambda: pins.pin(PIN).state and pins.pin(5).state)
    alarm.__exit__()
    assert not pins.pin(PIN).states[-1].state
    assert not pins.pin(5).states[-1].state


def test_a_fault_just_before_exit_is_played_out(start, pins):
    with start() as alarm:
        alarm.send([alert(0, "hardware_fault"), alert(0, "hardware_fault", "end")])
    assert [bool(change.state) for change in pins.pin(PIN).states[-4:]] == [1, 0, 1, 0]


def test_a_passive_sounder_gets_a_square_wave(start, pins):
    start(buzzer={"passive": True}).send([alert(kind="unresponsive")])
    wait_until(lambda: (pins.pin(PIN).state, pins.pin(PIN).frequency) == (0.5, ALARM_HZ))


def test_a_file_leaves_the_pins_alone(start, pins):
    start(live=False).send([alert()])
    assert not pins.pins


def test_a_pin_in_use_is_reported_and_the_run_goes_on(start, pins, caplog):
    with DigitalOutputDevice(PIN, pin_factory=pins):
        assert start().stuck() == ("buzzer",)
    assert f"GPIO {PIN} cannot be used for the buzzer" in caplog.text


def test_the_buzzer_never_drives_an_led_pin(start, pins):
    assert start(buzzer={"pin": Settings().leds.on_axis_pin}).stuck() == ("buzzer",)
    assert not pins.pins


def test_silence_that_was_asked_for_is_no_fault(start):
    assert start(buzzer={"enabled": False}).fault() is None


def test_a_buzzer_makes_up_for_a_speaker_unless_one_is_expected(start):
    assert start(speaker={}).fault() is None
    insisting = start(speaker={"enabled": True}, buzzer={"pin": 6})
    wait_until(insisting.fault)
    assert insisting.stuck() == ("speaker",)


def test_a_bare_pin_does_not_pass_for_a_webcams_alarm(start):
    alarm = start(source="0", speaker={})
    wait_until(lambda: alarm.fault() == "the speaker is not working")


def test_a_jack_that_may_be_empty_does_not_make_up_for_the_buzzer(start, monkeypatch):
    monkeypatch.setattr("edge.outputs.sound.speaker.SpeakerOutput.stuck", lambda _: False)
    alarm = start(speaker={}, buzzer={"pin": Settings().leds.on_axis_pin})
    assert alarm.fault() == "the buzzer is not working"


@pytest.mark.parametrize(("source", "missed"), [("camera", "buzzer"), ("/dev/video0", "speaker")])
def test_with_neither_there_is_a_fault_but_only_the_pi_camera_misses_its_gpio(
    monkeypatch, caplog, source, missed
):
    def no_gpio():
        raise HardwareError("no GPIO pins")

    monkeypatch.setattr("edge.outputs.sound.buzzer.open_pin_factory", no_gpio)
    with Alarm(Settings(source=source), live=True) as alarm:
        wait_until(lambda: alarm.fault() == NO_SOUND)
        assert (alarm.stuck(), alarm.fault()) == ((missed,), NO_SOUND)
    assert caplog.messages.count(NO_SOUND) == 1
    assert ("no GPIO pins" in caplog.text) == (missed == "buzzer")
