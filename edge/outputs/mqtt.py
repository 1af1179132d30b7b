"""Alerts and state to an MQTT broker, and the vehicle's speed from it."""

import logging
import random
import time

from paho.mqtt.client import MQTTMessage

from edge.events import Alert, Event, Status, Summary
from edge.feedback import VehicleState
from edge.outputs.broker import Broker
from edge.outputs.discovery import discovery_messages
from edge.outputs.link import SETTLE_S, Link
from edge.outputs.messages import Sender, encode
from edge.outputs.outbox import Outbox
from edge.outputs.output import Worker
from edge.outputs.thinning import StateThinner
from edge.outputs.vehicle import MAX_SPEED_KMH, Vehicle
from edge.settings.outputs import MqttSettings

log = logging.getLogger(__name__)

FIRST_RETRY_S = 0.5
LONGEST_RETRY_S = 30.0
JOURNAL_OPENS_WITHIN_S = 3.0
# How far a file may run ahead: little enough to flush in time over a slow link.
FILE_LEAD = 40


class MqttOutput(Worker):
    name = "mqtt"

    def __init__(
        self,
        settings: MqttSettings,
        broker: Broker,
        sender: Sender,
        outbox: Outbox,
        vehicle: Vehicle,
    ) -> None:
        """Alerts are taken from `outbox`, which must be sent each one first."""
        super().__init__()
        self._settings = settings
        self._broker = broker
        self._sender = sender
        self._outbox = outbox
        self._vehicle = vehicle
        self._topic = f"lidwatch/{sender.device}"
        self._states = StateThinner(sender, settings.status_interval_s)
        self._summary: Summary | None = None
        self._retry_s = FIRST_RETRY_S
        self._fresh_alert = False
        self._bad_speed_seen = False
        self.start()

    def send(self, event: Event) -> None:
        if isinstance(event, Summary):
            self._summary = event
        elif isinstance(event, Alert):
            self._states.note(event)
            self._fresh_alert = True
            self.wake()
        elif isinstance(event, Status) and self._states.note(event):
            self.wake()

    def behind(self) -> bool:
        return len(self._outbox) > FILE_LEAD

    def work(self) -> None:
        self._outbox.opened.wait(JOURNAL_OPENS_WITHIN_S)  # Its alerts are older, so go first.
        while not self.abandoned:
            last_try, self._fresh_alert = self.finishing, False
            if self._connect_and_serve() or last_try:
                return
            self._back_off()

    def _back_off(self) -> None:
        # Jitter keeps a fleet from returning to a restarted broker all at once.
        pause = self._retry_s * random.uniform(0.5, 1.0)
        self._retry_s = min(self._retry_s * 2, LONGEST_RETRY_S)
        self.rest(min(pause, FIRST_RETRY_S))
        self.rest(pause - FIRST_RETRY_S, unless=lambda: self._fresh_alert)

    def _connect_and_serve(self) -> bool:
        """Returns whether everything was flushed and the connection closed in good order."""
        # A fixed client id makes the broker drop our dead connection, and its will, before this.
        client = self._broker.client(f"lidwatch-{self._sender.device}")
        client.will_set(f"{self._topic}/availability", b"offline", qos=1, retain=True)
        link = Link(client, self._on_speed)
        self.note_waiting()
        try:
            self._broker.connect(client)
            while link.accepted_at is None:
                self._turn(link)
            self.note_progress()
            self.note_problem(None)
            self._greet(link)
            self._serve(link, link.accepted_at)
            self._take_leave(link)
        except OSError as error:
            if not self.abandoned:
                self.note_problem(self._broker.explain(error))
            return False
        finally:
            link.abort()
            self._outbox.put_back(link.take_rest())
        return True

    def _greet(self, link: Link) -> None:
        # The state first: "online" must not vouch for the one retained from before.
        self._states.forget()
        self._publish_state(link, last=False)
        link.publish(f"{self._topic}/availability", b"online", retain=True)
        if self._settings.speed_topic:
            link.client.subscribe(self._settings.speed_topic)
        if self._settings.home_assistant:
            for topic, configuration in discovery_messages(self._sender.device):
                link.client.publish(topic, configuration, retain=True)

    def _serve(self, link: Link, since: float) -> None:
        while True:
            last = self.finishing
            while link.has_room() and (alert := self._outbox.take()):
                link.publish(f"{self._topic}/alert", encode(self._sender.aged(alert)), False, alert)
            if last and not len(self._outbox):
                return
            if not link.client.want_write():  # Even amid a backlog: it shows the alarm of now.
                self._publish_state(link, last=False)
            self._turn(link)
            self._outbox.delivered(link.take_settled())
            if time.monotonic() - since > SETTLE_S:
                self._retry_s = FIRST_RETRY_S

    def _take_leave(self, link: Link) -> None:
        self._publish_state(link, last=True)
        if self._summary:
            link.publish(f"{self._topic}/summary", encode(self._summary), retain=False)
        while link.unanswered:
            self._turn(link)
        # A round trip of its own: the broker has then lived past the last alert.
        link.publish(f"{self._topic}/availability", b"stopped", retain=True)
        while link.unanswered:
            self._turn(link)
        self._outbox.delivered(link.take_rest())
        link.client.disconnect()

    def _publish_state(self, link: Link, last: bool) -> None:
        if state := self._states.due(time.monotonic(), last):
            link.client.publish(f"{self._topic}/state", encode(state), retain=True)

    def _turn(self, link: Link) -> None:
        if self.abandoned:
            raise TimeoutError
        owed = link.unanswered
        if owed:
            self.note_waiting()
        link.turn(self.wait, 1.0)
        if link.unanswered < owed:
            self.note_progress()

    def _on_speed(self, message: MQTTMessage) -> None:
        if message.retain:  # Of unknown age: last night's 0 must not mute this morning's drive.
            return
        try:
            speed: float | None = float(message.payload[:100])
        except ValueError:
            speed = None
        if speed is None or not 0 <= speed <= MAX_SPEED_KMH:
            speed = None
            if not self._bad_speed_seen:
                self._bad_speed_seen = True
                log.warning("mqtt: mqtt.speed_topic must carry km/h as a plain number, like 72.5")
        self._vehicle.report(self.name, VehicleState(speed_kmh=speed))
