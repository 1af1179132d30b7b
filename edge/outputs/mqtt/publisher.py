"""Records and state to an MQTT broker, and the vehicle's speed and driver from it."""

import contextlib
import logging
import math
import random
import time
from typing import Any

import msgspec
from paho.mqtt.client import MQTTMessage

from edge.events import Alert, Event, Status, Summary
from edge.feedback import VehicleState
from edge.outputs.journal.labels import Sender
from edge.outputs.journal.outbox import Outbox
from edge.outputs.journal.records import UNIT_REPORT_EVERY_S, StoredAlert
from edge.outputs.journal.store import Row
from edge.outputs.messages import encode
from edge.outputs.mqtt.broker import Broker, access_advice
from edge.outputs.mqtt.discovery import discovery_messages
from edge.outputs.mqtt.link import SETTLE_S, Link
from edge.outputs.mqtt.throttle import StateThrottle
from edge.outputs.privacy import bare
from edge.outputs.remote.requests import Requests
from edge.settings.outputs import MqttSettings, Sharing
from edge.threads.background import BackgroundPart
from edge.vehicle.readings import MAX_SPEED_KMH, Vehicle

log = logging.getLogger(__name__)

FIRST_RETRY_S = 0.5
LONGEST_RETRY_S = 30.0
# Each try at what the broker refuses costs mobile data.
REFUSED_RETRY_S = 300.0
JOURNAL_OPENS_WITHIN_S = 3.0
# At a stop, what is not an alert gets this long, which leaves time to say goodbye.
LAST_BACKLOG_S = 2.5
# How far a file may run ahead: little enough to flush in time over a slow link.
FILE_LEAD = 40

_decode_alert = msgspec.json.Decoder(StoredAlert).decode


class MqttOutput(BackgroundPart):
    name, errors = "mqtt", (OSError,)

    def __init__(
        self,
        settings: MqttSettings,
        share: Sharing,
        broker: Broker,
        sender: Sender,
        outbox: Outbox,
        vehicle: Vehicle,
        requests: Requests | None,
    ) -> None:
        """Records are taken from `outbox`. With nothing to share, it only subscribes."""
        super().__init__()
        self._settings, self._share, self._broker = settings, share, broker
        self._sender, self._outbox, self._vehicle = sender, outbox, vehicle
        self._topic = f"lidwatch/{sender.device}"
        self._availability = None if share == "nothing" else f"{self._topic}/availability"
        least_s = 0 if share == "everything" else UNIT_REPORT_EVERY_S
        self._states = StateThrottle(sender, max(settings.status_interval_s, least_s))
        self._summary: Summary | None = None
        self._retry_s = FIRST_RETRY_S
        self._fresh_alert = self._bad_speed_seen = False
        self._alerts_from = self._others_from = -math.inf
        self._others_until = math.inf
        self._requests = requests
        outbox.on_news = self.wake
        if requests:
            requests.on_news = self.wake
        self.start()

    def send(self, event: Event) -> None:
        everything = self._share == "everything"
        if isinstance(event, Status):
            if self._states.note(event if everything else bare(event)):
                self.wake()
        elif isinstance(event, Alert):
            self._states.note(event)
            self._fresh_alert, self._alerts_from = True, -math.inf
            self.wake()
        elif isinstance(event, Summary) and everything:
            self._summary = event

    def behind(self) -> bool:
        return len(self._outbox) > FILE_LEAD

    def finish(self) -> None:
        self._others_until = time.monotonic() + LAST_BACKLOG_S
        super().finish()

    def explain(self, error: OSError) -> str:
        return self._broker.explain(error)

    def back_off(self) -> None:
        # Jitter keeps a fleet from returning to a restarted broker all at once.
        pause = self._retry_s * random.uniform(0.5, 1.0)
        self._retry_s = min(self._retry_s * 2, LONGEST_RETRY_S)
        self.rest(min(pause, FIRST_RETRY_S))
        self.rest(pause - FIRST_RETRY_S, unless=lambda: self._fresh_alert)

    def work(self) -> None:
        self._outbox.opened.wait(JOURNAL_OPENS_WITHIN_S)  # Its alerts are older, so go first.
        self._outbox.opened.set()  # A hung disk is waited for only once.
        self._fresh_alert = False
        self.note_waiting()
        # A fixed client id makes the broker drop our dead connection, and its will, before this.
        client_id = f"lidwatch-{self._sender.device}"
        link = Link(self._broker, client_id, self._wait, self._on_message, self._availability)
        try:
            self.note_progress()
            self._announce(link)
            self._serve(link)
            self._disconnect(link)
        finally:
            link.abort()
            self._put_back(link.take_refused() + link.take_rest())

    def _wait(self, seconds: float, readers: list[Any], writers: list[Any]) -> list[Any]:
        readable = [] if self.abandoned else self.wait(seconds, readers, writers)
        if self.abandoned:
            raise TimeoutError
        return readable

    def _announce(self, link: Link) -> None:
        self.note_problem(None)
        self._alerts_from = self._others_from = -math.inf
        for topic in filter(None, (self._settings.speed_topic, self._settings.driver_topic)):
            link.client.subscribe(topic)
        if self._requests:
            link.client.subscribe(f"{self._requests.topics}#", qos=1)
        if not self._availability:
            return
        # The state first: "online" must not vouch for the one retained from before.
        self._states.forget()
        self._publish_state(link)
        link.publish(self._availability, b"online", retain=True)
        if self._settings.home_assistant:
            for topic, configuration in discovery_messages(self._sender.device):
                link.client.publish(topic, configuration, retain=True)

    def _serve(self, link: Link) -> None:
        since, outbox = time.monotonic(), self._outbox
        while True:
            last, now = self.finishing, time.monotonic()
            if link.refused and not link.unanswered:
                self._hold_back(link.take_refused(), now + REFUSED_RETRY_S)
            alerts = now >= self._alerts_from
            others = self._others_from <= now < self._others_until
            while link.has_room() and (row := outbox.take(alerts, others)):
                self._publish_row(link, row)
            if self._requests and self._availability and not last:
                self._publish_answers(link, self._requests, others)
            if last and not (alerts and outbox.alerts) and (outbox.drained or not others):
                return
            if not link.client.want_write():  # Even amid a backlog: it shows the alarm of now.
                self._publish_state(link)
            self._poll(link)
            if settled := link.take_settled():
                self._delivered(settled)
            if now - since > SETTLE_S:
                self._retry_s = FIRST_RETRY_S

    def _publish_row(self, link: Link, row: Row) -> None:
        try:
            alert = _decode_alert(row.text) if row.type == "alert" else None
        except (msgspec.DecodeError, UnicodeDecodeError):
            log.warning("journal: one alert was damaged, and cannot be sent")
            return self._outbox.delivered([row])
        payload = encode(self._sender.aged(alert)) if alert else row.text
        link.publish(f"{self._topic}/{row.type}", payload, row=row)

    def _publish_answers(self, link: Link, requests: Requests, clips: bool) -> None:
        if requests.settings_answer and link.has_room():
            link.publish(f"{self._topic}/settings", requests.settings_answer.popleft(), retain=True)
        # One piece at a time, and only on an idle link, so that no alert waits behind a clip.
        if clips and requests.clip_answers and not (link.unanswered or link.refused):
            self._publish_row(link, requests.clip_answers.popleft())
            requests.wake()

    def _delivered(self, rows: list[Row]) -> None:
        self._outbox.delivered([row for row in rows if row.type != "clip"])

    def _put_back(self, rows: list[Row]) -> None:
        self._outbox.put_back([row for row in rows if row.type != "clip"])
        if self._requests:
            self._requests.clip_answers.extend(row for row in rows if row.type == "clip")

    def _hold_back(self, refused: list[Row], until: float) -> None:
        """A rule against one of the other topics must not keep the alerts from going."""
        if any(row.type == "alert" for row in refused):
            self._alerts_from = until
        if any(row.type != "alert" for row in refused):
            self._others_from = until
        self._put_back(refused)

    def _disconnect(self, link: Link) -> None:
        self._publish_state(link, last=True)
        if self._summary:
            link.publish(f"{self._topic}/summary", encode(self._summary))
        while link.unanswered:
            self._poll(link)
        if self._availability:
            # A round trip of its own: the broker has then lived past the last alert.
            link.publish(self._availability, b"stopped", retain=True)
        while link.unanswered:
            self._poll(link)
        self._delivered(link.take_rest())
        link.client.disconnect()

    def _publish_state(self, link: Link, last: bool = False) -> None:
        if self._availability and (state := self._states.due(time.monotonic(), last)):
            link.client.publish(f"{self._topic}/state", encode(state), retain=True)

    def _poll(self, link: Link) -> None:
        owed = link.unanswered
        if owed:
            self.note_waiting()
        link.poll()
        if link.unanswered < owed:
            self.note_progress()
            if not link.refusals:
                self.note_problem(None)
            elif not self.problem:
                advice = access_advice(link.refusals, self._sender.device)
                self.note_problem(f"{self._broker} {advice}")

    def _on_message(self, message: MQTTMessage) -> None:
        payload = bytes(message.payload[:1000])
        if self._requests and message.topic.startswith(self._requests.topics):
            self._requests.hear(message.topic, bytes(message.payload))
        elif message.topic == self._settings.driver_topic:
            self._vehicle.identify(self.name, payload)
        elif not message.retain:  # Of unknown age: last night's 0 must not mute this morning.
            self._vehicle.report(self.name, VehicleState(self._speed(payload)))

    def _speed(self, payload: bytes) -> float | None:
        with contextlib.suppress(ValueError):
            if 0 <= (speed := float(payload)) <= MAX_SPEED_KMH:
                return speed
        if not self._bad_speed_seen:
            self._bad_speed_seen = True
            log.warning("mqtt: mqtt.speed_topic must carry km/h as a plain number, like 72.5")
        return None
