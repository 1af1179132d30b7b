"""One connection to the broker, and the records that it has yet to answer for.

Each connection has a new client, so that paho never resends an alert with an out-of-date age.
"""

import contextlib
import socket
import struct
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from paho.mqtt.client import Client, MQTTMessage, MQTTv5, MQTTv311
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from edge.outputs.journal.store import Row
from edge.outputs.mqtt.broker import KEEPALIVE_S, Broker, BrokerError, HungUpError

WINDOW = 20
ANSWER_WITHIN_S = 20.0
# A broker acknowledges before it forwards or saves. If it then dies, the record must go again.
SETTLE_S = 5.0
# paho holds a whole message in memory, so an MQTT 5 broker is asked to drop any that is larger.
MAX_PACKET_BYTES = 1_000_000
UNSUPPORTED_VERSION = 132

Wait = Callable[[float, list[Any], list[Any]], list[Any]]
"""Sleeps until the time is up or a socket is ready, and returns the readable ones."""


@dataclass
class _Sent:
    topic: str
    row: Row | None
    acknowledged: float | None = None


class Link:
    """Used from one thread. Connecting and `poll` raise OSError when the connection is over."""

    client: Client

    def __init__(
        self,
        broker: Broker,
        client_id: str,
        wait: Wait,
        on_message: Callable[[MQTTMessage], None],
        will_topic: str | None = None,
    ) -> None:
        self.refusals: dict[str, str] = {}
        """Each topic whose last message the broker refused, with its reason. MQTT 5 only."""
        self.refused: list[Row] = []
        self._wait, self._on_message = wait, on_message
        self._unanswered: dict[int, _Sent] = {}
        self._unsettled: deque[_Sent] = deque()
        self._window = WINDOW
        # A broker that knows only the older protocol hangs up. So does a bad mobile link, and one
        # mishap must not cost the reason codes.
        for protocol in (MQTTv5, MQTTv5, MQTTv311):
            with contextlib.suppress(HungUpError):
                self._connect(broker, broker.client(client_id, protocol), will_topic)
                return
        raise HungUpError

    @property
    def gives_reasons(self) -> bool:
        return self.client.protocol == MQTTv5

    @property
    def unanswered(self) -> int:
        return len(self._unanswered)

    def has_room(self) -> bool:
        return self.unanswered < self._window and not (self.refused or self.client.want_write())

    def publish(
        self, topic: str, payload: bytes, retain: bool = False, row: Row | None = None
    ) -> None:
        """At QoS 1."""
        if not self._unanswered:
            self._heard_at = time.monotonic()
        sent = _Sent(topic, row)
        if row:
            self._unsettled.append(sent)
        self._unanswered[self.client.publish(topic, payload, qos=1, retain=retain).mid] = sent

    def poll(self) -> None:
        """Sleep for up to a second, then move whatever bytes can move."""
        sock = self.client.socket()
        if sock is None:
            raise HungUpError
        decrypted = hasattr(sock, "pending") and sock.pending()  # Invisible to select.
        writers = [sock] if self.client.want_write() else []
        readable = self._wait(0 if decrypted else 1.0, [sock], writers)
        failed = (readable or decrypted) and self.client.loop_read()
        if (answer := self._answer) is not None and answer.is_failure:
            if answer.value == UNSUPPORTED_VERSION:
                raise HungUpError
            raise BrokerError(f"refused the login ({answer}); check the user name and the password")
        if failed or (writers and self.client.loop_write()) or self.client.loop_misc():
            raise HungUpError
        owed = self._unanswered or answer is None
        if owed and time.monotonic() - self._heard_at > ANSWER_WITHIN_S:
            raise BrokerError(f"has not answered for {ANSWER_WITHIN_S:.0f} s")

    def take_settled(self) -> list[Row]:
        settled = []
        before = time.monotonic() - SETTLE_S
        while self._unsettled and (self._unsettled[0].acknowledged or before) < before:
            settled.append(self._unsettled.popleft().row)
        return [row for row in settled if row]

    def take_refused(self) -> list[Row]:
        refused, self.refused = self.refused, []
        return refused

    def take_rest(self) -> list[Row]:
        rest = [sent.row for sent in self._unsettled if sent.row]
        self._unsettled.clear()
        return rest

    def abort(self) -> None:
        """Reset the connection: a plain close would let the kernel deliver stale bytes later."""
        client = self.client
        sock: Any = client.socket()
        if sock is not None:
            with contextlib.suppress(OSError):
                sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            sock.close()
        # These refer back to us, and a cycle would keep the client until the next collection.
        client.on_connect = client.on_publish = client.on_message = None

    def _connect(self, broker: Broker, client: Client, will_topic: str | None) -> None:
        self.client = client
        self._answer: Any = None
        client.max_inflight_messages = 0  # The window is the limit.
        client.on_connect, client.on_publish = self._on_connect, self._on_publish
        client.on_message = lambda _client, _data, message: self._on_message(message)
        if will_topic:
            client.will_set(will_topic, b"offline", qos=1, retain=True)
        limits = None
        if self.gives_reasons:
            limits = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
            limits.MaximumPacketSize = MAX_PACKET_BYTES
        try:
            client.connect(broker.host, broker.port, KEEPALIVE_S, properties=limits)
            self._heard_at = time.monotonic()
            while self._answer is None:
                self.poll()
        except BaseException:
            self.abort()
            raise

    def _on_connect(self, _client: Client, _data: Any, _flags: Any, reason: Any, more: Any) -> None:
        self._answer = reason
        self._window = min(WINDOW, getattr(more, "ReceiveMaximum", WINDOW))

    def _on_publish(self, _client: Client, _data: Any, mid: int, reason: Any, _: Any) -> None:
        if not (sent := self._unanswered.pop(mid, None)):  # Also called as QoS 0 is written.
            return
        self._heard_at = sent.acknowledged = time.monotonic()
        if not reason.is_failure:
            self.refusals.pop(sent.topic, None)
            return
        self.refusals[sent.topic] = str(reason)
        if sent.row:
            self.refused.append(sent.row)
            sent.row = None
