"""`lidwatch record`."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from edge.capture.source import source_kind
from edge.cli.options import chosen_settings, running_service, source_options, stop_on_signals
from edge.errors import InputError
from edge.events import Event
from edge.frames import Frame
from edge.observations import Observation
from edge.outputs.taps import Tap
from edge.outputs.video.recorder import Recorder
from edge.unit.pipeline import Pipeline
from edge.unit.sources import need_pictures

log = logging.getLogger(__name__)


@click.command("record")
@click.argument("out", type=click.Path(path_type=Path))
@source_options
@click.option(
    "--seconds",
    type=click.FloatRange(min=0, min_open=True),
    help="Stop after this long. Otherwise stop at Ctrl-C or the source's end.",
)
def command(out: Path, config: Path | None, seconds: float | None, **flags: object) -> None:
    """Record frames without loss to OUT, a new .tar file, while a camera's alarm stays on.

    If the service is running, its frames are recorded. Replay with `lidwatch run --source OUT`.
    """
    settings = chosen_settings(config, **flags)
    live = source_kind(settings.source) == "camera"
    service = running_service(settings, named=flags["source"])
    loop = service or Pipeline(settings, sound=live)
    stop_on_signals(loop.stop)
    with recording(out, loop.settings.source) as recorder:
        if live:
            log.info("recording to %s; Ctrl-C stops", out)
        loop.taps.append(TimedRecording(recorder, seconds or math.inf, loop.stop))
        loop.run()
        recorder.dropped += service.skipped if service else 0


@contextmanager
def recording(out: Path, source: str) -> Iterator[Recorder]:
    need_pictures(source)
    with Recorder(out, source_kind(source)) as recorder:
        yield recorder
    if not recorder.frames:
        raise InputError(f"{out}: no frames arrived, so nothing was recorded")
    if recorder.dropped:
        raise InputError(
            f"{out}: {recorder.frames} frames are kept but {recorder.dropped} were lost "
            "because the disk was too slow; record to a faster one"
        )
    log.info("%s: %d frames, %.1f MB", out, recorder.frames, recorder.size / 1e6)


class TimedRecording(Tap):
    """Records until the time is up or the disk fails, which the recorder reports as it closes."""

    def __init__(self, recorder: Recorder, seconds: float, stop: Callable[[], None]) -> None:
        self._recorder, self._seconds, self._stop = recorder, seconds, stop
        self._began = math.inf

    def see(self, frame: Frame | None, observation: Observation, events: Sequence[Event]) -> None:
        self._began = min(self._began, observation.t)
        if observation.t - self._began >= self._seconds:
            return self._stop()
        try:
            self._recorder.see(frame, observation, events)
        except InputError:
            self._stop()
