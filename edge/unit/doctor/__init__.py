"""Checks an installation, and says how to mend what fails."""

from collections.abc import Callable, Iterator

from gpiozero import Factory

from edge.capture.pi.health import measure_health
from edge.capture.pi.pins import DEVICES, open_pin_factory
from edge.capture.source import FrameSource
from edge.errors import LidwatchError
from edge.outputs.journal.store import journal_path
from edge.outputs.sound.alarm import speaker_expected
from edge.settings import Settings
from edge.unit.doctor.board import (
    check_health,
    check_permissions,
    check_pins,
    check_storage,
    check_uart,
)
from edge.unit.doctor.finding import Finding
from edge.unit.doctor.io_checks import check_outputs
from edge.unit.doctor.trial import NEEDS_CAMERA, run_trial
from edge.unit.sources import open_source


def examine(
    settings: Settings,
    open_frames: Callable[[Settings], FrameSource] = open_source,
    open_pins: Callable[[], Factory] = open_pin_factory,
) -> Iterator[Finding]:
    """Every check runs, whatever has failed before it. It lights the rings and makes sounds."""
    yield check_permissions(DEVICES)
    yield from check_pins(settings, open_pins)
    try:
        yield from run_trial(settings, open_frames)
    except LidwatchError as error:
        yield Finding("camera", "FAIL", str(error))
        yield from (Finding(name, "skip", "it needs the camera") for name in NEEDS_CAMERA)
    # After the trial, whose load is what a weak supply fails under.
    yield from check_health(measure_health())
    yield from check_uart(settings, DEVICES)
    yield check_storage(journal_path(settings.journal).resolve().parent)
    if settings.speaker.enabled is not False:
        yield _check_speaker(settings)
    for name, problem in check_outputs(settings):
        works = "it should have chirped" if name == "buzzer" else "it works"
        yield Finding(name, "FAIL" if problem else "ok", problem or works)


def _check_speaker(settings: Settings) -> Finding:
    from edge.outputs.sound.speaker import play_test_tone

    try:
        return Finding("speaker", "ok", f"{play_test_tone(settings)} should have played a tone")
    except LidwatchError as error:
        return Finding("speaker", "FAIL" if speaker_expected(settings) else "skip", str(error))
