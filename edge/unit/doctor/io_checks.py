"""Try each output and input that is on, without sending an event."""

import os
import shutil
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial

from gpiozero import Factory

from edge.errors import HardwareError, InputError, LidwatchError
from edge.outputs.journal.reader import read_journal
from edge.outputs.journal.store import journal_path
from edge.outputs.mqtt.probe import check_broker
from edge.outputs.sound.alarm import buzzer_expected, speaker_expected
from edge.outputs.sound.buzzer import BuzzerPins
from edge.outputs.sound.sounds import CHIRP
from edge.outputs.sound.speaker import play_test_tone
from edge.settings import Settings
from edge.unit.doctor.finding import Finding
from edge.vehicle.inputs import Opener, speed_inputs
from edge.vehicle.nmea_port import Port
from edge.vehicle.readings import Vehicle

LISTEN_S = 5.0
JOURNAL_ROOM_BYTES = 1_000_000

_SILENCE = {
    "speed_port": "no RMC or VTG sentence came. Check the wiring and serial.speed_baud",
    "j1939": "no speed came. Check the ignition, the wiring and the bus's bit rate",
    "gpsd": "gpsd gave no report. Check that it has a receiver, with gpspipe -w",
}


def check_outputs(
    settings: Settings, pin_factory: Factory | None = None
) -> list[tuple[str, str | None]]:
    """Each one that is on, with its problem and what to do, or None. The buzzer chirps."""
    vehicle = Vehicle(share_position=False)
    inputs = speed_inputs(settings, vehicle, wait_for_port=False)
    checks: list[tuple[str, object, Callable[[], None]]] = [
        ("buzzer", buzzer_expected(settings), partial(sound_buzzer, settings, pins=pin_factory)),
        ("serial", settings.serial.port, partial(_check_port, settings)),
        *((name, True, partial(_check_input, start, vehicle)) for name, start in inputs.items()),
        ("mqtt", settings.mqtt.url is not None, partial(check_broker, settings)),
        ("journal", settings.journal.enabled, partial(_check_journal, settings)),
    ]
    return [(name, _problem(check)) for name, wanted, check in checks if wanted]


def _problem(check: Callable[[], None]) -> str | None:
    try:
        check()
    except LidwatchError as error:
        return str(error)
    return None


def check_speaker(settings: Settings) -> Finding:
    try:
        return Finding("speaker", "ok", f"{play_test_tone(settings)} should have played a tone")
    except LidwatchError as error:
        return Finding("speaker", "FAIL" if speaker_expected(settings) else "skip", str(error))


def sound_buzzer(
    settings: Settings, seconds: float = CHIRP.on, pins: Factory | None = None
) -> None:
    with closing(BuzzerPins(settings, pins)) as buzzer:
        buzzer.set(CHIRP.hz, False)
        time.sleep(seconds)


def _check_port(settings: Settings) -> None:
    Port(str(settings.serial.port), settings.serial.baud, required=True).open_now().close()


def _check_input(start: Opener, vehicle: Vehicle) -> None:
    part, deadline = start(), time.monotonic() + LISTEN_S
    try:
        while part.name not in vehicle.reports:
            if part.problem or time.monotonic() > deadline:
                raise HardwareError(part.problem or _SILENCE[part.name])
            time.sleep(0.02)
    finally:
        part.finish()
        part.join(time.monotonic() + 1)


def _check_journal(settings: Settings) -> None:
    path = journal_path(settings.journal).absolute()
    folder = next(parent for parent in path.parents if os.path.exists(parent))  # noqa: PTH110
    advice = "no record would be kept. Set journal.file to a file on a writable disk"
    in_place = [folder, path] if os.path.exists(path) else [folder]  # noqa: PTH110
    if not folder.is_dir() or not all(os.access(each, os.W_OK) for each in in_place):
        raise InputError(f"{path} cannot be written to, so {advice}")
    if shutil.disk_usage(folder).free < JOURNAL_ROOM_BYTES:
        raise InputError(f"the disk of {folder} is full, so {advice}")
    if path.exists():
        try:
            read_journal(path)
        except InputError as error:
            raise InputError(f"{error}. Move the file away, and a new one will be made") from error
