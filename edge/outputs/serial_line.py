"""Events to a host on a serial line, alerts first."""

import logging
import math
import os
import time
from collections import deque

import serial

from edge.events import Alert, Event, Status, Summary
from edge.outputs.lines import json_line
from edge.outputs.messages import PROTOCOL_VERSION, Heartbeat, Sender, StoredAlert
from edge.outputs.port import Port, PortWorker
from edge.outputs.sentences import Message, sentences
from edge.outputs.vehicle import Vehicle

log = logging.getLogger(__name__)

QUEUE_LENGTH = 1000
HEARTBEAT_EVERY_S = 5.0
BITS_PER_BYTE = 10
# Status may fill this much of the line, so that an alert mostly finds it free.
STATUS_SHARE = 0.25
# Under a second, so that jitter does not skip a camera's status; a file's are thinned to this.
STATUS_EVERY_S = 0.5
FILE_LEAD = 2


class SerialOutput(PortWorker):
    name = "serial"

    def __init__(
        self,
        port: Port,
        format_name: str,
        sender: Sender,
        vehicle: Vehicle,
        mute_below_kmh: float,
    ) -> None:
        super().__init__(port, vehicle, mute_below_kmh)
        self._format = sentences if format_name == "nmea" else json_line
        self._sender = sender
        self._alerts: deque[StoredAlert] = deque(maxlen=QUEUE_LENGTH)
        self._status: deque[Status] = deque(maxlen=1)
        self._summary: deque[Summary] = deque(maxlen=1)
        self._status_seen = self._status_due = self._heartbeat_due = -math.inf
        self._alert_in_hand: StoredAlert | None = None
        self._alerts_taken = self._alerts_written = 0
        self.start()

    def send(self, event: Event) -> None:
        if isinstance(event, Alert):
            self._alerts_taken += 1
            self._alerts.append(self._sender.label(event, self._alerts_taken))
            self.wake()
        elif isinstance(event, Status):
            self._status_seen = time.monotonic()
            idle = not self._status
            self._status.append(event)
            if idle:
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
        # The first message names the device and the run; it is not held back by alerts.
        self._write(port, self._format(self._heartbeat(time.monotonic())))
        while not self.abandoned:
            last = self.finishing
            if message := self._next(time.monotonic(), last):
                self._write(port, self._format(message))
                if self._alert_in_hand and not self.abandoned:
                    self._alert_in_hand = None
                    self._alerts_written += 1
            elif last:
                break
            else:
                due = min(self._heartbeat_due, self._status_due if self._status else math.inf)
                self.listen(port, due - time.monotonic())
        if self.abandoned:
            port.reset_output_buffer()  # Else closing waits half a minute for a blocked line.

    def _next(self, now: float, last: bool) -> Message | None:
        if not self._alert_in_hand and self._alerts:
            self._alert_in_hand = self._alerts.popleft()
        if self._alert_in_hand:  # Until it is wholly sent, so that a re-plug sends it again.
            return self._sender.aged(self._alert_in_hand)
        if now >= self._heartbeat_due:
            return self._heartbeat(now)
        if self._status and (last or now >= self._status_due):
            status = self._status.popleft()
            line_time = len(self._format(status)) * BITS_PER_BYTE / self._port.baud
            self._status_due = now + max(STATUS_EVERY_S, line_time / STATUS_SHARE)
            return status
        return self._summary.popleft() if last and self._summary else None

    def _heartbeat(self, now: float) -> Heartbeat:
        self._heartbeat_due = now + HEARTBEAT_EVERY_S
        sender = self._sender
        judging = now - self._status_seen < HEARTBEAT_EVERY_S
        return Heartbeat(PROTOCOL_VERSION, sender.device, sender.boot, sender.source, judging)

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
