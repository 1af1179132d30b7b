"""The office's requests, through a real broker."""

import itertools
import json
import random
import shutil

import cv2
import msgspec
import pytest

from edge.events import Health
from edge.outputs.journal.reader import clips_beside
from edge.outputs.mqtt.link import Link
from edge.outputs.remote import messages
from edge.outputs.remote.messages import BOUNDS, ClipRequest, SettingsChange, request_topic
from edge.outputs.remote.settings import changed
from edge.settings import Settings
from tests.outputs.driving import Cab
from tests.outputs.rig import Mosquitto
from tests.outputs.samples import alert, kept, rmc, status
from tools.measure.delivery_rig import Subscriber, wait_until

pytestmark = pytest.mark.usefixtures("quick_retries")

BOTH = {"send_clips": True, "accept_settings": True}
SLOWER = SettingsChange("slower", {"microsleep_s": 1.8, "volume": 0.5})


def ask(office, request, device="cab7"):
    topic, payload = request_topic(device, request), msgspec.json.encode(request)
    office.client.publish(topic, payload, qos=1, retain=True).wait_for_publish()


def answers(office, leaf):
    own = (m for m in office.received if m.topic == f"lidwatch/cab7/{leaf}")
    return [messages.decode_answer(message.payload) for message in own]


def whole_clip(office):
    pieces = {piece.index: piece for piece in answers(office, "clip")}
    if pieces and len(pieces) == pieces[min(pieces)].count:
        return b"".join(pieces[index].data for index in sorted(pieces))
    return None


def microsleeps(cab, seconds):
    alerts = cab.drive(5) + cab.drive(seconds, "shut") + cab.drive(3)
    return [a for a in alerts if (a.kind, a.phase) == ("microsleep", "start")]


def test_a_change_reaches_a_unit_that_was_offline_and_outlasts_a_restart(start, broker, subscriber):
    ask(subscriber, SLOWER)
    cab = Cab(start(mqtt={"url": broker.url}, remote=BOTH))
    (answer,) = wait_until(lambda: answers(subscriber, "settings"))
    assert (answer.name, answer.in_force, answer.refused) == ("slower", "slower", None)
    assert (answer.values["microsleep_s"], answer.values["sleep_s"]) == (1.8, 3)
    assert not microsleeps(cab, 1.5)
    assert microsleeps(cab, 2.2)[0].settings == "slower"
    cab.stop()

    with start(remote=BOTH) as no_network:
        assert no_network.new_settings().speaker.volume == 0.5
    with start() as turned_off:
        assert microsleeps(Cab(turned_off), 1.5)[0].settings == "local"


def test_the_health_names_the_settings_as_soon_as_they_change(start, broker, subscriber):
    outputs = start(mqtt={"url": broker.url}, remote={"accept_settings": True})
    outputs.send([status(1, health=Health("1", "m"))])
    for t, change in enumerate([SLOWER, SettingsChange("local", {})], 2):
        ask(subscriber, change)
        wait_until(outputs.new_settings)
        outputs.send([status(t, health=Health("1", "m"))])
    wait_until(lambda: len(subscriber.on("unit")) == 3)
    healths = [unit["health"] for unit in subscriber.json("unit")]
    assert [health["settings"] for health in healths] == ["local", "slower", "local"]
    assert healths[0]["remote"] == ["accept_settings"]


def test_a_muting_speed_from_the_office_needs_three_slow_readings_too(
    start, broker, subscriber, host
):
    """25 km/h mutes nothing under the unit's own file, so one garbled sentence could say it."""
    outputs = start(mqtt={"url": broker.url}, serial={"port": str(host.path)}, remote=BOTH)
    ask(subscriber, SettingsChange("town", {"mute_below_kmh": 30}))
    wait_until(lambda: answers(subscriber, "settings") and host.read())
    cab, muted = Cab(outputs), []
    for knots in (50, 13.5, 13.5, 13.5):
        before = outputs.vehicle()
        host.write(rmc(knots))
        wait_until(lambda before=before: outputs.vehicle() is not before)
        muted.append(cab.dozes())
    assert muted == [False, False, False, True]


def test_a_unit_that_cannot_write_still_takes_a_change(start, broker, subscriber, tmp_path, caplog):
    (tmp_path / "state").write_text("a file, where the folder should be")
    ask(subscriber, SLOWER)
    outputs = start(mqtt={"url": broker.url}, remote=BOTH)
    assert wait_until(outputs.new_settings).fatigue.microsleep_s == 1.8
    wait_until(lambda: "return when the unit connects" in caplog.text)


def test_a_damaged_copy_of_a_change_leaves_the_units_own_settings(start, journal, caplog):
    journal.parent.mkdir()
    journal.with_name(f"{journal.name}.settings").write_bytes(b'{"type":"change_\xff')
    assert start(remote=BOTH).new_settings() is None
    assert "the office's last change is not used" in caplog.text


def test_a_bad_change_is_refused_with_the_reason_and_the_last_one_stays(start, broker, subscriber):
    start(mqtt={"url": broker.url}, remote=BOTH, privacy={"withhold_muted": True})
    ask(subscriber, SLOWER)
    wait_until(lambda: answers(subscriber, "settings"))
    reasons = {
        "microsleep_s must be from 0.8 to 2, not 600": {"microsleep_s": 600},
        "volume must be from 0.3 to 1, not 0": {"volume": 0},
        "mute_below_kmh must be from 0 to 30, not 130": {"mute_below_kmh": 130},
        "cannot lower mute_below_kmh": {"mute_below_kmh": 0},
        "sleep_s must be less than unresponsive_s": {"sleep_s": 5, "unresponsive_s": 4},
        "cannot change 'withhold_muted'": {"withhold_muted": 0, "volume": 1},
    }
    for number, (reason, values) in enumerate(reasons.items()):
        ask(subscriber, SettingsChange(name := f"bad-{number}", values))
        wait_until(lambda name=name: answers(subscriber, "settings")[-1].name == name)
        answer = answers(subscriber, "settings")[-1]
        assert reason in answer.refused
        assert (answer.in_force, answer.values["volume"]) == ("slower", 0.5)


def test_no_change_within_the_bounds_keeps_a_sleep_from_alarming_or_touches_anything_else(start):
    own, chance = msgspec.convert({"remote": BOTH}, Settings), random.Random(0)
    corners = list(itertools.product(*BOUNDS.values()))
    greatest = {name: high for name, (_, high) in BOUNDS.items()}
    for values in [
        greatest,
        *(dict(zip(BOUNDS, c, strict=True)) for c in chance.sample(corners, 9)),
    ]:
        try:
            settings = changed(own, SettingsChange("corner", values))
        except ValueError:
            assert values is not greatest
            continue
        rest = {"fatigue": own.fatigue, "speaker": own.speaker}
        assert msgspec.structs.replace(settings, **rest) == own
        cab = Cab(start("file", fatigue=msgspec.to_builtins(settings.fatigue)), fps=10)
        assert not microsleeps(cab, 2.4)[0].muted


def test_by_default_a_unit_neither_changes_nor_sends_anything(start, broker, subscriber):
    ask(subscriber, SLOWER)
    cab = Cab(start(mqtt={"url": broker.url}, clips={"enabled": True}))
    (raised,) = microsleeps(cab, 1.5)
    first = wait_until(lambda: subscriber.json("alert"))[0]
    ask(subscriber, ClipRequest("1", first["boot"], raised.t))
    cab.outputs.send([alert(20, "sleep")])
    wait_until(lambda: len(subscriber.on("alert")) == 3)
    assert cab.outputs.new_settings() is None
    cab.stop()
    wait_until(lambda: subscriber.on("availability")[-1].payload == b"stopped")
    assert not answers(subscriber, "settings") + answers(subscriber, "clip")


@pytest.mark.parametrize("allowed", BOTH)
def test_one_permission_does_not_give_the_other(start, broker, subscriber, allowed):
    ask(subscriber, SLOWER)
    ask(subscriber, ClipRequest("1", "abc", 7))
    start(mqtt={"url": broker.url}, remote={allowed: True}, clips={"enabled": True})
    (change,) = wait_until(lambda: answers(subscriber, "settings"))
    (no_clip,) = wait_until(lambda: answers(subscriber, "clip"))
    if allowed == "send_clips":
        assert "accept_settings is off" in change.refused
        assert "keeps clips for 7 days" in no_clip.reason
    else:
        assert "send_clips is off" in no_clip.reason


def test_a_clip_asked_for_while_the_truck_is_off_comes_at_its_next_start(
    start, broker, subscriber, journal, monkeypatch
):
    monkeypatch.setattr(messages, "PIECE_BYTES", 200)
    cab = Cab(start(clips={"enabled": True}))
    cab.dozes()
    cab.outputs.send([alert(9, "drowsy")])
    cab.stop()
    raised, ended, drowsy = kept(journal)[:3]
    assert (raised.clip, ended.clip, drowsy.clip) == (True, False, False)
    ask(subscriber, ClipRequest("1", raised.boot, raised.t))
    start(mqtt={"url": broker.url}, clips={"enabled": True}, remote=BOTH)
    ((first, last, path),) = clips_beside(journal)
    assert wait_until(lambda: whole_clip(subscriber)) == path.read_bytes()
    piece = answers(subscriber, "clip")[0]
    assert (piece.start, piece.end, piece.count > 3) == (first, last, True)


def test_a_clip_asked_for_during_its_alarm_comes_once_it_is_whole(
    start, broker, subscriber, tmp_path
):
    cab = Cab(start(mqtt={"url": broker.url}, clips={"enabled": True}, remote=BOTH))
    cab.drive(6)
    cab.drive(1.5, "shut")
    first = wait_until(lambda: subscriber.json("alert"))[0]
    ask(subscriber, ClipRequest("1", first["boot"], first["t"]))
    ask(subscriber, SLOWER)
    wait_until(lambda: answers(subscriber, "settings"))  # So the request has been heard.
    cab.drive(4)
    (tmp_path / "clip.webm").write_bytes(wait_until(lambda: whole_clip(subscriber)))
    assert cv2.VideoCapture(str(tmp_path / "clip.webm")).get(cv2.CAP_PROP_FRAME_COUNT) > 70


def test_a_clip_that_a_power_cut_ended_is_sent_as_far_as_it_goes(
    start, broker, subscriber, journal, tmp_path
):
    cab = Cab(start("file", journal={"file": str(tmp_path / "cut")}, clips={"enabled": True}))
    raised, *_ = cab.drive(6) + cab.drive(6, "shut")
    ((_, _, unfinished),) = clips_beside(tmp_path / "cut")
    shutil.copytree(unfinished.parent, journal.parent / "clips")
    ask(subscriber, ClipRequest("1", unfinished.name.split("_")[0], raised.t))
    start(mqtt={"url": broker.url}, remote=BOTH)
    (tmp_path / "clip.webm").write_bytes(wait_until(lambda: whole_clip(subscriber)))
    video = cv2.VideoCapture(str(tmp_path / "clip.webm"))
    assert sum(iter(video.grab, False)) > 60  # The alert is at the 50th picture.


def test_a_clip_goes_on_after_a_lost_connection_and_lets_alerts_pass(
    start, broker, subscriber, journal, monkeypatch
):
    monkeypatch.setattr(messages, "PIECE_BYTES", 1000)
    video = random.Random(0).randbytes(300_000)
    (journal.parent / "clips").mkdir(parents=True)
    (journal.parent / "clips" / "abc_2000_9000.webm").write_bytes(video)
    take_settled, calls = Link.take_settled, itertools.count()

    def rough_road(link):
        if (call := next(calls)) == 30:
            outputs.send([alert()])
        elif call == 100:
            link.abort()
            raise OSError("no signal")
        return take_settled(link)

    monkeypatch.setattr(Link, "take_settled", rough_road)
    outputs = start(mqtt={"url": broker.url}, remote=BOTH)
    ask(subscriber, ClipRequest("1", "abc", 7))
    wait_until(lambda: len(subscriber.on("clip")) >= 300)
    assert wait_until(lambda: whole_clip(subscriber)) == video
    assert subscriber.on("alert")[0].at < subscriber.on("clip")[40].at
    assert len(subscriber.on("clip")) < 400


def test_a_malformed_or_oversized_message_is_dropped_with_one_line(
    start, broker, subscriber, caplog
):
    outputs = start(mqtt={"url": broker.url}, remote=BOTH)
    wait_until(lambda: subscriber.on("availability"))
    change = {"type": "change_settings", "name": "x", "values": {}}
    clip = {"type": "send_clip", "id": "1", "boot": "abc", "t": 7}
    bad = [
        ("settings", b"\xff\xfe"),
        ("settings", b'{"type":"change_settings","more":' + b"[" * 1900),
        ("settings", json.dumps(change | {"padding": "x" * 500_000})),
        ("settings", json.dumps(change | {"name": "two\nlines"})),
        ("settings", json.dumps(change | {"values": {"volume": "/etc/sound.wav"}})),
        ("settings", json.dumps(change | {"values": {"volume": float("nan")}})),
        ("settings", json.dumps(change | {"type": "two\nlines"})),
        ("settings", json.dumps(clip)),
        ("clip/1", json.dumps(clip | {"boot": "../journal"})),
    ]
    for leaf, payload in bad * 2:
        subscriber.client.publish(f"lidwatch-to/cab7/{leaf}", payload, qos=1)
    ask(subscriber, SLOWER)
    assert [a.name for a in wait_until(lambda: answers(subscriber, "settings"))] == ["slower"]
    assert len(caplog.text.splitlines()) == caplog.text.count("was dropped") == len(bad)
    assert not (outputs.stuck() or answers(subscriber, "clip"))


def test_the_documented_rules_keep_a_unit_from_commanding_itself_or_another(start, tmp_path):
    (tmp_path / "rules").write_text("pattern write lidwatch/%u/#\npattern read lidwatch-to/%u/#\n")
    guard = f"allow_anonymous true\nacl_file {tmp_path}/rules"
    with Mosquitto(tmp_path, guard=guard) as broker, Subscriber(broker.port) as office:
        outputs = start(mqtt={"url": f"mqtt://cab7@127.0.0.1:{broker.guarded_port}"}, remote=BOTH)
        wait_until(lambda: office.on("availability"))
        for login in ("cab7", "cab8"):
            with Subscriber(broker.guarded_port, login=login) as unit:
                ask(unit, SettingsChange(login, {"volume": 0.3}))
        ask(office, SLOWER)
        assert [a.name for a in wait_until(lambda: answers(office, "settings"))] == ["slower"]
        assert [m.payload for m in office.received if "-to/" in m.topic] == [
            msgspec.json.encode(SLOWER)
        ]
        outputs.close()
