"""The service's frames and events, for `lidwatch aim` and `lidwatch record` on the same unit.

They run their taps in their own process, so the service need not stop, opens no port and writes
no picture. The socket is for the service's user and root alone.
"""

import logging
import os
import queue
import socket
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Client, Connection
from pathlib import Path
from typing import Self, TypeVar

import msgspec
import numpy as np

from edge.errors import HardwareError
from edge.events import Alert, AlertKind, Event
from edge.frames import Frame, Light
from edge.observations import Observation
from edge.outputs.taps import Tap, follow_alerts
from edge.settings import Settings
from edge.settings.seat import SeatSettings

log = logging.getLogger(__name__)

BACKLOG_BYTES = 8_000_000
"""A client that is further behind gets the events without the pictures."""
LONGEST_BACKLOG = 1000
"""One that is this many frames behind is let go."""
POLL_S = 0.2

Decoded = TypeVar("Decoded")


class Moment(msgspec.Struct):
    """Where it has a shape, the pixels follow."""

    observation: Observation
    events: Sequence[Event]
    light: Light | None = None
    shape: tuple[int, ...] | None = None


def socket_path() -> Path:
    return Path(os.environ.get("RUNTIME_DIRECTORY", "/run/lidwatch"), "frames.sock")


def _encode(message: object) -> bytes:
    return msgspec.msgpack.encode(message, enc_hook=lambda number: number.item())


class Feed(Tap):
    """The service's side. With no client it only keeps track of the live alerts."""

    def __init__(self, settings: Settings, set_seat: Callable[[SeatSettings], None]) -> None:
        self._settings, self._set_seat = settings, set_seat
        self._alerts: dict[AlertKind, Alert] = {}
        self._clients: set[queue.SimpleQueue[tuple[Moment, Frame | None] | None]] = set()
        self._joining: deque[queue.SimpleQueue] = deque()
        self._listener = socket.socket(socket.AF_UNIX)

    def __enter__(self) -> Self:
        path = socket_path()
        try:
            path.unlink(missing_ok=True)
            self._listener.bind(str(path))
            path.chmod(0o600)
            self._listener.listen()
            threading.Thread(target=self._accept, name="feed", daemon=True).start()
        except OSError as error:
            log.warning("%s: %s; stop the service before you use aim or record", path, error)
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError), self._listener:
            self._listener.shutdown(socket.SHUT_RDWR)
        for client in tuple(self._clients):
            client.put(None)

    def see(self, frame: Frame | None, observation: Observation, events: Sequence[Event]) -> None:
        for client in tuple(self._clients):
            self._offer(client, frame, observation, events)
        if len(events) > 1:
            follow_alerts(self._alerts, events)
        if self._joining:
            self._clients.add(client := self._joining.popleft())
            self._offer(client, frame, observation, [events[0], *self._alerts.values()])

    def _offer(
        self, client: queue.SimpleQueue, frame: Frame | None, seen: Observation, events: Sequence
    ) -> None:
        if (behind := client.qsize()) > LONGEST_BACKLOG:
            self._clients.discard(client)
            client.put(None)
        elif frame and behind * frame.pixels.nbytes <= BACKLOG_BYTES:
            client.put((Moment(seen, events, frame.light, frame.pixels.shape), frame))
        else:
            client.put((Moment(seen, events, frame.light if frame else None), None))

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                link = Connection(self._listener.accept()[0].detach())
                threading.Thread(target=self._serve, args=[link], name="feed", daemon=True).start()

    def _serve(self, link: Connection) -> None:
        client: queue.SimpleQueue = queue.SimpleQueue()
        on_trial = False
        with link, suppress(OSError, EOFError, msgspec.DecodeError):
            link.send_bytes(_encode(self._settings))
            self._joining.append(client)
            for moment, frame in iter(client.get, None):
                while link.poll():
                    request = link.recv_bytes(1000)
                    seat, saved = msgspec.msgpack.decode(request, type=tuple[SeatSettings, bool])
                    self._set_seat(seat)
                    on_trial = not saved
                    if saved:
                        self._settings = msgspec.structs.replace(self._settings, seat=seat)
                link.send_bytes(_encode(moment))
                if frame:
                    link.send_bytes(frame.pixels.ravel().data)
        self._clients.discard(client)
        if on_trial:  # A region that was only tried must not outlast the page.
            self._set_seat(self._settings.seat)


class Attached:
    """The client's side. It stands in for a Pipeline. Raises OSError if there is no service."""

    def __init__(self) -> None:
        self._link = Client(str(socket_path()))
        self.taps: list[Tap] = []
        self.skipped = 0
        """Pictures that this process was too slow to take."""
        self._stopping = False
        self.settings = self._decode(self._receive(), Settings)

    def stop(self) -> None:
        self._stopping = True

    def set_seat(self, seat: SeatSettings, saved: bool = False) -> None:
        with suppress(OSError):  # `run` reports a service that has gone.
            self._link.send_bytes(_encode((seat, saved)))

    def close(self) -> None:
        self._link.close()

    def run(self) -> None:
        with self._link:
            while not self._stopping:
                if not self._link.poll(POLL_S):
                    continue
                moment, frame = self._decode(self._receive(), Moment), None
                seen = moment.observation
                if moment.light and moment.shape:
                    pixels = np.frombuffer(self._receive(), np.uint8).reshape(moment.shape)
                    frame = Frame(pixels, seen.t, seen.index, moment.light)
                elif moment.light:
                    self.skipped += 1
                for tap in self.taps:
                    tap.see(frame, seen, moment.events)

    def _receive(self) -> bytes:
        try:
            return self._link.recv_bytes()
        except (EOFError, OSError):
            raise HardwareError("the lidwatch service has stopped sending its frames") from None

    def _decode(self, message: bytes, kind: type[Decoded]) -> Decoded:
        try:
            return msgspec.msgpack.decode(message, type=kind, strict=False)
        except msgspec.DecodeError as error:
            raise HardwareError(
                f"the service runs another version; restart it ({error})"
            ) from error
