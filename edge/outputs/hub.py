"""Opens the outputs that the settings name, and hands each event to them.

An output's library is imported only if that output is on.
"""

import dataclasses
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from msgspec.structs import asdict, replace

from edge.errors import LidwatchError
from edge.events import Alert, Event, FrameEvent, SourceKind, Status, Summary
from edge.outputs.curves import CurveTap
from edge.outputs.journal.labels import Clock, Sender
from edge.outputs.journal.logbook import Logbook
from edge.outputs.journal.outbox import Outbox
from edge.outputs.journal.reader import clip_folder
from edge.outputs.journal.store import journal_path
from edge.outputs.lines import EveryLine, LiveLines, live_logs
from edge.outputs.messages import device_id
from edge.outputs.privacy import SHARED_RECORDS, Screen
from edge.outputs.remote.messages import LOCAL
from edge.outputs.remote.requests import Requests
from edge.outputs.remote.settings import ChangeableSettings
from edge.outputs.taps import Tap
from edge.settings import Settings
from edge.threads.parts import Parts
from edge.vehicle.readings import Vehicle

if TYPE_CHECKING:
    from edge.outputs.video.clips import ClipTap, ClipWriter


class Outputs(Parts):
    """Raises a LidwatchError for a plainly wrong setting, never for a broker or a cab's wiring.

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
        vehicle: Vehicle | None = None,
    ) -> None:
        super().__init__(unattended)
        self.settings, self._frames = settings, frames
        self._live = live = source == "camera"
        device = device_id(settings.device) if live else f"{device_id(settings.device)[:25]}-replay"
        figures = settings.privacy.share == "everything"
        self._sender = Sender(device, source, clock or Clock(), shares_figures=figures)
        self._vehicle = vehicle or Vehicle(settings.device.share_position)
        self.vehicle = self._vehicle.state
        self._screen = Screen(settings, self.vehicle)
        self._curves = CurveTap(self._screen, self.send)
        self._clips: ClipTap | None = None
        self.taps: list[Tap] = [self._curves]
        """For the frame loop to run, after `send`."""
        self._links: list[Callable[[Event], None]] = []
        # The journal outlasts MQTT, to record what was delivered, and the log outlasts both.
        self.parts += live_logs() if live else []
        journal = journal_path(settings.journal) if live or settings.journal.file else None
        self._changes = ChangeableSettings(settings, journal and Path(f"{journal}.settings"))
        self._in_force = (LOCAL, settings)
        self._remote = tuple(name for name, on in asdict(settings.remote).items() if on)
        try:
            clips = self._open_clips(journal) if journal else None
            self._open_journal_and_broker(journal, clips, status_s)
            self._open_serial()
        except LidwatchError:
            self.close()
            raise
        self._lines = LiveLines(stdout) if live else EveryLine(stdout)
        self.parts.append(self._lines)

    def new_settings(self) -> Settings | None:
        """The settings, if the office has changed them. The caller must now apply them."""
        if (latest := self._changes.latest) == self._in_force:
            return None
        self._in_force = _, settings = latest
        self._screen.mute_below_kmh = settings.fatigue.mute_below_kmh
        return settings

    def send(self, events: list[Event]) -> None:
        """With a file or the simulator, a closed pipe raises BrokenPipeError, once."""
        news = [self._completed(e) for e in events if self._frames or type(e) is not FrameEvent]
        if news and type(news[-1]) is Summary:  # It stays the last line.
            news[-1:-1] = self._curves.rest()
        for event in news:
            if passed := self._screen.passed(event):
                if self._clips and type(passed) is Alert and self._clips.promise(passed):
                    passed.clip = True
                for send in self._links:
                    send(passed)
        for event in news:  # Standard output, which may wait or raise, comes last.
            self._lines.send(event)
        if not self._live:
            self.catch_up()

    def _completed(self, event: Event) -> Event:
        """With what the fatigue rules do not know: the vehicle, and the name of the settings."""
        if type(event) is Status:
            state = self.vehicle()
            if state.speed_kmh is not None:
                event.speed_kmh, event.speed_source = state.speed_kmh, state.speed_source
            event.driver_id = state.driver_id or event.driver_id
            if event.health:
                event.health = replace(
                    event.health, settings=self._in_force[0], remote=self._remote
                )
        elif type(event) is Alert:
            state = self.vehicle()
            event.driver_id, event.settings = state.driver_id or event.driver_id, self._in_force[0]
            if event.speed_kmh is None and event.utc is None:  # A fault before the first frame.
                event.speed_kmh, event.utc = state.speed_kmh, state.utc
                event.position = state.position or event.position
        return event

    def _open_clips(self, journal: Path) -> "ClipWriter | None":
        """The writer, if the office may have its clips."""
        wanted, sent = self.settings.clips, self.settings.remote.send_clips
        if not (wanted.enabled or sent or os.path.isdir(clip_folder(journal))):  # noqa: PTH112
            return None
        from edge.outputs.video.clips import ClipTap, ClipWriter

        self.parts.append(writer := ClipWriter(journal, wanted, self._sender))
        if wanted.enabled:
            self._clips = ClipTap(writer, self._screen, wanted)
            self.taps.append(self._clips)
        return writer if sent else None

    def _open_journal_and_broker(
        self, journal: Path | None, clips: "ClipWriter | None", status_s: float
    ) -> None:
        settings, mqtt, sender = self.settings, self.settings.mqtt, self._sender
        share, broker = settings.privacy.share, None
        listens = mqtt.speed_topic or mqtt.driver_topic or settings.remote.accept_settings
        if mqtt.url is not None and (share != "nothing" or listens):
            from edge.outputs.mqtt.broker import read_broker

            broker = self.attempt("mqtt", lambda: read_broker(mqtt))
        path = journal if settings.journal.enabled else None
        if path or broker:
            to_send = () if mqtt.url is None else SHARED_RECORDS[share]
            self.parts.append(outbox := Outbox(path, settings.journal, sender, to_send))
            logbook = Logbook(outbox.add, sender, self._vehicle, self._screen.is_slow, status_s)
            self._links.append(logbook.send)
        if broker:
            from edge.outputs.mqtt.publisher import MqttOutput

            # Otherwise it does not subscribe, which some brokers would punish by hanging up.
            if requests := Requests(sender, self._changes, clips) if self._remote else None:
                self.parts.append(requests)
            link = MqttOutput(mqtt, share, broker, sender, outbox, self._vehicle, requests)
            self.parts.append(link)
            self._links.append(link.send)

    def _open_serial(self) -> None:
        settings = self.settings
        if settings.serial.port is not None:
            from edge.outputs.serial.host import SerialOutput
            from edge.vehicle.nmea_port import Port

            # A file would be over before anybody could plug the adapter in.
            port = Port(settings.serial.port, settings.serial.baud, required=not self._live)
            sender = dataclasses.replace(self._sender)
            self.parts.append(link := SerialOutput(port, settings, sender, self._vehicle))
            self._links.append(link.send)
