"""The schema, the protocol page and the example hosts, against what is really sent."""

import io
import json
import os
import re
import subprocess

import jsonschema
import msgspec
import pytest

from edge.events import Blink, Curves, Health, Summary, Yawn
from edge.outputs.remote.messages import BOUNDS, Answer, Request
from tests.outputs.samples import DOCS, alert, example, frame, parsed, status
from tools.measure.delivery_rig import wait_until
from tools.schema import SCHEMA_FILE, build_schema

EVENTS = [
    frame(),
    Blink(2.31, 0.18),
    Yawn(2.5, 3.1),
    alert(3.0, "drowsy", muted=True),
    alert(evidence={"shut_s": 1.0}, speed_kmh=92.6, position=(51.5, -0.125)),
    status(health=Health("0.1.0", "abc", stuck_outputs=("serial",))),
    alert(7.6, phase="end", duration=1.6),
    Curves(7.6, [7.6], "c", [0.1], [None], [3], [None]),
    alert(8.0, "drowsy", "end", muted=True, continued=True),
    alert(8.0, "drowsy", continued=True),
    Summary(30.0, 900, 0.31),
]
RECORDS = {
    "minute": "Minute",
    "trip": "TripSummary",
    "unit": "UnitReport",
    "curves": "CurvesRecord",
    "yawn": "YawnRecord",
}


def validate(message, definition=None):
    schema = json.loads(SCHEMA_FILE.read_text())
    if definition:
        schema["anyOf"] = [{"$ref": f"#/$defs/{definition}"}]
    jsonschema.Draft202012Validator(schema).validate(message)


def test_the_schema_is_current():
    current = json.loads(json.dumps(build_schema()))
    assert json.loads(SCHEMA_FILE.read_text()) == current, "run: python -m tools.schema"


def test_what_is_sent_fits_the_schema(start, broker, subscriber, host):
    stdout, serial = io.BytesIO(), {"port": str(host.path), "format": "json"}
    with start("file", stdout, True, mqtt={"url": broker.url}, serial=serial) as outputs:
        outputs.send(EVENTS)
    for line in stdout.getvalue().splitlines():
        validate(json.loads(line))
    wait_until(lambda: subscriber.on("summary"))
    validate(subscriber.json("alert")[0], "SentAlert")
    validate(subscriber.json("state")[0], "State")
    for leaf, name in RECORDS.items():
        validate(subscriber.json(leaf)[0], name)
    validate(json.loads(host.read().splitlines()[0]), "Heartbeat")
    with pytest.raises(jsonschema.ValidationError):
        validate({"type": "alert", "t": 1, "kind": "yawn", "phase": "start"})


def test_the_protocol_pages_samples_are_valid():
    page = (DOCS / "protocol.md").read_text()
    samples = [json.loads(line) for line in re.findall(r'^\{"type".*', page, re.MULTILINE)]
    assert len(samples) > 5
    for sample in samples:
        labelled = RECORDS | {"heartbeat": "Heartbeat", "alert": "SentAlert"}
        validate(sample, labelled[sample["type"]] if "boot" in sample else None)
    lines = "".join(f"{line}\r\n" for line in re.findall(r"^\$PLDW.*", page, re.MULTILINE))
    assert all(parsed(lines.encode(), letter) for letter in "APSHEYVD")


def test_the_office_pages_samples_and_bounds_are_the_real_ones():
    page = (DOCS / "remote.md").read_text()
    samples = re.findall(r'^\{"type".*', page, re.MULTILINE)
    assert len({type(msgspec.json.decode(line, type=Request | Answer)) for line in samples}) == 5
    rows = re.findall(r"^\| `(\w+)`[^|]*\| ([\d.]+) \| ([\d.]+) \|", page, re.MULTILINE)
    assert {name: (float(least), float(most)) for name, least, most in rows} == BOUNDS


def test_the_standard_output_example(start):
    with example("stdout_host.py", stdin=subprocess.PIPE) as process:
        start("file", process.stdin.buffer).send(EVENTS)
        assert process.stdout.readline() == "microsleep at 7.0 s\n"
        assert process.stdout.readline() == "drowsy at 8.0 s\n"


def test_the_serial_example(start, host):
    with start(serial={"port": str(host.path)}) as outputs:
        outputs.send(EVENTS)
    far, near = os.openpty()
    with (
        os.fdopen(far, "wb", buffering=0) as wire,
        os.fdopen(near, "rb"),
        example("serial_host.py", os.ttyname(near)) as process,
    ):
        assert process.stdout.readline() == "listening\n"
        wire.write(b"\xff noise\r\n" + host.read())
        assert re.fullmatch(r"microsleep at 7.0 s, \d+ s ago\n", process.stdout.readline())
        assert process.stdout.readline().startswith("drowsy at 8.0 s")


def test_the_mqtt_example_drops_repeats(start, broker, subscriber):
    with example("mqtt_host.py", "127.0.0.1", broker.port) as process:
        assert process.stdout.readline() == "listening\n"
        outputs = start(mqtt={"url": broker.url})
        outputs.send(EVENTS)
        first, *_ = wait_until(lambda: subscriber.on("alert"))
        subscriber.client.publish(first.topic, first.payload, qos=1).wait_for_publish()
        outputs.send([alert(9, "sleep")])
        assert process.stdout.readline().startswith("cab7 (camera): microsleep, ")
        assert process.stdout.readline().startswith("cab7 (camera): drowsy, ")
        assert process.stdout.readline().startswith("cab7 (camera): sleep, ")


def test_the_mqtt_example_does_not_take_what_the_broker_kept_for_live(start, broker, subscriber):
    with example("mqtt_host.py", "127.0.0.1", broker.port) as process:
        assert process.stdout.readline() == "listening\n"
    outputs = start(mqtt={"url": broker.url})
    outputs.send([alert(t) for t in range(30)])
    wait_until(lambda: len(subscriber.on("alert")) == 30)
    with example("mqtt_host.py", "127.0.0.1", broker.port) as process:
        kept = [process.stdout.readline() for _ in range(31)]
        assert kept == ["cab7 (camera): microsleep, earlier\n"] * 30 + ["listening\n"]
        outputs.send([alert(31, "sleep")])
        assert process.stdout.readline() == "cab7 (camera): sleep, now\n"
