"""The whole depot: Mosquitto with TLS and the shipped rules, three units, the office, Chromium."""

import csv
import time
from itertools import islice

from paho.mqtt.client import MQTTv5
from playwright.sync_api import expect

from edge.office.demo.truck import FPS
from edge.office.evaluate.labels import read_spans
from edge.outputs.mqtt.broker import read_broker
from edge.settings.outputs import MqttSettings
from tests.office.service.rig import PATIENCE_S, Depot, lidwatch, live, needs_mosquitto, soon
from tests.pages.conftest import SCREENS

MARKUP = "<img src=x onerror=boom()>"
WAIT = {"timeout": 1000 * PATIENCE_S}


def publish(depot, login, payload, *topics):
    """Returns the broker's answers. It must keep the connection, also after a refusal."""
    broker, answers = read_broker(MqttSettings(**depot.login(login))), []
    client = broker.client("tester", MQTTv5)
    client.on_publish = lambda _client, _data, _mid, reason, _: answers.append(str(reason))
    client.connect(broker.host, broker.port)
    for topic in topics:
        client.publish(topic, payload, qos=1)
    soon(lambda: client.loop(0.1) or len(answers) == len(topics))
    client.disconnect()
    return answers


def ranking(page, depot):
    page.goto(depot.url)
    return page.locator("#vehicles tbody a").all_inner_texts()


@needs_mosquitto
def test_from_a_sleep_to_a_verdict_and_a_changed_setting(page, tmp_path, monkeypatch, caplog):
    page.set_default_timeout(WAIT["timeout"])
    with Depot(tmp_path, monkeypatch) as depot:
        far, no_clips = depot.far, {"enabled": False}
        ash, beech = depot.truck("ash"), depot.truck("beech", clips=no_clips)
        cedar = depot.truck("cedar", clips=no_clips)
        beech.vehicle.identify("test", MARKUP.encode())
        live(cedar, cedar.drives(61), cedar.parks(2))
        live(beech, beech.drives(61), beech.sleeps(1.5), beech.drives(61))
        live(ash, ash.drives(6))
        soon(lambda: far.alarms and far.notifications)
        soon(lambda: depot.store.value("SELECT count(*) FROM units WHERE state NOT NULL") == 3)
        cedar.outputs.close()

        # A sleep through three stages is told once, at once, and shows on the open page.
        page.goto(depot.url)
        sleep = ash.sleeps(7)
        live(ash, islice(sleep, FPS))
        raised = time.monotonic()
        next(sleep)
        delay_s = soon(lambda: far.notifications[1:])[0]["at"] - raised
        print(f"notified {delay_s:.3f} s after the alarm")
        assert 0 < delay_s < 2
        live(ash, sleep, ash.drives(3))
        first = page.locator("#attention li").first
        expect(first).to_contain_text("Unresponsive", **WAIT)
        expect(page.locator("#attention")).to_contain_text(MARKUP)
        soon(lambda: depot.vehicles().get("ash", {}).get("of_which_unresponsive") == "1")
        assert ranking(page, depot)[:2] == ["ash", "beech"]

        # Its clip is fetched, and plays.
        first.click()
        page.wait_for_url("**/alert?*")
        page.keyboard.press("c")
        page.wait_for_selector("video")
        soon(lambda: page.evaluate("document.querySelector('video').played.length"))
        assert page.evaluate("document.querySelector('video').duration") > 12

        # A verdict by keyboard leads to the next alarm, and one by mouse does the same work.
        page.keyboard.press("r")
        expect(page.locator("#facts")).to_contain_text("beech", **WAIT)
        expect(page.locator("#clip")).to_contain_text("The unit kept no clip")
        assert lidwatch("office", "export", "--config", depot.config, tmp_path / "x").exit_code == 0
        (span,) = csv.DictReader((tmp_path / "x" / "spans.csv").read_text().splitlines())
        assert (span["kind"], float(span["end"]) - float(span["start"])) == ("shut", 7)
        assert read_spans(tmp_path / "x" / "spans.csv")
        assert (tmp_path / "x" / span["file"]).read_bytes() in [
            clip.read_bytes() for clip in (tmp_path / "ash").rglob("*.webm")
        ]
        page.click("text=Go back")
        page.click("text=It is false")
        page.wait_for_url("**marked=*")
        assert ranking(page, depot)[0] == "beech"
        page.click("#vehicles a:has-text('ash')")
        page.click(".trips a")
        expect(page.locator("#alerts")).to_contain_text("Dismissed")
        expect(page.locator("#alerts video")).to_have_count(1)

        # A setting reaches the unit that is switched off, and one that makes no sense is refused.
        page.click("#menu >> text=Settings")
        page.fill("[name=microsleep_s]", "2")
        page.click("text=Send to all units")
        expect(page.locator("#answers")).to_contain_text("In force: 2. Waiting: 1.", **WAIT)
        cedar = depot.truck("cedar", clips=no_clips)
        soon(lambda: live(cedar, cedar.drives(0.1)) or cedar.settings.fatigue.microsleep_s == 2)
        page.click("#answers >> text=cedar")
        page.fill("[name=sleep_s]", "2")
        page.keyboard.press("Enter")
        expect(page.locator("#answers li")).to_contain_text("Refused", **WAIT)
        expect(page.locator("#answers li")).to_contain_text("microsleep_s = 2, sleep_s = 3")

        # The rules keep units apart, and what is malformed costs one line at either end.
        others = "lidwatch-to/ash/settings", "lidwatch-to/beech/settings", "lidwatch/ash/alert"
        assert publish(depot, "beech", b"{}", *others) == ["Not authorized"] * 3
        for payload in (b"{", b" " * 150_000):
            publish(depot, "beech", payload, "lidwatch/beech/alert")
            publish(depot, "office", payload, "lidwatch-to/beech/settings")
        soon(lambda: depot.log.read_text().count("dropped a message") == 2)
        soon(lambda: caplog.text.count("dropped") == 2)

        for size in SCREENS.values():
            page.set_viewport_size(size)
            for name in ("", "alerts?show=all", "alert?id=1", "units", "settings", "notifications"):
                assert page.goto(depot.url + name).ok
                assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

        # After a clean restart nothing is repeated.
        depot.office.terminate()
        assert depot.office.wait() == 0
        depot.start_office()
        page.goto(f"{depot.url}notifications")
        page.click("text=Send a test")
        soon(lambda: far.notifications[2:])
        titles = [notification["title"] for notification in far.notifications]
        assert titles == ["beech: Microsleep", "ash: Microsleep", "A test"]
        assert [(a["id"], a["alarm"], a["speed"]) for a in far.alarms] == [
            (name, "fatigueDriving", 44.3) for name in ("beech", "ash")
        ]
        assert far.alarms[0]["driverUniqueId"] == MARKUP
        assert len(depot.log.read_text().splitlines()) == 4  # Two starts, and the two drops.
