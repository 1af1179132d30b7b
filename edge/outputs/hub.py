"""The outputs and the vehicle's inputs behind one object. A library is imported only if used."""

import dataclasses
import logging
import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, Self, TypeVar

from msgspec.structs import replace

from edge.errors import LidwatchError
from edge.events import Alert, Event, FrameEvent, SourceKind, Status, Summary
from edge.outputs.curves import CurveTap
from edge.outputs.journal.labels import Clock, Sender
from edge.outputs.journal.logbook import Logbook
from edge.outputs.journal.outbox import Outbox
from edge.outputs.journal.reader import clip_folder
from edge.outputs.journal.store import journal_path
from edge.outputs.lines import EveryLine, LiveLines
from edge.outputs.log import live_logs
from edge.outputs.messages import device_id
from edge.outputs.output import Output
from edge.outputs.privacy import SHARED_RECORDS, Screen
from edge.outputs.taps import Tap
from edge.settings import Settings
from edge.settings.outputs import VehicleSettings
from edge.threads.background import Missing, Part
from edge.vehicle.inputs import speed_inputs
from edge.vehicle.readings import Vehicle

log = logging.getLogger(__name__)

FLUSH_LIMIT_S = 5.0

Opened = TypeVar("Opened")


def without_outputs(settings: Settings, keep_inputs: bool = False) -> Settings:
    """A unit's settings as a replay gets them: its ports, broker and journal are left alone."""
    speed_port = settings.serial.speed_port if keep_inputs else None
    return replace(
        settings,
        serial=replace(settings.serial, port=None, speed_port=speed_port),
        mqtt=replace(settings.mqtt, url=None),
        journal=replace(settings.journal, file=None),
        vehicle=settings.vehicle if keep_inputs else VehicleSettings(),
    )


def _goes_nowhere(stream: BinaryIO) -> bool:
    try:
        return os.path.samestat(os.fstat(stream.fileno()), Path(os.devnull).stat())
    except OSError:
        return False


class Outputs:
    """Raises a LidwatchError for a plainly wrong setting, never for a broker or a cab's wiring.

    An `unattended` run has nobody to read that error, so it goes on without the part.
    A replay has a name of its own, and a journal only if `journal.file` names one.
    `clock` and `status_s`, the time from one status to the next, are for simulations.
    """

    def __init__(
        self,
        settings: Settings,
        source: SourceKind,
        stdout: BinaryIO,
        frames: bool,
        unattended: bool = False,
        clock: Clock | None = None,
        status_s: float = 1.0,
    ) -> None:
        self._settings, self._frames, self._unattended = settings, frames, unattended
        self._live = live = source == "camera"
        device = device_id(settings.device)
        self._sender = Sender(device if live else f"{device[:25]}-replay", source, clock or Clock())
        self._vehicle = Vehicle(settings.device.share_position)
        self.vehicle = self._vehicle.state
        self._screen = Screen(settings)
        self._curves = CurveTap(self._screen, self.send)
        self.taps: list[Tap] = [self._curves]
        """For the frame loop to run, after `send`."""
        self._parts: list[Part] = list(live_logs()) if live else []
        self._links: list[Output] = []
        self._pins = ExitStack()
        try:
            self._open_journal_and_broker(status_s)
            self._open_serial()
            self._open_inputs()
        except LidwatchError:
            self.close()
            raise
        self._lines: Output | None = None
        if not (live and _goes_nowhere(stdout)):  # As the service's does: spare it a thread.
            self._lines = LiveLines(stdout) if live else EveryLine(stdout)
            self._parts.append(self._lines)

    def send(self, events: list[Event]) -> None:
        """With a file or the simulator, a closed pipe raises BrokenPipeError, once."""
        news = [self._with_vehicle(e) for e in events if self._frames or type(e) is not FrameEvent]
        if news and type(news[-1]) is Summary:  # It stays the last line.
            news[-1:-1] = self._curves.rest()
        for event in news:
            if type(event) is not FrameEvent and (passed := self._screen.passed(event)):
                for link in self._links:
                    link.send(passed)
        if self._lines:  # Standard output, which may wait or raise, comes last.
            for event in news:
                self._lines.send(event)
        if not self._live:
            self.catch_up()

    def stuck(self) -> tuple[str, ...]:
        return tuple(part.name for part in self._parts if part.stuck())

    def catch_up(self) -> None:
        """Wait for whatever is behind, unless it is stuck."""
        for part in self._parts:
            part.catch_up()

    def abandon(self) -> None:
        """Stop as a power cut would, with nothing flushed and no goodbye."""
        for part in self._parts:
            part.abandon()
        self.close()

    def close(self) -> None:
        """Flush every output at once, for at most FLUSH_LIMIT_S. Closing twice is harmless."""
        closing, self._parts = self._parts, []
        deadline = time.monotonic() + FLUSH_LIMIT_S
        for part in closing:
            part.finish()
        # The journal outlasts MQTT, to record what was delivered, and the log outlasts both.
        for part in reversed(closing):
            part.join(deadline)
        self._vehicle.ignition = None
        self._pins.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _with_vehicle(self, event: Event) -> Event:
        if type(event) is Status:
            state = self.vehicle()
            if state.speed_kmh is not None:
                event.speed_kmh, event.speed_source = state.speed_kmh, state.speed_source
            event.driver_id = state.driver_id or event.driver_id
        elif type(event) is Alert:
            state = self.vehicle()
            event.driver_id = state.driver_id or event.driver_id
            if event.speed_kmh is None and event.utc is None:  # A fault before the first frame.
                event.speed_kmh, event.utc = state.speed_kmh, state.utc
                event.position = state.position or event.position
        return event

    def _attempt(self, name: str, start: Callable[[], Opened]) -> Opened | None:
        try:
            return start()
        except LidwatchError as error:
            if not self._unattended:
                raise
            log.warning("%s; %s is off until that is mended and the monitor restarts", error, name)
            self._parts.append(Missing(name))
            return None

    def _open_journal_and_broker(self, status_s: float) -> None:
        settings, mqtt, sender = self._settings, self._settings.mqtt, self._sender
        share, broker = settings.privacy.share, None
        if mqtt.url is not None and (share != "nothing" or mqtt.speed_topic or mqtt.driver_topic):
            from edge.outputs.mqtt.broker import read_broker

            broker = self._attempt("mqtt", lambda: read_broker(mqtt))
        kept = settings.journal.enabled and (self._live or settings.journal.file)
        path = journal_path(settings.journal) if kept else None
        if path or broker:
            to_send = () if mqtt.url is None else SHARED_RECORDS[share]
            outbox = Outbox(path, settings.journal, sender, to_send)
            self._parts.append(outbox)
            mute_below_kmh = settings.fatigue.mute_below_kmh
            self._links.append(Logbook(outbox.add, sender, self._vehicle, mute_below_kmh, status_s))
        if broker:
            from edge.outputs.mqtt.publisher import MqttOutput

            self._add(MqttOutput(mqtt, share, broker, sender, outbox, self._vehicle))
        if path or self._live:
            self._open_clips(journal_path(settings.journal))

    def _open_clips(self, journal: Path) -> None:
        wanted = self._settings.clips
        if wanted.enabled or os.path.isdir(clip_folder(journal)):  # noqa: PTH112 - never raises
            from edge.outputs.video.clips import ClipTap, ClipWriter

            writer = ClipWriter(journal, wanted, self._sender)
            self._parts.append(writer)
            if wanted.enabled:
                self.taps.append(ClipTap(writer, self._screen, wanted))

    def _open_serial(self) -> None:
        settings = self._settings
        if settings.serial.port is not None:
            from edge.outputs.serial.host import SerialOutput
            from edge.vehicle.nmea_port import Port

            # A file would be over before anybody could plug the adapter in.
            port = Port(settings.serial.port, settings.serial.baud, required=not self._live)
            sender = dataclasses.replace(self._sender)
            self._add(SerialOutput(port, settings, sender, self._vehicle))

    def _open_inputs(self) -> None:
        settings = self._settings
        for name, start in speed_inputs(settings, self._vehicle, wait_for_port=self._live).items():
            if part := self._attempt(name, start):
                self._parts.append(part)
        if self._live and settings.ignition.pin is not None:
            from edge.vehicle.ignition import open_ignition

            if ignition := self._attempt("ignition", lambda: open_ignition(settings)):
                self._pins.enter_context(ignition)
                self._vehicle.ignition = lambda: ignition.on

    def _add(self, link: Output) -> None:
        self._parts.append(link)
        self._links.append(link)
