"""The office and the broker are killed at random. LIDWATCH_KILLS asks for a longer run."""

import json
import math
import os
import random
import re
import sqlite3
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from edge.outputs.journal.reader import read_journal
from tests.office.service.rig import UNITS, Depot, live, needs_mosquitto, soon
from tools.measure.delivery_rig import Mosquitto, Subscriber

VICTIMS = ("broker", "office", "both")
KILLS = int(os.environ.get("LIDWATCH_KILLS", 3))
PAUSE_S, AWAY_S = (0.1, 0.3) if KILLS == 3 else (0.4, 8.0)
"""Between sleeps; and the longest that the broker alone holds the records before it dies too."""
SLEEPS = 12
"""Around each kill. A slow machine then takes longer, but is given no more to do."""


def drive(trucks, sleeps):
    chance = random.Random(sleeps.total())
    for _ in range(SLEEPS):
        time.sleep(PAUSE_S)
        name, truck = chance.choice(list(trucks.items()))
        live(truck, truck.drives(15), truck.sleeps(chance.choice([1.5, 4, 7])))
        sleeps[name] += 1


@needs_mosquitto
@pytest.mark.timeout(240 + 20 * KILLS)
def test_nothing_is_lost_or_counted_twice_and_every_episode_is_told(tmp_path, monkeypatch):
    chance, sleeps = random.Random(KILLS), Counter()
    victims = [*VICTIMS, *chance.choices(VICTIMS, k=KILLS)][:KILLS]
    office_kills = KILLS - victims.count("broker")
    with Depot(tmp_path, monkeypatch) as depot:
        trucks = {name: depot.truck(name, clips={"enabled": False}) for name in UNITS}
        road = depot.enter_context(ThreadPoolExecutor(1))
        for victim in victims:
            driving = road.submit(drive, trucks, sleeps)
            time.sleep(chance.uniform(0.2, 1.0))  # The moment is what is random.
            if victim != "broker":
                depot.kill(depot.office)
            if victim != "office":
                time.sleep(chance.uniform(0, AWAY_S) * (victim == "both"))
                depot.kill(depot.broker)
                depot.start_broker()
            if victim != "broker":
                depot.start_office()
            driving.result()
        for truck in trucks.values():
            live(truck, truck.parks(2))

        def journalled():
            journals = (read_journal(tmp_path / name / "journal.sqlite") for name in UNITS)
            records = (msgspec.json.decode(row[1]) for each in journals for row in each.rows)
            return sorted((r["device"], r["boot"], r["type"], r["seq"]) for r in records)

        def stored():
            return sorted(
                map(tuple, depot.store.rows("SELECT device, boot, type, seq FROM records"))
            )

        def counted():
            rows = depot.vehicles().items()
            return {
                name: int(row["sleep_alarms"]) for name, row in rows if row["contact"] == "parked"
            }

        soon(lambda: counted() == sleeps or time.sleep(0.3))
        soon(lambda: stored() == journalled() or time.sleep(0.3))
        soon(lambda: not depot.store.value("SELECT count(*) FROM notices WHERE sent IS NULL"))
        links = [re.search(r"id=\d+", n["message"])[0] for n in depot.far.notifications]
        print(f"Killed: {Counter(victims)}")
        print(f"{len(stored())} records and {sleeps.total()} episodes gave")
        print(f"{len(links)} notifications and {len(depot.far.alarms)} alarms in Traccar")
        assert len(set(links)) == sleeps.total() == SLEEPS * KILLS
        # A kill between sending one and noting that it was sent repeats that one.
        assert len(links) <= sleeps.total() + office_kills
        assert sleeps.total() <= len(depot.far.alarms) <= sleeps.total() + office_kills
        assert "Traceback" not in depot.log.read_text()


@needs_mosquitto
def test_the_broker_keeps_what_the_office_could_not_store(open_desk, tmp_path, monkeypatch):
    """A random kill seldom comes in the moment between receiving and storing."""

    def fail_once(*_):
        del desk.office.intake._take
        raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr("edge.office.service.office.RETRY_S", 0)
    with Mosquitto(tmp_path) as broker, Subscriber(broker.port, "nothing") as unit:
        desk = open_desk(mqtt={"url": broker.url})
        desk.office.intake._take = fail_once
        with desk.office:
            soon(lambda: 0 < desk.office.session.connected_at < math.inf)
            unit.client.publish("lidwatch/cab/alert", json.dumps(desk.alert("sleep")), qos=1)
            assert soon(desk.notices) == ["cab: Asleep"]
            assert desk.store.failure
