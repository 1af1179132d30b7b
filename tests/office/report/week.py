"""Simulated units drive through the real journal and MQTT code and a real Mosquitto.

The clock is injected, so a week passes in minutes. The broker is killed, units lose coverage and
power, and messages are repeated. What truly happened is noted as it is invented.
"""

import logging
import math
import os
import random
import sqlite3
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO
from zoneinfo import ZoneInfo

import msgspec

from edge.events import Alert, AlertKind, Event, Status, Summary
from edge.observations import Mode
from edge.office.demo.driving import invented_minutes
from edge.outputs.hub import Outputs
from edge.outputs.journal.labels import Clock
from edge.settings import Settings
from tests.outputs.rig import Mosquitto
from tools.measure.delivery_rig import LOOPBACK, killed_at_exit, wait_until

ZONE = ZoneInfo("Europe/Warsaw")
MONDAY = datetime(2026, 3, 23, tzinfo=UTC).timestamp()  # The clocks go forward that Sunday.
HOUR, DAY = 3600, 86_400
DEAD, BADLY_AIMED, FAULTY, LAID_UP = (f"truck-{number:02d}" for number in range(1, 5))
BROKER_OPTIONS = "persistence true\nautosave_interval 1\nmax_queued_messages 0"
PATIENCE_S = 180


@dataclass
class Week:
    capture: Path
    journals: list[Path] = field(default_factory=list)
    truth: Counter[tuple[str, str, datetime, str]] = field(default_factory=Counter)
    """By vehicle, driver, local hour, and what was counted."""
    mishaps: Counter[str] = field(default_factory=Counter)


class _Label(msgspec.Struct, frozen=True):
    device: str
    boot: str
    type: str
    seq: int


class _Capture:
    """Follows the subscriber's file, so that the simulation need not outrun the delivery."""

    def __init__(self, file: BinaryIO, week: Week) -> None:
        self._counts = Counter[str]()
        self._file, self._week, self._rest, self._seen = file, week, b"", set[int]()

    def count_of(self, device: str) -> int:
        *lines, self._rest = (self._rest + self._file.read()).split(b"\n")
        for topic, _, payload in (line.partition(b" ") for line in lines):
            if topic.endswith((b"/alert", b"/minute", b"/yawn", b"/curves", b"/unit")):
                label = msgspec.json.decode(payload, type=_Label)
                repeat = hash(label) in self._seen
                self._seen.add(hash(label))
                self._counts[label.device] += not repeat
                self._week.mishaps["repeated messages"] += repeat
        return self._counts[device]


@dataclass
class _Truck:
    number: int
    week: Week
    broker: Mosquitto
    capture: _Capture
    stdout: BinaryIO
    now: float = MONDAY
    booted: float = MONDAY
    outputs: Outputs | None = None
    covered: bool = True

    def __post_init__(self) -> None:
        self.name = f"truck-{self.number:02d}"
        self.journal = self.week.capture.with_name(self.name) / "journal.sqlite"
        self._chance = random.Random(self.number)

    def live(self, days: int, shift_minutes: int) -> Iterator[float]:
        """Yields the time of whatever it does next, and then does it."""
        chance, number = self._chance, self.number
        last_day = days - 3 if self.name in (DEAD, LAID_UP) else days - 1
        for day in range(last_day + 1):
            begins = MONDAY + day * DAY + (number * 7 % 20 + 2) * HOUR + 60 * chance.randrange(60)
            while self.outputs and self.now + 900 < begins:  # Parked, with the power on.
                yield self.now + 900
                self._park(900)
            yield begins
            self.now = begins
            minutes = shift_minutes - chance.randrange(shift_minutes // 4)
            yield from self._shift(day, minutes, day == last_day)
            if self.name == DEAD and day == last_day:
                self._await_delivery()
                self._cut_power()
                return
            self._park(60)
            if day == last_day:
                self._await_delivery()
            if number % 3 == 0 and self.covered and day < last_day:
                continue
            if number % 3 == 1:
                self._send([Summary(self.now - self.booted, 0, None)])
                self.stop()
            else:
                self._cut_power()  # It is powered from the ignition.

    def stop(self) -> None:
        if self.outputs:
            self._await_journal()
            self.outputs.close()
        self.outputs = None

    def _shift(self, day: int, minutes: int, last: bool) -> Iterator[float]:
        chance = self._chance
        driver = f"PL{4000 + self.number + 100 * (day % 3 == 2 and self.number % 4 == 0):014d}"
        weariness = 0.25 + 0.75 * random.Random(driver).random() ** 2
        cut_after = chance.randrange(1, minutes) if (day + self.number) % 5 == 0 else 0
        for part in filter(None, (cut_after, minutes - cut_after)):
            if not self.outputs:
                self._boot(covered=last or chance.random() > 0.1)
            hours = [(self.now + 60 * n) % DAY / HOUR for n in range(part)]
            tiredness = [weariness * (0.65 + 0.4 * math.cos((h - 3) * math.pi / 12)) for h in hours]

            def note(t: float, what: str, amount: float) -> None:
                hour = datetime.fromtimestamp((self.booted + t) // HOUR * HOUR, ZONE)
                self.week.truth[self.name, driver, hour, what] += int(amount)

            seen = {"driver_id": driver, "picture": "good"}
            if self.name == BADLY_AIMED:
                seen |= {"picture": "too_small", "coverage": 0.55}
            self._park(0)
            start, in_force = self.now - self.booted, None
            for events in invented_minutes(chance, start, tiredness, note, **seen):
                yield self.now + 60
                self._send(events)
                drowsy = [e for e in events if isinstance(e, Alert) and e.kind == "drowsy"]
                in_force = drowsy[-1] if drowsy else in_force
            t = self.now - self.booted
            if part == cut_after:
                cut_after = 0
                why: dict[str, float | str] = {"closed_s": 1.0}  # The power goes in mid-alarm.
                kind = AlertKind.MICROSLEEP
                self._send([Alert(t + 5, kind, "start", evidence=why, driver_id=driver)])
                note(t + 5, "sleep", 1)
                self._cut_power()
                self.week.mishaps["power cuts on the road"] += 1
                self.now += 115
            elif in_force and in_force.phase == "start":
                self._send([Alert(t, AlertKind.DROWSY, "end", t - in_force.t, driver_id=driver)])
        if self.name == FAULTY:
            kind, why = AlertKind.HARDWARE_FAULT, {"cause": "the inner ring is dark"}
            fault = Alert(t, kind, "start", evidence=why, driver_id=driver)
            self._send([fault, msgspec.structs.replace(fault, phase="end", duration=0.0)])

    def _boot(self, covered: bool) -> None:
        self.booted, self.covered = self.now, covered
        self.week.mishaps["runs out of coverage"] += not covered
        # Nothing listens on the broker's second port.
        url = self.broker.url if covered else f"mqtt://{LOOPBACK}:{self.broker.guarded_port}"
        chosen = {"device": {"id": self.name}, "mqtt": {"url": url}}
        settings = msgspec.convert(chosen | {"journal": {"file": str(self.journal)}}, Settings)
        clock = Clock(lambda: self.now, lambda: self.now - self.booted, str(self.now))
        self.outputs = Outputs(settings, "camera", self.stdout, False, clock=clock, status_s=60)

    def _park(self, seconds: float) -> None:
        t = self.now + seconds - self.booted
        self._send([Status(t, "standby", None, None, None, None, Mode.NONE)])

    def _send(self, events: list[Event]) -> None:
        assert self.outputs
        for event in events:
            self.now = self.booted + event.t
            self.outputs.send([event])

    def _cut_power(self) -> None:
        assert self.outputs
        self._await_journal()
        self.outputs.abandon()
        self.outputs = None

    def _await_journal(self) -> int:
        """In real time the card is never more than a moment behind. Returns its count of rows."""

        def rows_once_complete() -> int:
            uri = f"{self.journal.as_uri()}?mode=ro"
            with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as db:
                for (text,) in db.execute("SELECT record FROM records ORDER BY id DESC LIMIT 1"):
                    written = datetime.fromisoformat(msgspec.json.decode(text)["system_time"])
                    if written.timestamp() > self.now - 0.01:
                        query = "SELECT count(*) FROM records WHERE type != 'trip'"
                        return int(db.execute(query).fetchone()[0])
            return 0

        return int(wait_until(rows_once_complete, PATIENCE_S))

    def _await_delivery(self) -> None:
        wait_until(lambda: self.capture.count_of(self.name) >= self._await_journal(), PATIENCE_S)


def run_week(folder: Path, units: int, days: int, shift_minutes: int = 600) -> Week:
    """At least four units and four days. The last three days have no outage of the broker."""
    week = Week(folder / "capture.txt")
    with ExitStack() as stack:
        logging.disable(logging.WARNING)
        stack.callback(logging.disable, logging.NOTSET)
        broker = stack.enter_context(Mosquitto(folder, BROKER_OPTIONS))
        command = ["mosquitto_sub", "-h", LOOPBACK, "-p", str(broker.port), "-v", "-q", "1"]
        command += ["-t", "lidwatch/#", "-c", "-i", "capture"]
        subprocess.run([*command, "-E"], check=True)  # From now on the broker keeps its messages.
        file = stack.enter_context(week.capture.open("wb"))
        stack.enter_context(killed_at_exit(subprocess.Popen(command, stdout=file)))
        capture = _Capture(stack.enter_context(week.capture.open("rb")), week)
        saved = folder / "mosquitto.db"
        wait_until(lambda: saved.exists() and b"lidwatch/#" in saved.read_bytes())
        nowhere = stack.enter_context(Path(os.devnull).open("wb"))
        trucks = [_Truck(n, week, broker, capture, nowhere) for n in range(1, units + 1)]
        week.journals = [truck.journal for truck in trucks]
        for truck in trucks:
            stack.callback(truck.stop)
        lives = [truck.live(days, shift_minutes) for truck in trucks]
        due = {life: next(life) for life in lives}
        for hour in range(24 * (days + 2)):
            if hour % 48 == 10 and hour < 24 * (days - 3):
                broker.kill()
                week.mishaps["broker kills, for six hours each"] += 1
            elif hour % 48 == 16 and hour < 24 * (days - 3):
                broker.start()
            for life in lives:
                while due[life] < MONDAY + (hour + 1) * HOUR:
                    due[life] = next(life, math.inf)
    return week


def invented_trip(hours: float, note=lambda *_: None) -> Iterator[Event]:
    """What `lidwatch run` would print for a driver who tires."""
    minutes = round(60 * hours)
    tiredness = (0.2 + 0.9 * math.sin(2 * n / minutes) ** 8 for n in range(minutes))
    for *events, status in invented_minutes(random.Random(8), 0, tiredness, note, source="sim"):
        events += [msgspec.structs.replace(status, t=status.t - ago) for ago in range(60)]
        yield from sorted(events, key=lambda event: event.t)
    yield Summary(60 * minutes, 3600 * minutes, 0.2, "sim")


def write_events(path: Path, events: Iterable[Event]) -> Path:
    path.write_bytes(msgspec.json.Encoder().encode_lines(events))
    return path
