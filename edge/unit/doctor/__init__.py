"""Checks an installation, and says what to do about each problem."""

from collections.abc import Callable, Iterator

from gpiozero import Factory

from edge.capture.pi.health import measure_health
from edge.capture.pi.pins import DEVICES, open_pin_factory
from edge.capture.source import FrameSource
from edge.errors import LidwatchError
from edge.outputs.journal.store import journal_path
from edge.settings import Settings
from edge.unit.doctor import board, io_checks, trial
from edge.unit.doctor.finding import Finding
from edge.unit.sources import open_source


def examine(
    settings: Settings,
    open_frames: Callable[[Settings], FrameSource] = open_source,
    open_pins: Callable[[], Factory] = open_pin_factory,
) -> Iterator[Finding]:
    """Every check runs, whatever has failed before it. It lights the rings and makes sounds."""
    yield from board.check_pins(settings, open_pins)
    try:
        watched = trial.run_trial(settings, open_frames)
    except LidwatchError as error:
        yield Finding("camera", "FAIL", str(error))
    else:
        yield from trial.judge_pictures(watched)
        yield trial.judge_load(watched)
        yield from trial.judge_driver(watched)
    # After the trial, whose load is what a weak supply fails under.
    yield from board.check_health(measure_health())
    yield from board.check_uart(settings, DEVICES)
    yield board.check_storage(journal_path(settings.journal).resolve().parent)
    if settings.speaker.enabled is not False:
        yield io_checks.check_speaker(settings)
    for name, problem in io_checks.check_outputs(settings):
        works = "you should have heard a short beep" if name == "buzzer" else "it works"
        yield Finding(name, "FAIL" if problem else "ok", problem or works)
