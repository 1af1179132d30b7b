"""Speed, time and position from gpsd."""

import contextlib
import math
import socket
import time
from datetime import datetime
from urllib.parse import urlsplit

import msgspec

from edge.errors import InputError
from edge.feedback import VehicleState
from edge.threads.background import BackgroundPart
from edge.vehicle.readings import MAX_SPEED_KMH, LowSpeedDebouncer, Vehicle

WATCH = b'?WATCH={"enable":true,"json":true}\n'
PORT = 2947
CONNECT_WITHIN_S = 2.0
# A gpsd on another computer can vanish without closing the connection.
SILENCE_S = 60.0
# Other receivers are ignored until the one that had a fix loses it, or is silent for this long.
FOLLOW_S = 2.5
LONGEST_LINE = 65_536
LEAST_FIX = 2  # Two-dimensional.
NOT_MEASURED = (5, 7, 8)  # Dead reckoning, a surveyed place and simulation.


class Report(msgspec.Struct, rename={"kind": "class"}):
    kind: str
    device: str = ""
    mode: int = 0
    status: int = 1
    time: datetime | None = None
    lat: float | None = None
    lon: float | None = None
    speed: float | None = None


_decode = msgspec.json.Decoder(Report).decode


class Gpsd(BackgroundPart):
    name, flushes = "gpsd", False
    errors = (OSError,)

    def __init__(self, address: str, vehicle: Vehicle, mute_below_kmh: float) -> None:
        try:
            url = urlsplit(f"//{address}")
            self._address = (url.hostname or "", url.port or PORT)
            if not url.hostname or url.netloc != address or not url.hostname.encode("idna"):
                raise ValueError
        except ValueError:
            raise InputError(
                "vehicle.gpsd must be a host, or host:port, such as localhost:2947"
            ) from None
        super().__init__()
        self._vehicle = vehicle
        self._debouncer = LowSpeedDebouncer(mute_below_kmh)
        self._fix_time: datetime | None = None
        self._followed = ("", -math.inf)  # A receiver, and when it last had a fix.
        self.start()

    def work(self) -> None:
        while not self.finishing:
            self._listen()

    def _listen(self) -> None:
        with socket.create_connection(self._address, CONNECT_WITHIN_S) as gpsd:
            gpsd.sendall(WATCH)
            rest = b""
            while self.wait(SILENCE_S, [gpsd]) and not self.finishing:
                if not (received := gpsd.recv(LONGEST_LINE)):
                    raise OSError("the connection was closed")
                *lines, rest = (rest[-LONGEST_LINE:] + received).split(b"\n")
                for line in lines:
                    with contextlib.suppress(msgspec.DecodeError, UnicodeDecodeError):
                        self._read(_decode(line))

    def explain(self, error: OSError) -> str:
        host, port = self._address
        return f"{host}:{port}: {error.strerror or error}; is gpsd running?"

    def _read(self, report: Report) -> None:
        self.note_problem(None)
        (followed, fixed_at), now = self._followed, time.monotonic()
        if report.kind != "TPV" or (report.device != followed and now - fixed_at < FOLLOW_S):
            return
        fixed = report.mode >= LEAST_FIX and report.status not in NOT_MEASURED
        self._followed, state = (report.device, now if fixed else -math.inf), VehicleState()
        if fixed:
            # One fix is reported again as each of its sentences comes in.
            if report.speed is None or (report.time and report.time == self._fix_time):
                return
            self._fix_time, speed = report.time, round(report.speed * 3.6, 1)
            state = VehicleState(
                speed if 0 <= speed <= MAX_SPEED_KMH else None,
                utc=report.time.strftime("%Y-%m-%dT%H:%M:%SZ") if report.time else None,
                position=None
                if report.lat is None or report.lon is None
                else (round(report.lat, 6), round(report.lon, 6)),
            )
        self._vehicle.report(self.name, self._debouncer.filter(state, now))
