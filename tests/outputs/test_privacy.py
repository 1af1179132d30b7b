import json

import pytest

from edge.events import Summary, Yawn
from edge.feedback import VehicleState
from edge.outputs.journal.reader import read_journal
from edge.vehicle.readings import Vehicle
from tests.outputs.driving import Cab
from tests.outputs.samples import alert, kept, parsed, rmc, status
from tools.measure.delivery_rig import wait_until

ABOUT_THE_DRIVER = {"perclos", "drowsiness", "coverage", "blink_rate", "watching", "picture"}


def leaves(subscriber):
    """The last word of each topic, once all that was published has come."""
    subscriber.client.publish("end/mark", qos=1)
    wait_until(lambda: subscriber.on("mark"))
    return {message.topic.split("/")[-1] for message in subscriber.received} - {"mark"}


def a_drive(start, broker, host, serial_format="nmea", **tables):
    serial = {"port": str(host.path), "format": serial_format}
    with host.reading():
        cab = Cab(start(mqtt={"url": broker.url}, serial=serial, **tables), fps=10)
        cab.drive(70)
        cab.outputs.send([Yawn(66, 3)])
        cab.dozes()
        cab.stop()


def test_by_default_everything_but_pictures_is_kept_and_sent(
    start, broker, subscriber, host, journal
):
    a_drive(start, broker, host)
    records = {"alert", "curves", "minute", "trip", "unit", "yawn"}
    assert leaves(subscriber) == records | {"availability", "state", "summary"}
    assert {path.name for path in journal.parent.iterdir()} == {
        journal.name,
        f"{journal.name}.lock",
    }
    # All of it is short text: there is nowhere for a picture to hide.
    texts = [row[1] for row in read_journal(journal).rows] + host.received.splitlines()
    texts += [message.payload for message in subscriber.received]
    assert all(text.isascii() and len(text) < 4000 for text in texts)


@pytest.mark.parametrize("serial_format", ["nmea", "json"])
def test_with_alerts_only_nothing_else_about_the_driver_is_on_the_wire(
    start, broker, subscriber, host, journal, serial_format, monkeypatch
):
    monkeypatch.setattr("edge.outputs.serial.host.HEARTBEAT_EVERY_S", 0.5)
    a_drive(start, broker, host, serial_format, privacy={"share": "alerts"})
    assert leaves(subscriber) == {"alert", "availability", "state", "unit"}
    for message in subscriber.json("state") + subscriber.json("unit"):
        assert not any(message.get(name) for name in ABOUT_THE_DRIVER)
        assert message["state"] in ("unknown", "microsleep", "on", "stopped")
    lines = host.received.splitlines()
    types = [json.loads(line)["type"] if line[:1] == b"{" else line[1:6] for line in lines]
    assert set(types) in ({"heartbeat", "alert"}, {b"PLDWH", b"PLDWA"})
    assert len(subscriber.on("alert")) == 2
    assert kept(journal, "minute") and kept(journal, "curves")


@pytest.mark.parametrize(
    ("then", "now", "sent"),
    [
        ("everything",) * 2 + (True,),
        ("alerts", "everything", False),
        ("everything", "alerts", False),
    ],
)
def test_drowsys_figures_leave_only_if_shared_both_when_recorded_and_when_sent(
    start, broker, subscriber, journal, then, now, sent
):
    broker.freeze()
    outputs = start(mqtt={"url": broker.url}, privacy={"share": then})
    outputs.send([alert(kind="drowsy", evidence={"perclos": 0.2, "drowsiness": 0.7})])
    wait_until(lambda: journal.exists() and kept(journal))
    outputs.abandon()
    broker.thaw()
    start(mqtt={"url": broker.url}, privacy={"share": now}).close()
    assert ("evidence" in wait_until(lambda: subscriber.json("alert"))[-1]) == sent
    assert kept(journal)[0].evidence["perclos"] == 0.2


def test_alerts_only_spares_a_metered_serial_link_the_heartbeats(start, host, monkeypatch):
    monkeypatch.setattr("edge.outputs.serial.host.HEARTBEAT_EVERY_S", 0.001)
    with start(serial={"port": str(host.path)}, privacy={"share": "alerts"}) as outputs:
        for count in range(1, 6):
            outputs.send([alert(count)])
            wait_until(lambda count=count: len(parsed(host.read(), "A")) == count)
    assert len(parsed(host.read(), "H")) == 1


def test_narrowing_the_setting_holds_back_what_still_waits(start, broker, subscriber, journal):
    broker.freeze()
    outputs = start(mqtt={"url": broker.url})
    outputs.send([status(), alert(), Summary(8, 80, None)])
    wait_until(lambda: journal.exists() and kept(journal, "trip"))
    outputs.abandon()
    broker.thaw()
    start(mqtt={"url": broker.url}, privacy={"share": "alerts"}).close()
    assert leaves(subscriber) == {"alert", "availability", "state", "unit"}


def test_with_nothing_shared_the_links_are_silent_but_still_give_speed(
    start, broker, subscriber, host, journal
):
    mqtt, serial = {"url": broker.url, "speed_topic": "truck/speed"}, {"port": str(host.path)}
    cab = Cab(start(mqtt=mqtt, serial=serial, privacy={"share": "nothing"}))
    publish, vehicle = subscriber.client.publish, cab.outputs.vehicle
    wait_until(lambda: publish("truck/speed", "50") and vehicle().speed_source == "mqtt")
    wait_until(lambda: host.write(rmc(50)) or vehicle().speed_source == "serial")
    cab.dozes()
    cab.stop()
    assert (leaves(subscriber), host.read()) == ({"speed"}, b"")
    assert len(kept(journal)) == 2


def test_a_nap_in_a_lay_by_leaves_no_trace(start, broker, subscriber, host, journal, monkeypatch):
    monkeypatch.setattr("edge.vehicle.readings.STALE_AFTER_S", 1000)
    tables = {"privacy": {"withhold_muted": True}, "clips": {"enabled": True}}
    serial = {"port": str(host.path), "format": "json"}
    cab = Cab(start(mqtt={"url": broker.url}, serial=serial, **tables), fps=10)
    wait_until(lambda: host.write(rmc(0)) or cab.outputs.vehicle().speed_kmh == 0)
    with host.reading():
        nap = cab.drive(70) + cab.drive(120, "shut")
        cab.outputs.send([Yawn(190, 3)])
        cab.drive(10)
        cab.stop()
    assert "unresponsive" in {alert.kind for alert in nap}
    assert not leaves(subscriber) & {"alert", "curves", "yawn"}
    texts = [row[1] for row in read_journal(journal).rows] + host.received.splitlines()
    texts += [message.payload for message in subscriber.received if b"{" in message.payload]
    for message in map(json.loads, texts):
        assert not any(message.get(name) for name in (*ABOUT_THE_DRIVER, "alerts", "yawns"))
        assert message.get("state") in (None, "unknown", "on", "stopped")
    assert not list(journal.parent.glob("clips/*"))


@pytest.mark.parametrize("kind", ["drowsy", "hardware_fault"])
def test_an_alert_from_the_road_draws_no_curves_of_the_nap_that_follows(start, journal, kind):
    vehicle = Vehicle(False, clock=lambda: 0)
    cab = Cab(start(privacy={"withhold_muted": True}, cab=vehicle), fps=10)
    cab.drive(20)
    cab.outputs.send([alert(20, kind)])
    cab.drive(5)
    vehicle.report("j1939", VehicleState(speed_kmh=0))
    if kind == "drowsy":
        cab.outputs.send(
            [alert(25, kind, "end", continued=True), alert(25, kind, muted=True, continued=True)]
        )
    cab.drive(5)
    cab.drive(60, "shut")
    cab.stop()
    times = [t for piece in kept(journal, "curves") for t in piece.times]
    assert (times[0], times[-1]) == pytest.approx((10, 25), abs=1.1)


def test_a_withheld_alert_starts_for_hosts_when_the_vehicle_moves_off(start, journal):
    with start(privacy={"withhold_muted": True}) as outputs:
        outputs.send([alert(1, "drowsy", muted=True), alert(2, "drowsy", "end", muted=True)])
        outputs.send([alert(3, muted=True), alert(9, phase="end", muted=True, continued=True)])
        outputs.send([alert(9, continued=True), alert(11, phase="end")])
    assert [(a.seq, a.t, a.phase, a.continued) for a in kept(journal)] == [
        (1, 9, "start", False),
        (2, 11, "end", False),
    ]
