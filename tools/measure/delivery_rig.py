"""A real Mosquitto on loopback, a subscriber and a pseudo-terminal, for tests and measurements."""

import contextlib
import getpass
import json
import os
import select
import shutil
import socket
import subprocess
import threading
import time
import tty
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

LOOPBACK = "127.0.0.1"
MOSQUITTO = shutil.which("mosquitto", path=f"{os.environ.get('PATH')}:/usr/sbin")


def wait_until(condition: Callable[[], Any], seconds: float = 20.0) -> Any:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {seconds} s: {condition}")
        time.sleep(0.005)
    return result


@contextlib.contextmanager
def killed_at_exit(process: subprocess.Popen[Any]) -> Iterator[subprocess.Popen[Any]]:
    """Popen's own `with` would wait for ever for a process that hangs."""
    with process:
        try:
            yield process
        finally:
            process.kill()


def reserve_port() -> socket.socket:
    """Bound but not listening: a broker can listen there, and nobody else is handed the port."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind((LOOPBACK, 0))
    return holder


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


class Mosquitto:
    def __init__(self, folder: Path, options: str = "") -> None:
        self._reserved = reserve_port()
        self.port = self._reserved.getsockname()[1]
        self.url = f"mqtt://{LOOPBACK}:{self.port}"
        self._config = folder / "mosquitto.conf"
        self._config.write_text(
            f"per_listener_settings true\nuser {getpass.getuser()}\nlog_dest none\n"
            f"set_tcp_nodelay true\npersistence_location {folder}/\n{options}\n"
            f"listener {self.port} {LOOPBACK}\nallow_anonymous true\n"
        )
        self.start()

    def start(self) -> None:
        if MOSQUITTO is None:
            raise FileNotFoundError("mosquitto is not installed")
        self.process = subprocess.Popen([MOSQUITTO, "-c", self._config])
        wait_until(lambda: listens(self.port))

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self._reserved.close()


class Received(NamedTuple):
    topic: str
    payload: bytes
    retain: bool
    qos: int
    at: float


class Subscriber:
    """Subscribed when built. With a `session` name, the broker keeps what it misses."""

    def __init__(self, port: int, topic: str = "#", session: str = "", login: str = "") -> None:
        self.received: list[Received] = []
        subscribed = threading.Event()
        self.client = client = Client(
            CallbackAPIVersion.VERSION2, session, clean_session=not session
        )
        client.username_pw_set(login or None)
        client.on_connect = lambda *_: client.subscribe(topic, qos=1)
        client.on_subscribe = lambda *_: subscribed.set()
        client.on_message = self._keep
        client.reconnect_delay_set(0.1, 0.1)  # type: ignore[arg-type]
        client.connect(LOOPBACK, port)
        client.loop_start()
        wait_until(subscribed.is_set)

    def on(self, leaf: str) -> list[Received]:
        return [message for message in self.received if message.topic.endswith(f"/{leaf}")]

    def json(self, leaf: str) -> list[dict[str, Any]]:
        return [json.loads(message.payload) for message in self.on(leaf)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.client.disconnect()
        self.client.loop_stop()

    def _keep(self, _client: Client, _data: Any, message: MQTTMessage) -> None:
        self.received.append(
            Received(message.topic, message.payload, message.retain, message.qos, time.monotonic())
        )


class SerialHost:
    """The far end of a serial line. `path` is a link, like those in /dev/serial/by-id."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.received = b""
        self.plug()

    def plug(self) -> None:
        self.far, self.near = os.openpty()
        tty.setraw(self.near)
        self.path.symlink_to(os.ttyname(self.near))

    def unplug(self) -> None:
        self.path.unlink()
        os.close(self.far)
        os.close(self.near)

    def write(self, text: bytes) -> None:
        os.write(self.far, text)

    def read(self) -> bytes:
        """Everything received so far."""
        while select.select([self.far], [], [], 0.01)[0]:
            self.received += os.read(self.far, 65536)
        return self.received

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        """Keep reading in the background."""
        done = threading.Event()

        def keep_reading() -> None:
            while not done.wait(0.01):
                self.read()

        reader = threading.Thread(target=keep_reading)
        reader.start()
        try:
            yield
        finally:
            done.set()
            reader.join()
            self.read()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.path.is_symlink():
            self.unplug()
