"""`lidwatch run` as a process, with a real broker and a pseudo-terminal."""

import json
import random
import subprocess
import sys
import time

import pytest

from edge.outputs.journal.reader import read_journal
from edge.outputs.journal.records import type_of
from tests.outputs.samples import parsed
from tools.measure.delivery_rig import Mosquitto, Subscriber, killed_at_exit, wait_until

RUN = [sys.executable, "-m", "edge", "run"]
DURABLE = "persistence true\nautosave_on_changes true\nautosave_interval 1\nmax_queued_messages 0"
DOZING_UNIT = """
import os, sys, msgspec
from edge.outputs.hub import Outputs
from edge.settings import Settings
from tests.outputs.driving import Cab
settings = msgspec.convert({"mqtt": {"url": sys.argv[1]}}, Settings)
with Outputs(settings, "camera", open(os.devnull, "wb"), False) as outputs:
    cab = Cab(outputs, fps=10)
    for _ in sys.stdin:
        cab.dozes()
        print(flush=True)
"""


@pytest.fixture
def trace(tmp_path):
    """Ten readings a second: 20 s awake, then eyes shut for 1.5 s in every 6, a hundred times."""
    gaps = [10] * 200 + ([0.5] * 15 + [10] * 45) * 100
    rows = "".join(f"{tick / 10},{gap},{gap}\n" for tick, gap in enumerate(gaps))
    (tmp_path / "dozing.csv").write_text(f"t,left,right\n{rows}")
    return tmp_path / "dozing.csv"


@pytest.fixture
def clip(real_data):
    return real_data / "clips" / "eyes_shut.mp4"


@pytest.mark.parametrize("source", ["trace", "clip"])
def test_alerts_reach_mosquitto_sub_and_an_nmea_parser(request, source, broker, subscriber, host):
    source = request.getfixturevalue(source)
    subscriber.client.publish("lidwatch/ready/alert", "ready", 1, retain=True).wait_for_publish()
    listen = ["mosquitto_sub", "-h", "127.0.0.1", "-p", str(broker.port), "-q", "1", "-W", "300"]
    sub = subprocess.Popen([*listen, "-t", "lidwatch/+/alert"], stdout=subprocess.PIPE)
    with killed_at_exit(sub):
        assert sub.stdout.readline() == b"ready\n"
        with host.reading():
            links = ["--mqtt", broker.url, "--serial", host.path]
            run = subprocess.run([*RUN, "--source", source, *links], capture_output=True)
        assert run.returncode == 0, run.stderr
        printed = [e for e in map(json.loads, run.stdout.splitlines()) if e["type"] == "alert"]
        published = [json.loads(sub.stdout.readline()) for _ in printed]
    assert "microsleep" in {alert["kind"] for alert in printed}
    assert all(a.items() <= b.items() for a, b in zip(printed, published, strict=True))
    assert {alert["source"] for alert in published} == {"file"}
    assert [fields[1:4] for fields in parsed(host.received, "A")] == [
        [f"{alert['t']:.1f}", alert["kind"], alert["phase"]] for alert in printed
    ]


def test_the_frame_loop_alarms_by_the_offices_saved_settings(trace, tmp_path):
    (tmp_path / "unit.toml").write_text("[remote]\naccept_settings = true")
    change = {"type": "change_settings", "name": "later", "values": {"microsleep_s": 1.3}}
    (tmp_path / "journal.settings").write_text(json.dumps(change))
    files = ["--config", tmp_path / "unit.toml", "--journal", tmp_path / "journal"]
    printed = subprocess.check_output([*RUN, "--source", trace, *files]).splitlines()
    first = next(event for event in map(json.loads, printed) if event["type"] == "alert")
    assert (first["t"], first["settings"]) == (pytest.approx(21.3, abs=0.11), "later")


def test_a_missing_camera_is_told_to_the_hosts_before_the_exit(broker, subscriber, host, tmp_path):
    links = ["--mqtt", broker.url, "--serial", host.path]
    run = subprocess.run([*RUN, "--source", "/dev/video99", *links], capture_output=True)
    assert run.returncode != 0
    assert wait_until(lambda: subscriber.json("alert"))[0]["kind"] == "hardware_fault"
    assert parsed(host.read(), "A")[0][2:4] == ["hardware_fault", "start"]


def test_a_killed_monitor_is_shown_offline(broker, subscriber, trace):
    command = [*RUN, "--source", trace, "--frames", "--mqtt", broker.url]
    process = subprocess.Popen(command, stdout=subprocess.PIPE)  # Held by its full pipe.
    with killed_at_exit(process):
        wait_until(lambda: subscriber.on("availability"))
        process.kill()
    wait_until(lambda: subscriber.on("availability")[-1].payload == b"offline")


def test_a_closed_pipe_ends_a_file_quietly(trace):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen([*RUN, "--source", trace, "--frames"], **pipes)
    with killed_at_exit(process):
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_no_journalled_record_is_lost_when_broker_and_unit_are_killed(tmp_path, journal):
    chance, rounds = random.Random(0), 2
    with Mosquitto(tmp_path, DURABLE) as broker, Subscriber(broker.port, session="o") as office:
        command = [sys.executable, "-c", DOZING_UNIT, broker.url]
        subprocess.run(command, input=b"", check=True)  # It makes the broker save the session.
        for _ in range(rounds):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
            with killed_at_exit(subprocess.Popen(command, **pipes)) as process:
                steps = [broker.kill, broker.start]
                steps.insert(chance.randrange(3), process.kill)
                for step in steps:
                    for _ in range(0 if process.poll() else chance.randrange(4, 12)):
                        process.stdin.write(b"\n")
                        process.stdout.readline()
                        time.sleep(chance.uniform(0, 0.02))
                    step()
                    if step == process.kill:
                        process.wait()
        for _ in range(rounds):  # A stop flushes for 5 s, which may not clear the backlog.
            subprocess.run(command, input=b"", check=True)
            if not any(waiting for _, _, waiting in read_journal(journal).rows):
                break
        # The broker keeps order, so all that is coming has come when this has.
        office.client.publish("end/mark", qos=1)
        wait_until(lambda: office.on("mark"), 120)
    kept = [(r.boot, type_of(r), r.seq) for r in read_journal(journal).records]
    sent = (message for leaf in {key[1] for key in kept} for message in office.json(leaf))
    arrived = dict.fromkeys((message["boot"], message["type"], message["seq"]) for message in sent)
    alerts = [key for key in kept if key[1] == "alert"]
    assert alerts and set(kept) <= arrived.keys()
    assert [key for key in arrived if key in alerts] == alerts
