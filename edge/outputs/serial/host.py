"""Events to a host on a serial line, alerts first."""

import logging
import math
import os
import time
from collections import deque

import serial

from edge.events import Alert, Event, Status, Summary, Yawn
from edge.outputs.journal.labels import Sender
from edge.outputs.journal.records import UNIT_REPORT_EVERY_S, StoredAlert
from edge.outputs.messages import PROTOCOL_VERSION, Heartbeat, json_line
from edge.outputs.serial.sentences import Message, driver, sentences, view_and_vehicle
from edge.settings import Settings
from edge.vehicle.nmea_port import NmeaPort, Port
from edge.vehicle.readings import Vehicle

log = logging.getLogger(__name__)

QUEUE_LENGTH = 1000
HEARTBEAT_EVERY_S = 5.0
BITS_PER_BYTE = 10
# Status may fill this much of the line, so that an alert mostly finds it free.
STATUS_SHARE = 0.25
# Under a second, so that jitter does not skip a camera's status; a file's are thinned to this.
STATUS_EVERY_S = 0.5
DETAILS_EVERY_S = 30.0
YAWNS_KEPT = 10
FILE_LEAD = 2


class SerialOutput(NmeaPort):
    name, flushes = "serial", True

    def __init__(self, port: Port, settings: Settings, sender: Sender, vehicle: Vehicle) -> None:
        super().__init__(port, vehicle, settings.highest_mute_kmh)
        self._json, self._share = settings.serial.format == "json", settings.privacy.share
        self._sender = sender
        self._alerts: deque[StoredAlert] = deque(maxlen=QUEUE_LENGTH)
        self._yawns: deque[Yawn] = deque(maxlen=YAWNS_KEPT)
        self._status: deque[Status] = deque(maxlen=1)
        self._summary: deque[Summary] = deque(maxlen=1)
        self._status_seen = self._status_due = self._heartbeat_due = -math.inf
        self._beat: tuple[bool | None, float] = (None, -math.inf)  # The last `judging`, and when.
        self._details: tuple[tuple[object, ...], str | None, float] = ((), None, -math.inf)
        self._alert_in_flight: StoredAlert | None = None
        self._names_drivers = False
        self._alerts_taken = self._alerts_written = 0
        self.start()

    def send(self, event: Event) -> None:
        if isinstance(event, Status):
            self._status_seen = time.monotonic()
        if isinstance(event, Alert) and self._share != "nothing":
            self._alerts_taken += 1
            self._alerts.append(self._sender.stored(event))
            self.wake()
        elif self._share != "everything":
            return
        elif isinstance(event, Status):
            idle = not self._status
            self._status.append(event)
            if idle:
                self.wake()
        elif isinstance(event, Yawn):
            self._yawns.append(event)
            self.wake()
        elif isinstance(event, Summary):
            self._summary.append(event)

    def behind(self) -> bool:
        return len(self._alerts) > FILE_LEAD

    def join(self, deadline: float) -> None:
        super().join(deadline)
        if missed := self._alerts_taken - self._alerts_written:
            log.warning("serial: %s did not take %d alerts", self._port.path, missed)

    def serve(self, port: serial.Serial) -> None:
        if self._share == "nothing":
            return super().serve(port)
        self._beat = (None, -math.inf)
        # The first message names the device and the run; it is not held back by alerts.
        self._write(port, self._heartbeat(time.monotonic()))
        while not self.abandoned:
            last = self.finishing
            if line := self._next(time.monotonic(), last):
                self._write(port, line)
                if self._alert_in_flight and not self.abandoned:
                    self._alert_in_flight = None
                    self._alerts_written += 1
            elif last:
                break
            else:
                due = min(self._heartbeat_due, self._status_due if self._status else math.inf)
                self.listen(port, due - time.monotonic())
        if self.abandoned:
            port.reset_output_buffer()  # Else closing waits half a minute for a blocked line.

    def _next(self, now: float, last: bool) -> bytes:
        if not self._alert_in_flight and self._alerts:
            self._alert_in_flight = self._alerts.popleft()
        if alert := self._alert_in_flight:  # Until it is wholly sent, so a re-plug sends it again.
            line = self._line(self._sender.aged(alert))
            self._names_drivers |= bool(alert.driver_id)
            if self._share == "alerts" and self._names_drivers and not self._json:
                line += driver(alert.driver_id)  # There is no status to carry it.
            return line
        if now >= self._heartbeat_due and (heartbeat := self._heartbeat(now)):
            return heartbeat
        if self._yawns:
            return self._line(self._yawns.popleft())
        if self._status and (last or now >= self._status_due):
            status = self._status.popleft()
            line = self._line(status) + (b"" if self._json else self._changed_details(status, now))
            line_time = len(line) * BITS_PER_BYTE / self._port.baud
            self._status_due = now + max(STATUS_EVERY_S, line_time / STATUS_SHARE)
            return line
        return self._line(self._summary.popleft()) if last and self._summary else b""

    def _line(self, message: Message) -> bytes:
        return json_line(message) if self._json else sentences(message)

    def _changed_details(self, status: Status, now: float) -> bytes:
        words, driver_id, sent_at = self._details
        latest = (status.speed_source, status.watching, status.picture)
        if (latest, status.driver_id) == (words, driver_id) and now - sent_at < DETAILS_EVERY_S:
            return b""
        self._details = (latest, status.driver_id, now)
        named = driver(status.driver_id) if status.driver_id or driver_id else b""
        return view_and_vehicle(status) + named

    def _heartbeat(self, now: float) -> bytes:
        self._heartbeat_due = now + HEARTBEAT_EVERY_S
        judging, (was, sent_at) = now - self._status_seen < HEARTBEAT_EVERY_S, self._beat
        # A tracker may forward every line over a metered link.
        if self._share == "alerts" and judging == was and now - sent_at < UNIT_REPORT_EVERY_S:
            return b""
        self._beat, sender = (judging, now), self._sender
        return self._line(
            Heartbeat(PROTOCOL_VERSION, sender.device, sender.boot, sender.source, judging)
        )

    def _let_drain(self, port: serial.Serial) -> None:
        """Nothing can overtake what is in the driver's queue, and an unplugging loses it."""
        while not self.abandoned and (queued := port.out_waiting):
            self.note_waiting()
            self.listen(port, max(queued * BITS_PER_BYTE / self._port.baud, 0.005))
        self.note_progress()

    def _write(self, port: serial.Serial, line: bytes) -> None:
        # Not port.write, which blocks, spins or loses count when the host stops reading.
        while line and not self.abandoned:
            try:
                line = line[os.write(port.fileno(), line) :]
                self.note_progress()
            except BlockingIOError:
                self.note_waiting()
                self.listen(port, 0.1, for_room=True)
        self._let_drain(port)
