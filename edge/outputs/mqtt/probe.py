"""Whether the broker lets this unit in, and takes what it sends."""

import secrets
import select
import time
from typing import Any

from edge.errors import InputError
from edge.outputs.messages import device_id
from edge.outputs.mqtt.broker import BrokerError, access_advice, read_broker
from edge.outputs.mqtt.link import Link
from edge.settings import Settings

ANSWERS_WITHIN_S = 5.0


def check_broker(settings: Settings) -> None:
    """Raises InputError. It publishes an empty object, on a topic that no host has a use for."""
    broker, device = read_broker(settings.mqtt), device_id(settings.device)
    topic, deadline = f"lidwatch/{device}/check", time.monotonic() + ANSWERS_WITHIN_S
    silence = "does not answer; check that it is an MQTT broker's port"
    echoes: list[object] = []

    def wait(seconds: float, readers: list[Any], writers: list[Any]) -> list[Any]:
        if time.monotonic() > deadline:
            raise BrokerError(silence)
        return select.select(readers, writers, [], min(seconds, 0.2))[0]

    try:
        # Not the monitor's client id, which would throw the monitor off the broker.
        link = Link(broker, f"lidwatch-check-{secrets.token_hex(4)}", wait, echoes.append)
        deadline = time.monotonic() + ANSWERS_WITHIN_S
        try:
            if settings.privacy.share != "nothing":
                if not link.gives_reasons:  # Only an echo then shows that it was not dropped.
                    link.client.subscribe(topic)
                    silence = (
                        f"has no MQTT 5 and did not pass back a message on {topic}, so it may "
                        f"drop alerts unseen; let this login write and read lidwatch/{device}/#"
                    )
                link.publish(topic, b"{}")
                while link.unanswered or not (link.gives_reasons or echoes):
                    link.poll()
            link.client.disconnect()
        finally:
            link.abort()
        if link.refusals:
            raise BrokerError(access_advice(link.refusals, device))
    except OSError as error:
        raise InputError(broker.explain(error)) from error
