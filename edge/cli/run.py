"""`lidwatch run`."""

import logging
import os
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

import click

from edge.cli.options import (
    annotate_option,
    chosen_settings,
    given,
    source_options,
    stop_on_signals,
)
from edge.errors import InputError

log = logging.getLogger(__name__)

SERVICE_JOURNAL = Path("/var/lib/lidwatch/journal.sqlite")
# A replay leaves the unit's ports, broker and journal alone.
NO_OUTPUTS = dict.fromkeys(("serial.port", "mqtt.url", "journal.file"))
NO_INPUTS = dict.fromkeys(("serial.speed_port", "vehicle.can_channel", "vehicle.gpsd"))


@click.command("run")
@source_options
@click.option("--frames", is_flag=True, help="Also report the eyes in every frame.")
@click.option("--view", is_flag=True, help="Show the face and eyelids live, in a browser.")
@annotate_option
@click.option("--record", type=Path, metavar="OUT.tar", help="Also record the frames.")
@click.option("--mqtt", metavar="URL", help="Publish to this broker: mqtt://... or mqtts://...")
@click.option("--serial", metavar="PORT", help="Send NMEA sentences on this serial port.")
@click.option("--journal", metavar="FILE", help="Keep the journal in this file.")
@click.option("--real-time", is_flag=True, help="Play a file or the simulator at its own pace.")
@click.option("--sound", is_flag=True, help="Sound a replay's alarms, in real time.")
@click.option("--vehicle", is_flag=True, help="Let a replay read the settings' speed inputs.")
def command(
    config: Path | None,
    frames: bool,
    view: bool,
    annotate: Path | None,
    record: Path | None,
    mqtt: str | None,
    serial: str | None,
    journal: str | None,
    real_time: bool,
    sound: bool,
    vehicle: bool,
    **flags: object,
) -> None:
    """Monitor a driver. Events go to standard output: in words on a terminal, else as JSON Lines.

    A file is a video, a recording, or an eyelid trace (.csv with columns t,left,right). A file or
    the simulator uses no output of the settings file, only those that are asked for here.
    """
    from edge.capture.pacing import Pace
    from edge.capture.source import source_kind
    from edge.outputs.journal.store import journal_path
    from edge.unit.pipeline import Pipeline
    from edge.unit.service import has_runtime_folder
    from edge.unit.service.last_good import choose_settings
    from edge.unit.sources import need_pictures

    settings = chosen_settings(choose_settings(config), **flags)
    live = source_kind(settings.source) == "camera"
    if not live:
        unasked = {
            "--mqtt": settings.mqtt.url and mqtt is None,
            "--serial": settings.serial.port and serial is None,
            "--sound": settings.buzzer.enabled and not sound,
        }
        if ways := " or ".join(flag for flag, passed_over in unasked.items() if passed_over):
            log.info("a replay does not use the outputs in the settings; to use one, give %s", ways)
        units = map(os.path.realpath, (journal_path(settings.journal), SERVICE_JOURNAL))
        if journal and os.path.realpath(os.path.expanduser(journal)) in units:  # noqa: PTH111
            raise InputError(f"{journal}: this is the unit's own journal; choose another file")
        settings = settings.changed(NO_OUTPUTS if vehicle else NO_OUTPUTS | NO_INPUTS)
    asked: dict[str, object] = {"mqtt.url": mqtt, "serial.port": serial, "journal.file": journal}
    if journal:
        asked["journal.enabled"] = True
    if sound:
        asked["speaker.enabled"] = settings.speaker.enabled is not False
    settings = settings.changed(given(asked))
    pipeline = Pipeline(
        settings,
        sys.stdout.buffer,
        frames,
        sound=live or sound,
        pace=Pace() if real_time or sound or view else None,
    )
    with ExitStack() as stack:
        if annotate:
            from edge.outputs.video.drawing import AnnotatedVideo

            need_pictures(settings.source)
            video = AnnotatedVideo(annotate, live, None if live else Path(settings.source))
            pipeline.taps.append(stack.enter_context(video))
        if view:
            from edge.cli.aim import serving

            page = serving(settings, pipeline.set_seat, config, port=0, beside_events=True)
            pipeline.taps.append(stack.enter_context(page))
        if record:
            from edge.cli.record import recording

            pipeline.taps.append(stack.enter_context(recording(record, settings.source)))
        if live and has_runtime_folder():
            from edge.unit.feed import Feed

            pipeline.taps.append(stack.enter_context(Feed(settings, pipeline.set_seat)))
        # Events on the same terminal would tear the bar, and show progress by themselves.
        if not live and sys.stderr.isatty() and not sys.stdout.isatty():
            from edge.cli.progress import ProgressBar

            pipeline.taps.append(progress := ProgressBar(pipeline))
            stack.callback(progress.bar.stop)
        # A file's run waits for its reader, who may never read again.
        caught = stop_on_signals(pipeline.stop, hurry=True)
        pipeline.run()
        signal.alarm(0)
    if caught[-1:] == [signal.SIGINT]:
        raise KeyboardInterrupt
