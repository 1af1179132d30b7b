"""One connection to the broker, and the alerts that it has yet to answer for.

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

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode

from edge.outputs.broker import BrokerError, hang_up, refusal
from edge.outputs.messages import StoredAlert

WINDOW = 20
ANSWER_WITHIN_S = 20.0
# A broker acknowledges before it forwards or saves. If it then dies, the alert must go again.
SETTLE_S = 2.0


@dataclass
class _Sent:
    alert: StoredAlert
    acknowledged: float | None = None


class Link:
    """Used from one thread. `turn` raises OSError when the connection is over."""

    def __init__(self, client: Client, on_message: Callable[[MQTTMessage], None]) -> None:
        self.client = client
        self.accepted_at: float | None = None
        self.heard_at = time.monotonic()
        self._refusal: ReasonCode | None = None
        self._unanswered: dict[int, _Sent | None] = {}
        self._unsettled: deque[_Sent] = deque()
        client.max_inflight_messages = 0  # WINDOW is the limit.
        client.on_connect = self._on_connect
        client.on_publish = self._on_publish
        client.on_message = lambda _client, _data, message: on_message(message)

    @property
    def unanswered(self) -> int:
        return len(self._unanswered)

    def has_room(self) -> bool:
        return self.unanswered < WINDOW and not self.client.want_write()

    def publish(
        self, topic: str, payload: bytes, retain: bool, alert: StoredAlert | None = None
    ) -> None:
        """At QoS 1."""
        if not self._unanswered:
            self.heard_at = time.monotonic()
        sent = None
        mid = self.client.publish(topic, payload, qos=1, retain=retain).mid
        if alert:
            sent = _Sent(alert)
            self._unsettled.append(sent)
        self._unanswered[mid] = sent

    def turn(self, wait: Callable[..., list[Any]], seconds: float) -> None:
        """Sleep in `wait` for up to `seconds`, then move whatever bytes can move."""
        sock = self.client.socket()
        if sock is None:
            raise hang_up()
        decrypted = hasattr(sock, "pending") and sock.pending()  # Invisible to select.
        writers = [sock] if self.client.want_write() else []
        readable = wait(0 if decrypted else seconds, [sock], writers)
        failed = (readable or decrypted) and self.client.loop_read()
        if self._refusal is not None:
            raise refusal(self._refusal)
        if failed or (writers and self.client.loop_write()) or self.client.loop_misc():
            raise hang_up()
        owed = self._unanswered or self.accepted_at is None
        if owed and time.monotonic() - self.heard_at > ANSWER_WITHIN_S:
            raise BrokerError(f"has not answered for {ANSWER_WITHIN_S:.0f} s")

    def take_settled(self) -> list[StoredAlert]:
        settled = []
        before = time.monotonic() - SETTLE_S
        while self._unsettled and (self._unsettled[0].acknowledged or before) < before:
            settled.append(self._unsettled.popleft().alert)
        return settled

    def take_rest(self) -> list[StoredAlert]:
        rest = [sent.alert for sent in self._unsettled]
        self._unsettled.clear()
        return rest

    def abort(self) -> None:
        """Reset the connection: a plain close would let the kernel deliver stale bytes later."""
        sock: Any = self.client.socket()
        if sock is not None:
            with contextlib.suppress(OSError):
                sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            sock.close()
        # These refer back to us, and a cycle would keep the client until the next collection.
        self.client.on_connect = self.client.on_publish = None

    def _on_connect(self, _client: Client, _data: Any, _flags: Any, reason: Any, _: Any) -> None:
        self.heard_at = time.monotonic()
        if reason.is_failure:
            self._refusal = reason
        else:
            self.accepted_at = self.heard_at

    def _on_publish(self, _client: Client, _data: Any, mid: int, _reason: Any, _: Any) -> None:
        if mid in self._unanswered:  # It is also called when a QoS 0 message is written.
            self.heard_at = time.monotonic()
            if sent := self._unanswered.pop(mid):
                sent.acknowledged = self.heard_at
