"""Heard in a real PulseAudio server's sink. `pytest -s` prints the delays."""

import os
import shutil
import subprocess
import sys
import threading
import time
import wave
from contextlib import ExitStack

import msgspec
import numpy as np
import pytest

from edge.errors import HardwareError, InputError
from edge.events import AlertKind
from edge.outputs.sound import speaker
from edge.outputs.sound.alarm import NO_SOUND, Alarm
from edge.outputs.sound.sounds import ALARM_HZ
from edge.outputs.sound.speaker import RATE, TONES, Synthesizer, play_test_tone, read_sound
from edge.settings import Settings
from tests.outputs.samples import alert
from tools.measure.delivery_rig import killed_at_exit, wait_until


def pitch_of(samples):
    return round(np.abs(np.fft.rfft(samples, RATE)).argmax(), -1)


def save(path, hz=440, seconds=0.2, rate=22_050, channels=1, level=3000, lead=0):
    tone = level * np.sin(2 * np.pi * hz * np.arange(round(seconds * rate)) / rate)
    with wave.open(str(path), "wb") as file:
        file.setparams((channels, 2, rate, 0, "NONE", ""))
        file.writeframes(np.pad(tone, (lead * rate, 0)).astype("<i2").repeat(channels).tobytes())
    return str(path)


class Pulse:
    """A server of the test's own, and an ear on its sink."""

    def __init__(self, folder, stack):
        self._folder, self._stack = folder, stack
        self.heard, self.heard_at = [], []

    def start(self, sink="cab"):
        folder = self._folder
        modules = [
            f"module-native-protocol-unix socket={folder}/socket auth-anonymous=1",
            f"module-null-sink sink_name={sink} rate={RATE} channels=1",
        ]
        command = ["pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm"]
        environment = {"HOME": str(folder), "XDG_RUNTIME_DIR": str(folder)}
        command = [shutil.which("pulseaudio"), *command[1:], *(f"--load={m}" for m in modules)]
        self.server = self._run(command, env=environment)
        wait_until(
            lambda: sink.encode() in self._run(["pactl", "list", "short", "sinks"]).stdout.read()
        )
        ear = self._run(["parec", "--raw", "--channels=1", f"--rate={RATE}", "--latency-msec=5"])
        self._listening = threading.Event()
        threading.Thread(target=self._listen, args=[ear.stdout], daemon=True).start()
        return self

    def wait_for_sound(self):
        """When it began, and its pitch."""
        wait_until(lambda: len(self.heard) >= 10)
        return self.heard_at[0], pitch_of(np.concatenate(self.heard[:10]))

    def wait_for_silence(self, seconds=0.15):
        assert self._listening.wait(30)
        wait_until(lambda: not self.heard_at or time.monotonic() > self.heard_at[-1] + seconds)
        self.heard, self.heard_at = [], []

    def _run(self, command, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        return self._stack.enter_context(
            killed_at_exit(subprocess.Popen(command, **pipes, **options))
        )

    def _listen(self, ear):
        while len(block := ear.read(RATE // 100)) == RATE // 100:
            self._listening.set()
            if abs(samples := np.frombuffer(block, "<i2")).max() > 1000:
                self.heard_at.append(time.monotonic())
                self.heard.append(samples)


@pytest.fixture
def pulse(tmp_path_factory, monkeypatch):
    if not shutil.which("pulseaudio"):
        pytest.skip("PulseAudio is not installed")
    folder = tmp_path_factory.mktemp("pa")  # A socket's path must be short.
    monkeypatch.setenv("PULSE_SERVER", f"unix:{folder}/socket")
    monkeypatch.setenv("HOME", str(folder))
    with ExitStack() as stack:
        yield Pulse(folder, stack)


def settings(**speaker):
    return msgspec.convert({"buzzer": {"enabled": False}, "speaker": speaker}, Settings)


def test_the_alarm_is_heard_within_50_ms_of_its_event(pulse, monkeypatch):
    monkeypatch.setattr(speaker, "LINGER_S", 0.2)  # So that each alarm finds the stream stopped.
    delays = []
    with Alarm(settings(), live=pulse.start()) as alarm:
        while len(delays) < 3 or (np.median(delays) > 0.05 and len(delays) < 20):
            pulse.wait_for_silence(0.5)
            sent = time.monotonic()
            alarm.send([alert(kind="sleep")])
            heard, pitch = pulse.wait_for_sound()
            delays.append(heard - sent)
            assert pitch == pytest.approx(TONES[AlertKind.SLEEP], abs=100)
            alarm.send([alert(kind="sleep", muted=True)])
        assert alarm.fault() is None
    print("Delays in ms:", np.round(1000 * np.array(delays)))
    assert 0 < np.median(delays) <= 0.05


def test_a_speaker_that_goes_is_a_fault_and_sounds_again_when_it_returns(pulse, tmp_path):
    own = {"sleep": save(tmp_path / "wake up.wav")}
    with Alarm(settings(device="cab", sounds=own), live=pulse.start()) as alarm:
        pulse.wait_for_silence()
        alarm.send([alert(kind="sleep")])
        wait_until(lambda: len(pulse.heard) > 30)
        pulse.server.kill()
        wait_until(lambda: alarm.fault() == NO_SOUND)
        pulse.heard.clear()
        assert pulse.start().wait_for_sound()[1] == pytest.approx(440, abs=100)
        wait_until(lambda: alarm.fault() is None)


def test_a_replay_is_heard_only_when_asked(pulse, tmp_path):
    rows = [f"{n / 30},{int(n < 30)},{int(n < 30)}\n" for n in range(66)]
    (tmp_path / "lids.csv").write_text("t,left,right\n" + "".join(rows))
    (tmp_path / "unit.toml").write_text("[speaker]\nenabled = true")
    command = [sys.executable, "-m", "edge", "run", "--source", "lids.csv", "--config", "unit.toml"]
    pulse.start().wait_for_silence()
    assert b"microsleep" in subprocess.check_output(command, cwd=tmp_path)
    assert not pulse.heard
    subprocess.check_output([*command, "--sound"], cwd=tmp_path)
    pitch = pitch_of(np.concatenate(pulse.heard[-10:]))
    assert pitch == pytest.approx(TONES[AlertKind.MICROSLEEP], abs=100)


@pytest.mark.parametrize(("sink", "device"), [("auto_null", None), ("cab", "another")])
def test_the_dummy_output_and_a_wrong_name_are_no_speaker(pulse, capfd, sink, device):
    pulse.start(sink)
    with pytest.raises(HardwareError, match="speaker"):
        play_test_tone(settings(device=device))
    assert not capfd.readouterr().err


def test_a_service_with_no_sound_server_and_no_home_logs_only_what_to_do(tmp_path):
    (tmp_path / "home").touch()  # Not even root can write in it.
    program = """
from edge.outputs.sound.speaker import Playback, Synthesizer
try:
    Playback("alsa_output.usb", Synthesizer(1, {}))
except Exception as error:
    print(error)
"""
    environment = os.environ | {"HOME": str(tmp_path / "home")}
    for name in ("PULSE_SERVER", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"):
        environment.pop(name, None)
    run = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True)
    assert run.stderr == b""
    assert run.stdout.endswith(b"use a name from `aplay -L`\n")


def test_the_volume_changes_while_the_alarm_sounds(pulse):
    with Alarm(settings(), live=pulse.start()) as alarm:
        alarm.send([alert(kind="unresponsive")])
        pulse.wait_for_sound()
        alarm.set_volume(0.3)
        wait_until(lambda: all(9000 < block.max() < 10_500 for block in pulse.heard[-10:]))


def test_a_sound_server_that_hangs_is_a_fault_before_any_alarm(monkeypatch):
    def hang(*_):
        released.wait()
        raise HardwareError("gone")

    released = threading.Event()
    monkeypatch.setattr(speaker, "Playback", hang)
    monkeypatch.setattr("edge.threads.background.STUCK_AFTER_S", 0)
    with Alarm(settings(), live=True) as alarm:
        wait_until(lambda: alarm.fault() == NO_SOUND)
        released.set()


def test_each_alarm_has_its_own_pitch():
    def pitch(kind):
        (synthesizer := Synthesizer(1, {})).select(kind, ALARM_HZ)
        return pitch_of(synthesizer.render(4800))

    assert len({pitch(kind) for kind in TONES}) == len(TONES)


@pytest.mark.parametrize(("kind", "seconds"), [("sleep", 0.1), ("drowsy", 0.5)])
def test_an_urgent_file_stops_with_its_alert_and_another_plays_out(tmp_path, kind, seconds):
    synthesizer = Synthesizer(1, {kind: read_sound(save(tmp_path / "a.wav", seconds=0.5))})
    synthesizer.select(AlertKind(kind), ALARM_HZ)
    played = [synthesizer.render(RATE // 10)]
    synthesizer.select(None, 0)
    played += [synthesizer.render(RATE // 100) for _ in range(100)]
    assert np.flatnonzero(np.concatenate(played))[-1] / RATE == pytest.approx(seconds, abs=0.01)
    assert not synthesizer.busy


@pytest.mark.parametrize("form", [{"rate": 8000}, {"rate": 96_000, "channels": 2}, {"lead": 1}])
def test_any_wav_file_plays_at_once_at_its_own_pitch_and_full_scale(tmp_path, form):
    samples = read_sound(save(tmp_path / "a.wav", **form))
    assert (pitch_of(samples), abs(samples[: RATE // 100]).max()) == pytest.approx(
        (440, 1), abs=0.1
    )


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.write_text("words"), "not a WAV"),
        (lambda path: save(path, level=0), "silent"),
        (lambda path: save(path, seconds=0), "silent|not a WAV"),
        (lambda path: save(path, seconds=11), "longer than 10 s"),
    ],
)
def test_a_bad_sound_is_refused_but_never_stops_the_service(tmp_path, caplog, make, cause):
    make(tmp_path / "a.wav")
    bad = settings(sounds={"sleep": str(tmp_path / "a.wav")})
    with pytest.raises(InputError, match=f"a.wav: .*({cause})"):
        Alarm(bad, live=True)
    with Alarm(bad, live=True, unattended=True):
        assert "the tone is played instead" in caplog.text
