"""The alarm through an ordinary speaker. The audio stream runs only while there is a sound."""

import ctypes
import logging
import math
import os
import sys
import time
from collections.abc import Generator
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path

import miniaudio
import numpy as np
from numpy.typing import NDArray

from edge.alert_kinds import ALERT_KINDS
from edge.errors import HardwareError, InputError, naming
from edge.events import AlertKind
from edge.outputs.sound.sounder import Sounder
from edge.outputs.sound.sounds import ALARM_HZ
from edge.settings import Settings
from edge.settings.outputs import SpeakerSettings

log = logging.getLogger(__name__)

RATE = 48_000
PERIOD_MS = 10
FADE = 96
"""Samples over which a beep begins and ends, so that it does not click."""
LONGEST_FILE_S, MAX_FILE_BYTES, QUIETEST_PEAK = 10, 25_000_000, 0.01
LINGER_S = 1.0
"""The stream outlasts a pause between beeps. A device that takes no samples this long is dead."""
CHECK_EVERY_S, TEST_TONE_S = 30.0, 0.5
TONES = {
    AlertKind.UNRESPONSIVE: 2700,
    AlertKind.SLEEP: 2200,
    AlertKind.MICROSLEEP: 1760,
    AlertKind.DISTRACTED: 1320,
    AlertKind.DROWSY: 990,
}
"""In place of the one pitch at which a piezo sounder is loud."""
SAMPLES = miniaudio.SampleFormat.FLOAT32

Samples = NDArray[np.float32]


def read_sound(name: str) -> Samples:
    """At full scale, so that a quiet file is no quiet alarm."""
    with naming(f"speaker.sounds: {name}"), Path(name).open("rb") as file:
        try:
            blocks = miniaudio.stream_memory(file.read(MAX_FILE_BYTES), SAMPLES, 1, RATE, RATE)
            seconds = [np.array(block, np.float32) for block in islice(blocks, LONGEST_FILE_S + 2)]
        except miniaudio.MiniaudioError as error:
            raise ValueError("not a WAV file") from error
        samples = np.nan_to_num(np.concatenate([np.zeros(0, np.float32), *seconds]), posinf=0)
        if len(samples) > LONGEST_FILE_S * RATE:
            raise ValueError(f"longer than {LONGEST_FILE_S} s")
        if (peak := np.abs(samples).max(initial=0)) < QUIETEST_PEAK:
            raise ValueError("it is silent")
    # Silence before the sound would delay the alarm.
    return samples[np.argmax(np.abs(samples) > 0.02 * peak) :] / peak


class Synthesizer:
    """Makes the samples. `select` and `render` may be called from different threads."""

    def __init__(self, volume: float, files: dict[AlertKind, Samples]) -> None:
        self.volume, self._files = volume, files
        self._wanted: tuple[AlertKind | None, int] = (None, 0)
        self._file: AlertKind | None = None
        self._hz = self._at = 0
        self._gain = 0.0

    @property
    def busy(self) -> bool:
        return any(self._wanted) or self._file is not None

    def select(self, kind: AlertKind | None, pitch: int) -> None:
        self._wanted = kind, TONES.get(kind, pitch) if kind and pitch == ALARM_HZ else pitch

    def render(self, count: int) -> Samples:
        kind, hz = self._wanted
        if kind in self._files:
            if kind != self._file:
                self._file, self._at = kind, 0
        elif self._file and (hz or ALERT_KINDS[self._file].urgent):
            self._file = None
        at = np.arange(self._at, self._at + count)
        self._at += count
        if self._file:
            # An urgent file repeats while its alert lasts. Any other plays out, once a burst.
            file = self._files[self._file]
            wave = file[at % len(file)] * (ALERT_KINDS[self._file].urgent | (at < len(file)))
            if self._at >= len(file) and not kind:
                self._file = None
        else:
            self._hz = hz or self._hz
            gains = (self._gain + np.arange(1, count + 1) * (1 if hz else -1) / FADE).clip(0, 1)
            self._gain = gains[-1]
            # Clipped, for overtones that carry through road noise.
            wave = gains * (1.6 * np.sin(at * (2 * np.pi * self._hz / RATE))).clip(-1, 1)
        return (wave * self.volume).astype(np.float32)


@cache
def _quieten_alsa() -> object:
    """It would print lines of its own for every device that is not there."""
    handler = ctypes.CFUNCTYPE(None)(lambda: None)
    with suppress(OSError):
        ctypes.CDLL("libasound.so.2").snd_lib_error_set_handler(handler)
    return handler


class Playback:
    """An open device. Raises HardwareError."""

    def __init__(self, name: str | None, synthesizer: Synthesizer) -> None:
        _quieten_alsa()
        self._synthesizer, self._pulled_at, self._pulled = synthesizer, 0.0, 0
        identity = None
        if name:  # Every system's identifier is its name, at the start of a union.
            identity = miniaudio.ffi.new("ma_device_id *")
            miniaudio.ffi.memmove(identity, name.encode(), len(name))
        served = _has_sound_server()
        linux = [miniaudio.Backend.PULSEAUDIO] * served + [miniaudio.Backend.ALSA]
        for backend in linux if sys.platform == "linux" else [miniaudio.Backend.COREAUDIO]:
            with suppress(miniaudio.MiniaudioError):
                if name or not _is_dummy(backend):
                    self._device = miniaudio.PlaybackDevice(
                        SAMPLES, 1, RATE, PERIOD_MS, identity, 3, [backend], app_name="lidwatch"
                    )
                    return
                break  # ALSA would lead to the same place.
        if not name:
            raise HardwareError("there is no speaker")
        lists = "`aplay -L` or `pactl list short sinks`" if served else "`aplay -L`"
        raise HardwareError(f"the speaker {name} cannot be opened; use a name from {lists}")

    @property
    def running(self) -> bool:
        return self._device.running

    @property
    def has_played(self) -> bool:
        """Whether it has taken more than a buffer would."""
        return self._pulled > RATE / 4

    def keep_playing(self) -> None:
        if not self._device.running:
            self._pulled_at = time.monotonic()
            next(samples := self._samples())
            try:
                self._device.start(samples)
            except miniaudio.MiniaudioError as error:
                raise HardwareError("the speaker has stopped playing") from error
        elif time.monotonic() - self._pulled_at > LINGER_S:
            raise HardwareError("the speaker has stopped playing")

    def pause(self) -> None:
        with suppress(miniaudio.MiniaudioError):
            self._device.stop()

    def close(self) -> None:
        self._device.close()

    def _samples(self) -> Generator[bytes, int, None]:
        count = yield b""
        while True:
            self._pulled_at, self._pulled = time.monotonic(), self._pulled + count
            count = yield self._synthesizer.render(count).tobytes()


def _has_sound_server() -> bool:
    """A system service cannot reach a desktop's. If asked anyway, libpulse logs an error."""
    folders = (os.environ.get("XDG_RUNTIME_DIR", "/run"), "/run")
    sockets = (os.access(Path(folder, "pulse", "native"), os.W_OK) for folder in folders)
    return "PULSE_SERVER" in os.environ or any(sockets)


def _is_dummy(backend: miniaudio.Backend) -> bool:
    """With no sound card, PulseAudio and PipeWire play into nothing without complaint."""
    if backend != miniaudio.Backend.PULSEAUDIO:
        return False
    sinks = miniaudio.Devices([backend]).get_playbacks()
    return all(miniaudio.ffi.buffer(sink["id"])[:9] == b"auto_null" for sink in sinks)


class SpeakerOutput(Sounder):
    """It looks for the speaker now and then, so one may be plugged in or pulled out at any time."""

    name = "speaker"

    def __init__(self, settings: SpeakerSettings, unattended: bool = False) -> None:
        """Raises InputError for a bad sound file; `unattended`, the tone is played instead."""
        files = {}
        for kind, name in settings.sounds.items():
            try:
                files[kind] = read_sound(name)
            except InputError as error:
                if not unattended:
                    raise
                log.warning("%s; the tone is played instead", error)
        super().__init__()
        self._absent = self._stalled = False
        self._device_name, self._synthesizer = settings.device, Synthesizer(settings.volume, files)
        self._playback: Playback | None = None
        self._opened_at = self._busy_at = -math.inf
        self.start()

    def set_volume(self, volume: float) -> None:
        self._synthesizer.volume = volume

    def stuck(self) -> bool:
        return self._absent or self._stalled or super().stuck()

    def work(self) -> None:
        self._check(time.monotonic())  # Before the chirp's time begins.
        super().work()
        if self._playback:
            time.sleep(5 * PERIOD_MS / 1000 * self._playback.running)
            self._playback.close()

    def play(self, kind: AlertKind | None, pitch: int, line: bool) -> float:
        now = time.monotonic()
        self._synthesizer.select(kind, pitch)
        if self._synthesizer.busy:
            self._busy_at = now
        sounding = now - self._busy_at < LINGER_S
        if self._playback and not sounding:
            self._playback.pause()
        if not (self._playback and sounding):
            self._check(now, LINGER_S if sounding else CHECK_EVERY_S)
        if self._playback and sounding:
            try:
                self._playback.keep_playing()
                self._stalled &= not self._playback.has_played
            except HardwareError:
                self._stalled = True  # Opening it again proves nothing: it must take samples.
                self._close()
                return 0.0
        return LINGER_S / 2 if sounding else CHECK_EVERY_S

    def _check(self, now: float, unless_within: float = 0.0) -> None:
        if now - self._opened_at < unless_within:
            return
        self._opened_at = now
        self.note_waiting()  # A sound server can hang, and must be missed before an alarm is.
        self._close()
        try:
            self._playback, self._absent = Playback(self._device_name, self._synthesizer), False
        except HardwareError as error:
            if self._device_name and not self._absent:
                log.warning("%s", error)
            self._absent = True

    def _close(self) -> None:
        playback, self._playback = self._playback, None
        if playback:
            playback.close()


def play_test_tone(settings: Settings) -> str:
    """Returns the device's name. Raises HardwareError, or InputError for a bad sound file."""
    for name in settings.speaker.sounds.values():
        read_sound(name)
    synthesizer = Synthesizer(settings.speaker.volume, {})
    synthesizer.select(AlertKind.DROWSY, ALARM_HZ)
    playback = Playback(settings.speaker.device, synthesizer)
    try:
        playback.keep_playing()
        time.sleep(TEST_TONE_S)
        synthesizer.select(None, 0)
        time.sleep(LINGER_S)
        playback.keep_playing()
    finally:
        playback.close()
    return settings.speaker.device or "the default speaker"
