"""Where the broker is and how to log in, checked once at start."""

import os
import socket
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion

from edge.errors import InputError, naming
from edge.settings.outputs import MqttSettings

PASSWORD_VARIABLE = "LIDWATCH_MQTT_PASSWORD"
KEEPALIVE_S = 60
MAX_PASSWORD_LENGTH = 10_000

_PORTS = {"mqtt": 1883, "mqtts": 8883}


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    username: str | None
    password: bytes | None = field(repr=False)
    tls: ssl.SSLContext | None

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def client(self, client_id: str, protocol: MQTTProtocolVersion) -> Client:
        client = Client(
            CallbackAPIVersion.VERSION2, client_id, protocol=protocol, reconnect_on_failure=False
        )
        client.on_socket_open = _send_at_once
        if self.username:
            client.username_pw_set(self.username, self.password)  # type: ignore[arg-type]
        if self.tls:
            client.tls_set_context(self.tls)
        return client

    def explain(self, error: OSError) -> str:
        if isinstance(error, ssl.SSLCertVerificationError):
            cause = error.verify_message.rstrip(".")
            advice = "check mqtt.ca_file, the host name and the clock"
            return f"{self} has an untrusted certificate ({cause}); {advice}"
        if isinstance(error, ssl.SSLError):
            return f"TLS with {self} failed ({error.reason}); check the port and mqtt.cert_file"
        if isinstance(error, BrokerError):
            return f"{self} {error}"
        return f"cannot reach {self} ({error.strerror or error}); check the address and the network"


def _send_at_once(_client: Client, _data: Any, sock: Any) -> None:
    # Else an alert could wait 40 ms for the acknowledgement of the packet before it.
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


class BrokerError(OSError):
    """The broker was reached, and then refused or dropped us."""


class HungUpError(BrokerError):
    def __init__(self) -> None:
        super().__init__(
            "closed the connection; if it always does, check whether it needs mqtts:// or "
            "mqtt.cert_file, and that no other unit has this device.id"
        )


def access_advice(refusals: dict[str, str], device: str) -> str:
    topic, reason = next(iter(refusals.items()))
    return f"refused a message on {topic} ({reason}); let this login write lidwatch/{device}/#"


def read_broker(settings: MqttSettings) -> Broker:
    """Raises InputError. No message repeats the URL, which might hold a password."""
    form = "the MQTT URL must read mqtt://[user@]host[:port] or mqtts://[user@]host[:port]"
    try:
        url = urlsplit((settings.url or "").strip())
        host, port = url.hostname or "", url.port
        host.encode("idna")
    except ValueError:
        raise InputError(f"{form}, with a valid host and a port up to 65535") from None
    if url.password is not None:
        raise InputError(
            "the MQTT URL holds a password, which every user of this computer could read; "
            f"put it in {PASSWORD_VARIABLE} or in the file named by mqtt.password_file"
        )
    if url.scheme not in _PORTS or not host or " " in host or port == 0:
        raise InputError(form)
    if url.path.strip("/") or url.query or url.fragment:
        raise InputError(f"{form}, with nothing after it; topics are named by device.id")
    if url.scheme == "mqtt" and (settings.ca_file or settings.cert_file):
        raise InputError("mqtt.ca_file and mqtt.cert_file need an mqtts:// URL")
    username = unquote(url.username) if url.username else settings.username
    password = _read_password(settings)
    if password and not username:
        raise InputError("an MQTT password needs a user name: mqtt://user@host, or mqtt.username")
    tls = _tls_context(settings) if url.scheme == "mqtts" else None
    return Broker(host, port or _PORTS[url.scheme], username, password, tls)


def _read_password(settings: MqttSettings) -> bytes | None:
    if not settings.password_file:
        return os.environb.get(PASSWORD_VARIABLE.encode()) or None
    where = f"mqtt.password_file: {settings.password_file}"
    with naming(where), Path(settings.password_file).open(encoding="utf-8-sig") as file:
        text = file.read(MAX_PASSWORD_LENGTH + 1)
    password = text.strip()
    if not password or "\n" in password or "\0" in password or len(text) > MAX_PASSWORD_LENGTH:
        raise InputError(f"{where}: it must hold the password alone, on one line")
    return password.encode()


def _tls_context(settings: MqttSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
    except OSError as error:
        raise InputError(f"mqtt.ca_file: {settings.ca_file}: {_pem_fault(error)}") from None
    # Python 3.13 would refuse a home-made authority that has no key usage extension.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if settings.cert_file:
        try:
            # With no password given, OpenSSL would stop to ask for one on the terminal.
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")
        except OSError as error:
            files = " and ".join(filter(None, [settings.cert_file, settings.key_file]))
            raise InputError(
                f"mqtt.cert_file: {files}: {_pem_fault(error)}; "
                "it needs a certificate and the matching, unencrypted key"
            ) from None
    return context


def _pem_fault(error: OSError) -> str:
    return "not usable as PEM" if isinstance(error, ssl.SSLError) else str(error.strerror)
