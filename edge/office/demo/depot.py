"""The demo: a broker on this machine, six trucks with a past, and an office that keeps nothing."""

import getpass
import logging
import math
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from edge.errors import LidwatchError
from edge.office.demo.past import HOUR_S, store_days
from edge.office.demo.truck import FPS, Truck
from edge.office.service.intake import Intake
from edge.office.service.notices import Notices
from edge.office.service.office import Office
from edge.office.settings import OfficeSettings, TraccarSettings
from edge.settings.outputs import MqttSettings

log = logging.getLogger(__name__)

LOOPBACK = "127.0.0.1"
DAYS, SHIFT_HOURS = 5, 7
WAIT_S = 30.0
"""For silence and faults, so that the demo soon shows them."""


def _dozes(truck: Truck, first_s: float, shut_s: float) -> Iterator[float]:
    yield from truck.drives(first_s)
    while True:
        yield from truck.sleeps(shut_s)
        yield from truck.drives(300)


STORIES: tuple[Callable[[Truck], Iterator[float]], ...] = (
    lambda truck: _dozes(truck, 6, 4.2),
    lambda truck: _dozes(truck, 45, 1.7),
    lambda truck: chain(truck.drives(5), truck.is_covered()),
    lambda truck: chain(truck.drives(5), truck.loses_power()),
    Truck.drives,
    Truck.parks,
)
NAMES = [(f"truck-{n:02d}", f"D-{100 + n}") for n in range(1, len(STORIES) + 1)]


class Demo:
    """It keeps the user's own notification URLs, and never reaches their folder or Traccar."""

    def __init__(self, own: OfficeSettings) -> None:
        with ExitStack() as self._stack:
            self._folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
            self._url = self._start_broker()
            settings = replace(
                own,
                folder=str(self._folder / "office"),
                mqtt=MqttSettings(url=self._url, username="office"),
                notify=replace(own.notify, silent_after_s=WAIT_S, fault_after_s=WAIT_S),
                traccar=TraccarSettings(),
            )
            self.office = Office(settings, also_to={"the terminal": _print})
            self.office.notices.prefix = "Demo: "
            self._stack = self._stack.pop_all()

    def begin(self) -> None:
        office, now = self.office, time.time()
        quiet = Intake(office.store, Notices(office.store, office.settings, ()), office.remote)
        for number, (name, driver) in enumerate(NAMES):
            store_days(quiet, name, driver, now - (13 + 3 * number) * HOUR_S, DAYS, SHIFT_HOURS)
            office.counting.count(name)
        trucks = [Truck(*names, self._folder, mqtt={"url": self._url}) for names in NAMES]
        for truck in trucks:
            self._stack.enter_context(truck)
        lives = [story(truck) for story, truck in zip(STORIES, trucks, strict=True)]
        road = threading.Thread(target=self._drive, args=[lives], daemon=True)
        road.start()
        self._stack.callback(road.join)
        self._stack.callback(office.stop.set)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _drive(self, lives: list[Iterator[float]]) -> None:
        stop = self.office.stop
        while self.office.session.connected_at == math.inf and not stop.wait(0.1):
            pass
        while not stop.wait(1 / FPS - time.monotonic() % (1 / FPS)):
            for life in lives:
                next(life, None)

    def _start_broker(self) -> str:
        if not (program := shutil.which("mosquitto", path=f"{os.getenv('PATH')}:/usr/sbin")):
            raise LidwatchError("the demo needs Mosquitto; install it: sudo apt install mosquitto")
        with socket.create_server((LOOPBACK, 0)) as free:
            port = free.getsockname()[1]
        (config := self._folder / "mosquitto.conf").write_text(
            f"listener {port} {LOOPBACK}\nallow_anonymous true\nuser {getpass.getuser()}\n"
            "log_dest none\n"
        )
        # In a session of its own, it outlives Ctrl-C until the trucks have said goodbye.
        broker = subprocess.Popen([program, "-c", config], start_new_session=True)
        self._stack.callback(broker.wait)
        self._stack.callback(broker.kill)
        while broker.poll() is None:
            with socket.socket() as probe:
                if not probe.connect_ex((LOOPBACK, port)):
                    return f"mqtt://{LOOPBACK}:{port}"
            time.sleep(0.02)
        raise LidwatchError("Mosquitto did not start, so there can be no demo")


def _print(title: str, body: str, _age_s: float) -> None:
    log.info("%s\n  %s", title, body.replace("\n", "\n  "))
