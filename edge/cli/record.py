"""`lidwatch record`."""

import logging
import signal
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

import click

from edge.cli.options import chosen_settings, source_options
from edge.errors import InputError

if TYPE_CHECKING:
    from edge.capture.recording_writer import Recorder
    from edge.capture.source import FrameSource
    from edge.monitor import Monitor

log = logging.getLogger(__name__)


@click.command("record")
@click.argument("out", type=click.Path(path_type=Path))
@source_options
@click.option(
    "--seconds",
    type=click.FloatRange(min=0, min_open=True),
    help="Stop after this long. Otherwise stop at Ctrl-C or the source's end.",
)
def command(
    out: Path, config: Path | None, source: str | None, lighting: str | None, seconds: float | None
) -> None:
    """Record frames without loss to OUT, a new .tar file.

    Replay it with `lidwatch run --source OUT`. No alarm sounds while recording.
    """
    from edge.capture.recording_writer import Recorder
    from edge.sources import open_source, source_kind

    settings = chosen_settings(config, source, lighting)
    monitor = None
    if source_kind(settings.source) != "file":  # A file cannot be steered.
        from edge.monitor import Monitor

        monitor = Monitor(settings)  # Before the camera: loading would hold up its pulses.
    stop = Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.set())
    with open_source(settings) as frames, Recorder(out, frames.kind) as recorder:
        if frames.kind == "camera":
            log.info("recording to %s; no alarm will sound; Ctrl-C stops", out)
        try:
            record(frames, recorder, monitor, seconds, stop)
        finally:
            frames.close()  # Lights out before the wait for the disk.
    if not recorder.frames:
        raise InputError(f"{settings.source}: no frames to record")
    if recorder.dropped:
        raise InputError(
            f"{out}: {recorder.frames} frames are kept but {recorder.dropped} were lost "
            "because the disk was too slow; record to a faster one"
        )
    log.info("%s: %d frames, %.1f MB", out, recorder.frames, recorder.size / 1e6)


def record(
    source: "FrameSource",
    recorder: "Recorder",
    monitor: "Monitor | None",
    seconds: float | None,
    stop: Event,
) -> None:
    """Copy frames to the recorder. The monitor steers exposure and light as it does in service."""
    began = None
    for frame in source:
        began = frame.t if began is None else began
        if stop.is_set() or (seconds is not None and frame.t - began >= seconds):
            return
        recorder.add(frame, source.fault())
        if monitor:
            monitor.process(frame)
            source.steer(monitor.hint)
