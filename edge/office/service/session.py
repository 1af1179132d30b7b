"""The lasting session with the broker. A message is acknowledged only once it is on the disk."""

import logging
import math
import sqlite3
import threading
import time
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTv5
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from edge.office.service.intake import Intake, Message
from edge.office.service.store import Store
from edge.outputs.mqtt.broker import Broker, BrokerError

log = logging.getLogger(__name__)

KEEPALIVE_S = 20
SESSION_LASTS_S = 35 * 86_400
BATCH = 200
RETRY_S = 0.5
POLL_S = 0.1
BACKLOG, BACKLOG_ENDS_S = 20, 5.0
"""After connecting, or after a batch this large, messages may have waited at the broker."""


class Session:
    def __init__(self, broker: Broker, store: Store, intake: Intake) -> None:
        self.problem: str | None = None
        self.refusal: str | None = None
        """Why the broker does not pass on requests, if it does not."""
        self.connected_at, self.lost_at = math.inf, time.time()
        self._broker, self._store, self._intake = broker, store, intake
        # Whoever connects under a session's name takes it over, so the name cannot be guessed.
        self._name = f"office-{store.secret('session')[:16]}"
        self._caught_up = store.value("SELECT max(heard) FROM units") or 0.0
        self._arrived: list[MQTTMessage] = []
        self._published: dict[int, sqlite3.Row] = {}
        self._answers: list[tuple[int, Any]] = []

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            client = self._broker.client(self._name, MQTTv5)
            try:
                self._connect(client)
                self._serve(client, stop)
            except OSError as error:
                self._note(self._broker.explain(error))
            finally:
                if self.connected_at < math.inf:
                    self.connected_at, self.lost_at = math.inf, time.time()
                with suppress(OSError):
                    client.disconnect()
            stop.wait(RETRY_S)

    def _note(self, problem: str | None) -> None:
        if problem != self.problem:
            log.warning("%s", problem or f"connected to {self._broker} again")
        self.problem = problem

    def _connect(self, client: Client) -> None:
        self._arrived, self._published, self._answers = [], {}, []
        client.manual_ack_set(True)
        client.on_connect, client.on_subscribe = self._on_connect, self._on_subscribe
        client.on_message = lambda _client, _data, message: self._arrived.append(message)
        client.on_publish = lambda _c, _d, mid, reason, _p: self._answers.append((mid, reason))
        lasting = Properties(PacketTypes.CONNECT)
        lasting.SessionExpiryInterval, lasting.ReceiveMaximum = SESSION_LASTS_S, BATCH
        host, port = self._broker.host, self._broker.port
        client.connect(host, port, KEEPALIVE_S, clean_start=False, properties=lasting)

    def _on_connect(self, client: Client, _data: Any, _flags: Any, reason: Any, _: Any) -> None:
        if reason.is_failure:
            raise BrokerError(f"refused the login ({reason}); check the user name and the password")
        client.subscribe("lidwatch/#", qos=1)
        with self._store.writing():  # The broker may have forgotten them.
            self._store.run("UPDATE requests SET published = 0")

    def _on_subscribe(self, _client: Client, _data: Any, _mid: int, reasons: Any, _: Any) -> None:
        if reasons[0].is_failure:
            raise BrokerError(f"does not let this login read lidwatch/# ({reasons[0]})")
        self.connected_at = time.time()
        self._note(None)

    def _serve(self, client: Client, stop: threading.Event) -> None:
        busy_at, published_at = time.time(), -math.inf
        while not stop.is_set():
            self._read(client)
            batch, self._arrived, now = self._arrived, [], time.time()
            if len(batch) >= BACKLOG or self.connected_at > now:
                busy_at = now
            elif now - busy_at > BACKLOG_ENDS_S:
                self._caught_up = now
            if batch:
                messages = [Message(m.topic, bytes(m.payload), m.retain) for m in batch]
                self._intake.take(messages, now, self._caught_up)
                for message in batch:
                    client.ack(message.mid, message.qos)
            if self.connected_at <= now and abs(now - published_at) > POLL_S:
                published_at = now
                self._publish_requests(client)

    def _read(self, client: Client) -> None:
        """Waits briefly for one message, and then takes those that have come with it."""
        count, wait_s = -1, POLL_S
        while count < len(self._arrived) < BATCH:
            count = len(self._arrived)
            if client.loop(wait_s):
                raise BrokerError(
                    "closed the connection; if it always does, check mqtt:// against mqtts://, "
                    "and that it speaks MQTT 5"
                )
            wait_s = 0

    def _publish_requests(self, client: Client) -> None:
        store = self._store
        if self._answers:
            with store.writing():
                for mid, reason in self._answers:
                    topic, payload = self._published.pop(mid)
                    self.refusal = str(reason) if reason.is_failure else None
                    sql = "UPDATE requests SET published = 1 WHERE topic = ? AND payload = ?"
                    store.run(sql, topic, payload)
                if not self.refusal:
                    store.run("DELETE FROM requests WHERE published AND length(payload) = 0")
            self._answers = []
        if not self._published:
            sql = "SELECT topic, payload FROM requests WHERE NOT published LIMIT ?"
            for request in store.rows(sql, client.max_inflight_messages):
                sent = client.publish(request["topic"], request["payload"], qos=1, retain=True)
                self._published[sent.mid] = request
