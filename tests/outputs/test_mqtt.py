import json
import os
import threading

import pytest

from edge.events import AlertKind, Health, Summary
from edge.outputs.journal.labels import Sender
from edge.outputs.journal.reader import read_journal
from edge.outputs.journal.store import Journal
from edge.outputs.messages import encode
from edge.outputs.mqtt.throttle import StateThrottle
from tests.outputs.driving import Cab
from tests.outputs.samples import alert, kept, status
from tools.measure.delivery_rig import Subscriber, wait_until

pytestmark = pytest.mark.usefixtures("quick_retries")


def availability(subscriber):
    return [message.payload.decode() for message in subscriber.on("availability")]


def test_a_run_from_start_to_clean_stop(start, broker, subscriber):
    with start(mqtt={"url": broker.url}) as outputs:
        outputs.send([status(), alert(evidence={"shut_s": 1.0, "pitch": float("nan")})])
        wait_until(lambda: any(s["alerts"] == ["microsleep"] for s in subscriber.json("state")))
        outputs.send([alert(8, phase="end", duration=2.0), Summary(8.0, 240, 0.2)])
    wait_until(lambda: availability(subscriber) == ["online", "stopped"])
    first, second = subscriber.json("alert")
    assert (first["device"], first["source"], first["age_exact"]) == ("cab7", "camera", True)
    assert first["evidence"] == {"shut_s": 1.0}
    assert (first["seq"], second["seq"], second["boot"]) == (1, 2, first["boot"])
    assert {(m.topic, m.qos) for m in subscriber.on("alert")} == {("lidwatch/cab7/alert", 1)}
    assert subscriber.json("summary")[0]["frames"] == 240

    with Subscriber(broker.port) as latecomer:
        latecomer.client.publish("end/mark", qos=1)
        wait_until(lambda: latecomer.on("mark"))
    retained = {message.topic for message in latecomer.received if message.retain}
    assert retained == {"lidwatch/cab7/availability", "lidwatch/cab7/state"}
    assert latecomer.json("state")[0]["alerts"] == []


def test_alerts_wait_for_the_next_run_and_arrive_marked_old(start, broker, journal, caplog):
    broker.kill()
    with start(mqtt={"url": broker.url}) as outputs:
        outputs.send([alert(t) for t in range(100)])
    assert f"100 alerts were not delivered, and wait in {journal}" in caplog.text
    broker.start()
    with Subscriber(broker.port) as subscriber:
        for t in (100, 101):
            with start(mqtt={"url": broker.url}) as outputs:
                outputs.send([alert(t)])
        wait_until(lambda: availability(subscriber).count("stopped") == 2)
    got = subscriber.json("alert")
    assert [message["t"] for message in got] == list(range(102))
    assert not any(message["live"] for message in got[:100])
    assert [stored.t for stored in kept(journal)] == list(range(102))


def test_what_a_broker_acknowledged_just_before_dying_goes_again(
    start, broker, subscriber, monkeypatch
):
    monkeypatch.setattr("edge.outputs.mqtt.link.SETTLE_S", 60)
    outputs = start(mqtt={"url": broker.url})
    outputs.send([alert()])
    wait_until(lambda: subscriber.on("alert"))
    broker.kill()
    wait_until(outputs.stuck)
    # Hold the monitor off until somebody is listening again.
    resting, listening = threading.Event(), threading.Event()
    monkeypatch.setattr(
        "edge.outputs.mqtt.publisher.MqttOutput.rest",
        lambda *_, **__: resting.set() or listening.wait(20),
    )
    wait_until(resting.is_set)
    broker.start()
    with Subscriber(broker.port) as second:
        listening.set()
        (again,) = wait_until(lambda: second.json("alert"))
    assert again["seq"] == 1
    assert again["age"] > subscriber.json("alert")[0]["age"]


def test_a_frozen_broker_is_reported_and_left(start, broker, subscriber, monkeypatch):
    monkeypatch.setattr("edge.threads.background.STUCK_AFTER_S", 0.05)
    outputs = start(mqtt={"url": broker.url})
    wait_until(lambda: availability(subscriber))
    broker.freeze()
    monkeypatch.setattr("edge.outputs.mqtt.link.ANSWER_WITHIN_S", 0.3)
    outputs.send([alert(t) for t in range(50)])
    wait_until(lambda: "mqtt" in outputs.stuck())
    broker.thaw()
    wait_until(lambda: len({message["seq"] for message in subscriber.json("alert")}) == 50)
    wait_until(lambda: not outputs.stuck())


def test_closing_gives_up_on_a_frozen_broker(start, broker, journal, monkeypatch):
    monkeypatch.setattr("edge.threads.parts.FLUSH_LIMIT_S", 0.1)
    monkeypatch.setattr("edge.threads.background.LAST_WRITE_S", 20)
    broker.freeze()
    with start(mqtt={"url": broker.url}) as outputs:
        outputs.send([alert(0, "hardware_fault")])
    assert [stored.kind for stored in kept(journal)] == ["hardware_fault"]


def test_a_file_with_more_alerts_than_the_journal_holds_loses_none(start, broker, subscriber):
    with start("file", mqtt={"url": broker.url}, journal={"alerts": 100}) as outputs:
        for t in range(600):
            outputs.send([alert(t)])
    wait_until(lambda: "stopped" in availability(subscriber))
    assert [message["t"] for message in subscriber.json("alert")] == list(range(600))


def test_a_hung_disk_delays_no_alert(start, broker, subscriber, monkeypatch):
    monkeypatch.setattr("edge.threads.background.STUCK_AFTER_S", 0.05)
    monkeypatch.setattr("edge.outputs.mqtt.publisher.JOURNAL_OPENS_WITHIN_S", 0.1)
    card_answers = threading.Event()
    monkeypatch.setattr(Journal, "write", lambda *_: card_answers.wait())
    outputs = start(mqtt={"url": broker.url})
    outputs.send([alert()])
    wait_until(lambda: subscriber.on("alert") and outputs.stuck() == ("journal",))
    card_answers.set()


def test_speed_comes_from_a_topic_but_never_from_a_retained_message(start, broker, subscriber):
    publish = subscriber.client.publish
    publish("truck/speed", "300", retain=True, qos=1).wait_for_publish()
    outputs = start(mqtt={"url": broker.url, "speed_topic": "truck/speed"})
    outputs.send([status()])
    wait_until(lambda: subscriber.on("state"))
    outputs.send([alert()])
    wait_until(lambda: subscriber.on("alert"))
    assert outputs.vehicle().speed_kmh is None
    for nonsense in (b"nan", b"-1", b"", b"\xff", b'{"speed": 0}'):
        publish("truck/speed", "72.5\n")
        wait_until(lambda: outputs.vehicle().speed_kmh == 72.5)
        publish("truck/speed", nonsense)
        wait_until(lambda: outputs.vehicle().speed_kmh is None)


def test_the_last_runs_state_is_replaced_before_this_one_is_shown_online(start, broker, subscriber):
    with start(mqtt={"url": broker.url}) as outputs:
        outputs.send([status(state="sleep"), alert(kind="sleep")])
    start(mqtt={"url": broker.url})
    wait_until(lambda: availability(subscriber) == ["online", "stopped", "online"])
    state = subscriber.json("state")[-1]
    assert (state["state"], state["alerts"]) == ("unknown", [])
    assert subscriber.received[-1].payload == b"online"


def test_a_new_alert_does_not_wait_for_the_back_off(start, broker, monkeypatch):
    monkeypatch.setattr("edge.outputs.mqtt.publisher.random.uniform", lambda *_: 10_000)
    broker.kill()
    outputs = start(mqtt={"url": broker.url})
    wait_until(lambda: "mqtt" in outputs.stuck())
    broker.start()
    with Subscriber(broker.port) as office:
        outputs.send([alert()])
        wait_until(lambda: office.on("alert"))


def test_the_state_shows_a_live_alarm_while_a_backlog_goes_out(
    start, broker, subscriber, monkeypatch
):
    monkeypatch.setattr("edge.outputs.mqtt.link.WINDOW", 2)
    outputs = start(mqtt={"url": broker.url})
    wait_until(lambda: availability(subscriber))
    broker.freeze()
    outputs.send([alert(t, "drowsy", "end") for t in range(100)])
    outputs.send([status(state="sleep"), alert(100, "sleep")])
    broker.thaw()
    wait_until(lambda: len(subscriber.on("alert")) == 101)
    assert any(b'"alerts":["sleep"]' in message.payload for message in subscriber.received[:50])


def test_a_closed_pipe_keeps_no_alert_from_the_broker(start, broker, subscriber):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as stdout, start("file", stdout, mqtt={"url": broker.url}) as run:
        with pytest.raises(BrokenPipeError):
            run.send([alert(9, "sleep", "end"), alert(9, "microsleep", "end")])
        wait_until(lambda: len(subscriber.on("alert")) == 2)


def test_home_assistant_is_told_of_every_alert_kind(start, broker):
    start(mqtt={"url": broker.url, "home_assistant": True}).close()
    with Subscriber(broker.port, "homeassistant/binary_sensor/lidwatch_cab7/+/config") as assistant:
        wait_until(lambda: len(assistant.received) == len(AlertKind))
    entities = [json.loads(message.payload) for message in assistant.received]
    assert len({entity["unique_id"] for entity in entities}) == len(AlertKind)
    assert {entity["state_topic"] for entity in entities} == {"lidwatch/cab7/state"}


def test_a_shift_offline_arrives_whole_from_the_journal_with_the_alerts_first(
    start, broker, journal, monkeypatch
):
    monkeypatch.setattr("edge.outputs.journal.outbox.PAGE", 50)
    broker.kill()
    outputs = start(mqtt={"url": broker.url}, status_s=60)
    outputs.send([status(60 * minute) for minute in range(1, 241)])
    wait_until(lambda: len(kept(journal, "minute")) == 240 if journal.exists() else False)
    outputs.abandon()
    outputs = start(mqtt={"url": broker.url}, status_s=60)
    outputs.send([status(60 * minute) for minute in range(1, 241)] + [alert(14_401)])
    wait_until(lambda: "mqtt" in outputs.stuck())
    # Hold the unit off until somebody is listening.
    resting, listening = threading.Event(), threading.Event()
    monkeypatch.setattr(
        "edge.outputs.mqtt.publisher.MqttOutput.rest",
        lambda *_, **__: resting.set() or listening.wait(20),
    )
    wait_until(resting.is_set)
    broker.start()
    with Subscriber(broker.port, "lidwatch/cab7/+") as office:
        listening.set()
        wait_until(lambda: len(office.on("minute")) >= 480 and office.on("trip"))
    assert len({(m["boot"], m["seq"]) for m in office.json("minute")}) == 480
    assert len(office.on("minute")) == 480
    assert office.on("alert")[0].at < office.on("minute")[0].at
    (cut_off,) = office.json("trip")
    assert (cut_off["driving_s"], "ended" in cut_off) == (14_400, False)


def test_that_the_truck_is_parked_does_not_wait_behind_a_backlog(start, broker, subscriber):
    broker.freeze()
    outputs = start(mqtt={"url": broker.url}, status_s=60)
    outputs.send([*(status(60 * minute) for minute in range(1, 50)), status(3000, "standby")])
    broker.thaw()
    assert wait_until(lambda: subscriber.json("unit"))[0]["state"] == "parked"


def test_a_replay_leaves_the_units_connection_topics_and_journal_alone(
    start, broker, subscriber, journal
):
    live = start(mqtt={"url": broker.url})
    wait_until(lambda: availability(subscriber))
    with start("file", mqtt={"url": broker.url}) as replay:
        replay.send([status(state="sleep"), alert(kind="sleep"), Summary(9, 90, None)])
    live.send([alert(kind="drowsy")])
    wait_until(lambda: len(subscriber.on("alert")) == 2)
    live.close()
    own = [message for message in subscriber.received if message.topic.startswith("lidwatch/cab7/")]
    assert not any(b"sleep" in message.payload or b"offline" in message.payload for message in own)
    assert subscriber.on("alert")[0].topic == "lidwatch/cab7-replay/alert"
    assert {record.source for record in read_journal(journal).records} == {"camera"}


def test_the_driver_is_named_on_a_topic_even_by_a_retained_message(start, broker, subscriber):
    publish = subscriber.client.publish
    publish("truck/driver", "Zoë 7\r\n", retain=True, qos=1).wait_for_publish()
    outputs = start(mqtt={"url": broker.url, "driver_topic": "truck/driver"})
    wait_until(lambda: outputs.vehicle().driver_id)
    outputs.send([status(), alert()])
    assert wait_until(lambda: subscriber.json("alert"))[0]["driver_id"] == "Zoë 7"
    wait_until(lambda: subscriber.json("state")[-1].get("driver_id") == "Zoë 7")
    publish("truck/driver", "", retain=True)
    wait_until(lambda: outputs.vehicle().driver_id is None)


def test_an_hours_driving_and_a_microsleep_are_as_small_as_the_protocol_page_says(
    start, broker, subscriber
):
    cab = Cab(start("file", mqtt={"url": broker.url}), fps=10)
    cab.drive(60)
    cab.dozes()
    cab.stop()
    wait_until(lambda: subscriber.on("summary"))
    size = {
        leaf: [len(m.payload) for m in subscriber.on(leaf)]
        for leaf in ("minute", "alert", "curves")
    }
    states = sum(len(encode(state)) for state in states_sent(lambda _: "attentive"))
    assert states + 60 * max(size["minute"]) < 75_000
    assert sum(size["alert"] + size["curves"]) < 4000


def states_sent(state_at, seconds=3600):
    throttle = StateThrottle(Sender("d" * 32, "camera"), 30)
    health = Health("0.1.0", "0123456789ab", 59.9, 61.2, False)
    for t in range(seconds):
        throttle.note(status(t, state_at(t), health=health))
        if state := throttle.due(t):
            yield state


def test_a_steady_state_is_repeated_twice_a_minute_and_a_change_goes_at_once():
    sent = states_sent(lambda t: "drowsy" if t >= 40 else "attentive", 100)
    assert [state.t for state in sent] == [0, 30, 40, 70]


def test_a_state_that_flaps_all_hour_stays_under_a_megabyte():
    topic_tls_tcp_and_ack = 50 + 22 + 2 * 72
    sent = list(states_sent(lambda t: ("attentive", "driver_unseen")[t % 2]))
    assert 0 < sum(len(encode(state)) + topic_tls_tcp_and_ack for state in sent) < 500_000
