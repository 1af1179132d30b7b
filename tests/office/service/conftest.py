"""An office with no broker and no threads. A test hands it messages and tells it the time."""

import json
import time
from datetime import UTC, datetime

import msgspec
import pytest

from edge.office.service.intake import Message
from edge.office.service.office import Office
from edge.office.settings import OfficeSettings


class Desk:
    def __init__(self, folder, **tables):
        own = {"folder": str(folder / "data"), "mqtt": {"url": "mqtt://127.0.0.1:1"}}
        settings = msgspec.convert(own | tables, OfficeSettings)
        self.office = Office(settings, also_to={"phone": lambda *_: None})
        self.office.session.connected_at = 0
        self.store, self.now, self._began = self.office.store, time.time(), time.time()
        self._counts = {}

    def record(self, type, device="cab", boot="0a", ago=0, **fields):
        seq = self._counts[device, boot, type] = self._counts.get((device, boot, type), 0) + 1
        stamp = datetime.fromtimestamp(self.now - ago, UTC).isoformat()
        label = {"type": type, "device": device, "boot": boot, "seq": seq, "source": "camera"}
        return label | {"t": 9000 + self.now - self._began - ago, "system_time": stamp} | fields

    def alert(self, kind, phase="start", ago=0, **fields):
        fields = {"age": ago, "age_exact": True, "speed_kmh": 80} | fields
        return self.record("alert", ago=ago, kind=kind, phase=phase, **fields)

    def hears(self, *records, queued_s=0):
        leaves = ("state" if r["type"] == "status" else r["type"] for r in records)
        for leaf, record in zip(leaves, records, strict=True):
            self.gets(f"lidwatch/{record['device']}/{leaf}", json.dumps(record).encode(), queued_s)

    def gets(self, topic, payload, queued_s=0):
        self.office.intake.take([Message(topic, payload)], self.now, self.now - queued_s)

    def drives(self, minutes, speed_kmh=80, source="camera", **state):
        both = {"speed_kmh": speed_kmh, "source": source}
        self.gets("lidwatch/cab/availability", b"online")
        for _ in range(minutes):
            self.now += 60
            driving_s = 60 * (speed_kmh > 20)
            self.hears(self.record("minute", driving_s=driving_s, **both))
            self.hears(self.record("status", state="attentive", **both, **state))
            self.waits(0)

    def waits(self, seconds):
        for _ in range(seconds // 10 + 1):
            self.office.watch.look(self.now)
            self.now += 10 * bool(seconds)

    def notices(self, column="title", destination="phone"):
        sql = f"SELECT {column} FROM notices WHERE destination = ? ORDER BY id"
        return [row[0] for row in self.store.rows(sql, destination)]


@pytest.fixture
def open_desk(tmp_path):
    """Opening another closes the one before, as a restart does."""
    desks = []

    def open_desk(**tables):
        if desks:
            desks[-1].office.__exit__()
        desks.append(Desk(tmp_path, **tables))
        return desks[-1]

    yield open_desk
    for desk in desks:
        desk.office.__exit__()


@pytest.fixture
def desk(open_desk):
    return open_desk(traccar={"url": "http://127.0.0.1:1", "ids": {"van": "860001"}})
