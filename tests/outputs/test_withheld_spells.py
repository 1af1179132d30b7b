"""Two drivers make the same random trip. One of them stays awake at each stop, and one does not."""

import json
import random

import cv2
import msgspec
import pytest

from edge.feedback import VehicleState
from edge.outputs.journal.labels import Clock
from edge.outputs.journal.reader import clips_beside, read_journal
from edge.outputs.mqtt.publisher import MqttOutput
from edge.outputs.serial.host import SerialOutput
from edge.vehicle.readings import Vehicle
from tests.outputs.driving import Cab
from tests.outputs.samples import kept
from tools.measure.delivery_rig import wait_until

ON_THE_ROAD = {"open": 40, "shut": 4, "yawn": 4, "aside": 5, "away": 12, "covered": 8}
NAPPING = ["shut", "shut", "shut", "drooping", "yawn", "aside", "open"]
OF_THE_RUN = {"device", "boot", "age", "live", "cpu_ms_per_frame"}


def random_trip(seed):
    """Each stretch's speed and seconds, and what the wakeful driver and the sleeper then do."""
    chance = random.Random(seed)
    yield 80, 45, "open", "open"
    for _ in range(2):
        look = chance.choice(sorted(ON_THE_ROAD))  # Its alert may still be in force at the stop.
        yield 80, ON_THE_ROAD[look] / 2 + 2, look, look
        yield 10, 3, "open", "open"
        for _ in range(chance.randint(0, 3)):  # A slow queue, in which a microsleep is muted.
            yield 10, chance.uniform(1, 2.5), "open", "shut"
            yield 10, 3, "open", "open"
        for _ in range(chance.randint(1, 4)):
            yield 0, chance.randint(2, 40), "open", chance.choice(NAPPING)
        if chance.random() < 0.5:
            yield 0, 8, "covered", "covered"
        if chance.random() < 0.3:  # An empty seat may mean a new driver, whatever the privacy.
            yield 0, chance.randint(5, 40), "away", "away"
        yield 0, 20, "open", "shut"
        yield 0, 3, "open", "open"  # Whoever is still asleep on moving off is rightly reported.
        yield 80, chance.randint(0, 6), "open", "open"
        for look in ["shut", *chance.sample(sorted(ON_THE_ROAD), 2)]:
            yield chance.randint(30, 90), chance.randint(2, ON_THE_ROAD[look]), look, look
            yield 80, chance.randint(3, 9), "open", "open"


def alike(message):
    return {
        key: value for key, value in msgspec.to_builtins(message).items() if key not in OF_THE_RUN
    }


def brightnesses(path):
    video = cv2.VideoCapture(str(path))
    return [round(video.read()[1].mean()) for _ in range(int(video.get(cv2.CAP_PROP_FRAME_COUNT)))]


@pytest.fixture
def traces(start, broker, subscriber, host, tmp_path, monkeypatch):
    """All that a trip leaves behind."""
    # A link thins the statuses by the wall clock, so they are compared as it is given them.
    given = []
    for link in (MqttOutput, SerialOutput):
        monkeypatch.setattr(
            link, "send", lambda self, e, send=link.send: given.append(alike(e)) or send(self, e)
        )

    def traces(seed, sleeps, privacy):
        given.clear()
        name, vehicle = f"cab{int(sleeps)}", Vehicle(False, clock=lambda: 0)
        journal, read = tmp_path / name / "journal.sqlite", len(host.read())
        outputs = start(
            "file",
            clock=Clock(lambda: 1.8e9, lambda: 0.0),
            cab=vehicle,
            device={"id": name},
            mqtt={"url": broker.url},
            serial={"port": str(host.path), "format": "json"},
            journal={"file": str(journal)},
            clips={"enabled": True},
            privacy=privacy,
        )
        cab = Cab(outputs, fps=10)
        with host.reading():
            for speed, seconds, *looks in random_trip(seed):
                vehicle.report("j1939", VehicleState(speed))
                cab.drive(seconds, looks[sleeps])
            cab.stop()
        subscriber.client.publish(f"end/{name}", qos=1)
        wait_until(lambda: subscriber.on(name))
        own = (
            m for m in subscriber.received if f"/{name}-replay/" in m.topic and b"{" in m.payload
        )
        published = [alike(json.loads(m.payload)) for m in own if not m.topic.endswith("/state")]
        lines = [alike(json.loads(line)) for line in host.received[read:].splitlines()]
        return {
            "given": list(given),
            "kept": [alike(record) for record in read_journal(journal).records],
            "published": sorted(published, key=lambda m: (m["type"], m["t"], m.get("seq"))),
            "serial": [line for line in lines if line["type"] == "alert"],
            "clips": [(*span, brightnesses(path)) for *span, path in clips_beside(journal)],
        }

    return traces


@pytest.mark.parametrize(
    ("seed", "share"), list(enumerate(["everything", "alerts", "nothing"] * 2))
)
def test_what_is_kept_and_sent_does_not_tell_who_slept_at_a_stop(traces, seed, share):
    privacy = {"share": share, "withhold_muted": True}
    awake, asleep = (traces(seed, sleeps, privacy) for sleeps in (False, True))
    assert awake["clips"] and {"alert", "curves", "minute"} <= {r["type"] for r in awake["kept"]}
    assert bool(awake["published"]) == bool(awake["serial"]) == (share != "nothing")
    for where in awake:
        assert awake[where] == asleep[where], where


def test_without_withholding_every_trace_does_tell(traces):
    awake, asleep = (traces(0, sleeps, {}) for sleeps in (False, True))
    assert all(awake[where] != asleep[where] for where in awake)


def test_a_driver_still_asleep_on_moving_off_is_reported_from_then_only(start, journal):
    vehicle = Vehicle(False, clock=lambda: 0)
    tables = {"privacy": {"withhold_muted": True}, "clips": {"enabled": True}}
    cab = Cab(start(cab=vehicle, **tables), fps=10)
    vehicle.report("j1939", VehicleState(0))
    cab.drive(10)
    cab.drive(90, "shut")
    vehicle.report("j1939", VehicleState(40))
    cab.drive(2, "shut")
    cab.drive(3)
    cab.stop()
    alerts = [a for a in kept(journal) if a.kind == "unresponsive"]
    assert [(a.phase, a.evidence.get("closed_s")) for a in alerts] == [
        ("start", None),
        ("end", None),
    ]
    assert (alerts[0].t, alerts[1].duration) == pytest.approx((100, 2), abs=0.5)
    assert kept(journal, "curves")[0].times[0] == clips_beside(journal)[0][0] == 100


def test_an_alarm_that_sounds_in_a_slow_queue_is_reported_with_its_curves(start, journal):
    vehicle = Vehicle(False, clock=lambda: 0)
    cab = Cab(start(cab=vehicle, privacy={"withhold_muted": True}), fps=10)
    vehicle.report("j1939", VehicleState(10))
    cab.drive(10)
    cab.drive(5, "shut")
    cab.drive(5)
    cab.stop()
    assert [(a.kind, a.phase) for a in kept(journal)] == [("sleep", "start"), ("sleep", "end")]
    assert "c" * 15 in "".join(piece.eyes for piece in kept(journal, "curves"))
