import json
import os
from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from edge.errors import InputError
from edge.events import AlertKind, Status, Summary, Yawn
from edge.outputs.journal.labels import Sender
from edge.outputs.messages import Heartbeat
from edge.outputs.serial.sentences import driver, sentences, view_and_vehicle
from edge.settings import SerialSettings, Settings
from edge.vehicle.inputs import VehicleInputs
from tests.outputs.samples import alert, nmea, parsed, rmc, status
from tools.measure.delivery_rig import SerialHost, wait_until

numbers = st.floats() | st.sampled_from([99_999_999.9, 99_999.9, 400.0])


@settings(derandomize=True, database=None, deadline=None)
@given(st.sampled_from(AlertKind), numbers, numbers, st.floats(-90, 90), st.floats(-180, 180))
def test_no_sentence_is_too_long_whatever_the_numbers(kind, t, figure, latitude, longitude):
    sender = Sender("d" * 32, "camera")
    raised = alert(t, kind, duration=figure, level=2, speed_kmh=figure)
    raised = replace(raised, utc="2027-01-02T08:15:30Z", position=(latitude, longitude))
    text = sentences(replace(sender.aged(sender.stored(raised)), seq=99_999, age=1e7))
    text += sentences(Status(t, kind, figure, figure, figure, figure, "infrared"))
    text += sentences(Heartbeat(1, sender.device, sender.boot, "camera", True))
    text += sentences(Summary(t, 10**11, None))
    text += sentences(Yawn(t, figure)) + driver("é" * 64) + driver("w" * 64)
    text += view_and_vehicle(status(speed_kmh=figure, watching="nothing", picture="p" * 99))
    assert [len(parsed(text, letter)) for letter in "APSHEYVD"] == [1] * 7 + [2]
    assert parsed(text, "A")[0][2] == kind


@settings(derandomize=True, database=None, deadline=None)
@given(st.text(min_size=1, max_size=63) | st.just("Александрович"))
def test_any_driver_id_arrives_whole_and_never_reads_as_signed_out_or_as_another(name):
    ((short,),), parts = parsed(driver(name), "D"), parsed(driver(name), "L")
    whole = "".join(text for _, _, text in parts) or short
    assert unquote(whole.replace("%", "%25").replace("^", "%")) == name
    assert [(int(n), int(of)) for of, n, _ in parts] == [
        (n + 1, len(parts)) for n in range(len(parts))
    ]
    assert short not in ("", parsed(driver(f"{name}x"), "D")[0][0])


def test_with_alerts_only_each_alert_is_followed_by_its_driver(start, host):
    with start(serial={"port": str(host.path)}, privacy={"share": "alerts"}) as outputs:
        outputs.send([alert(1), alert(2, driver_id="1042"), alert(3)])
    assert [line[5:6] for line in host.read().splitlines()] == [b"H", b"A", b"A", b"D", b"A", b"D"]
    assert parsed(host.read(), "D") == [["1042"], [""]]


def test_the_widest_alert_fits_with_no_field_left_empty():
    sender = Sender("cab7", "camera")
    raised = alert(99_999_999.9, "hardware_fault", duration=99_999.9, level=2)
    raised = replace(raised, speed_kmh=399.9, utc="2027-01-02T08:15:30Z")
    (fields,) = parsed(
        sentences(replace(sender.aged(sender.stored(raised)), seq=9999, age=1e7)), "A"
    )
    assert all(fields)


@pytest.mark.parametrize("share", [False, True])
def test_an_alert_carries_the_speed_and_time_and_the_place_only_if_asked(start, host, share):
    device = {"id": "cab7", "share_position": share}
    with start("file", serial={"port": str(host.path)}, device=device) as outputs:
        host.write(rmc(50))
        wait_until(lambda: outputs.vehicle().speed_kmh)
        outputs.send([alert(), status(8.0), Summary(9.0, 270, 0.2)])
    text = host.read()
    assert parsed(text, "H")[0][:2] == ["1", "cab7-replay"]
    assert [",".join(fields[:-1]) for fields in parsed(text, "A")] == [
        "1,7.0,microsleep,start,,0,0,,92.6,081530"
    ]
    assert parsed(text, "P") == [["1", "5130.1234", "N", "00007.5000", "W", "020127"]] * share
    assert parsed(text, "S") == [["8.0", "attentive", "0.021", "", "0.990", "14", "visible", "0"]]
    assert parsed(text, "E") == [["9.0", "270"]]


def test_yawns_the_view_and_the_driver_that_the_host_named_go_out(start, host):
    with start("file", serial={"port": str(host.path)}) as outputs:
        host.write(rmc(50) + nmea("PLDWD,Smith^2C J."))
        wait_until(lambda: outputs.vehicle().driver_id == "Smith, J.")
        outputs.send([Yawn(4.0, 3.1), status(8.0, watching="head", picture="sunglasses")])
    assert parsed(host.read(), "Y") == [["4.0", "3.1"]]
    assert parsed(host.received, "V") == [["92.6", "serial", "head", "sunglasses"]]
    assert parsed(host.received, "D") == [["Smith^2C J."]]


def test_json_lines_on_request(start, host):
    with start(serial={"port": str(host.path), "format": "json"}) as outputs:
        outputs.send([alert(evidence={"shut_s": 1.0})])
    heartbeat, raised = map(json.loads, host.read().splitlines())
    assert (heartbeat["type"], heartbeat["source"]) == ("heartbeat", "camera")
    assert (raised["seq"], raised["boot"]) == (1, heartbeat["boot"])
    assert raised["evidence"] == {"shut_s": 1.0}


def test_the_heartbeat_goes_on_and_tells_when_the_status_stops(start, host, monkeypatch):
    monkeypatch.setattr("edge.outputs.serial.host.HEARTBEAT_EVERY_S", 0.1)
    outputs = start(serial={"port": str(host.path)})

    def judging():
        return "".join(fields[-1] for fields in parsed(host.read(), "H"))

    wait_until(lambda: outputs.send([status()]) or "A" in judging())
    wait_until(lambda: "AV" in judging())


def test_speed_from_a_second_port(host):
    settings = Settings(serial=SerialSettings(speed_port=str(host.path)))
    with VehicleInputs(settings, live=False) as inputs:
        host.write(rmc(50))
        assert wait_until(lambda: inputs.vehicle.state().speed_kmh) == 92.6
    assert host.read() == b""


def test_a_host_that_stops_reading_is_reported_and_then_gets_alerts_first(start, host, monkeypatch):
    monkeypatch.setattr("edge.threads.background.STUCK_AFTER_S", 0.05)
    host.clog()
    outputs = start(serial={"port": str(host.path)})
    for t in range(500):
        outputs.send([status(t), *([alert(t)] if t % 100 == 0 else [])])
    wait_until(lambda: outputs.stuck() == ("serial",))
    host.write(rmc(50))
    wait_until(lambda: outputs.vehicle().speed_kmh)
    wait_until(lambda: parsed(host.read(), "S"))
    assert [line[5:6] for line in host.received.split()] == [b"H", *[b"A"] * 5, b"S"]
    assert parsed(host.received, "S")[0][0] == "499.0"
    assert outputs.stuck() == ()


def test_an_alert_overtakes_status_while_a_real_uart_is_still_sending(start, host, monkeypatch):
    # A pseudo-terminal has no transmit queue to report.
    asked = []
    monkeypatch.setattr("serial.Serial.out_waiting", property(lambda _: asked.append(1) or 9))
    outputs = start(serial={"port": str(host.path)})
    outputs.send([status()])
    wait_until(lambda: asked)
    outputs.send([alert()])
    monkeypatch.setattr("serial.Serial.out_waiting", 0)
    wait_until(lambda: parsed(host.read(), "S"))
    assert [line[5:6] for line in host.received.split()] == [b"H", b"A", b"S"]


def test_closing_gives_up_on_a_deaf_host_and_says_so(start, host, monkeypatch, caplog):
    monkeypatch.setattr("edge.threads.parts.FLUSH_LIMIT_S", 0.1)
    host.clog()
    with start(serial={"port": str(host.path)}) as outputs:
        outputs.send([alert()])
    assert "did not take 1 alerts" in caplog.text


def test_alerts_wait_out_a_missing_adapter_and_a_replug(start, tmp_path, monkeypatch):
    monkeypatch.setattr("edge.vehicle.nmea_port.NmeaPort.retry_s", 0.02)
    outputs = start(serial={"port": str(tmp_path / "late")})
    wait_until(lambda: outputs.stuck() == ("serial",))
    outputs.send([alert(1), status()])
    with SerialHost(tmp_path / "late") as host:
        # Unplugged before it knows that the alert has left, the monitor rightly sends it again.
        wait_until(lambda: parsed(host.read(), "S"))
        assert parsed(host.received, "A")
        host.unplug()
        wait_until(outputs.stuck)
        outputs.send([alert(2)])
        host.plug()
        wait_until(lambda: len(parsed(host.read(), "A")) == 2)
        assert [fields[1] for fields in parsed(host.received, "A")] == ["1.0", "2.0"]


def test_an_alert_still_in_the_uart_at_an_unplugging_goes_again(start, host, monkeypatch):
    monkeypatch.setattr("edge.vehicle.nmea_port.NmeaPort.retry_s", 0.02)
    write, queued = os.write, []

    def write_to_a_slow_uart(file, line):
        if line.startswith(b"$PLDWA") and not queued:
            queued.append(line)
            return len(line)
        return write(file, line)

    monkeypatch.setattr("os.write", write_to_a_slow_uart)
    monkeypatch.setattr(
        "serial.Serial.out_waiting", property(lambda _: len(queued[0]) if queued else 0)
    )
    outputs = start(serial={"port": str(host.path)})
    outputs.send([alert()])
    wait_until(lambda: queued)
    host.unplug()
    wait_until(outputs.stuck)
    queued[0] = b""
    host.plug()
    wait_until(lambda: parsed(host.read(), "A"))


def test_one_port_given_for_both_jobs_is_refused_in_one_line():
    with pytest.raises(InputError, match="speed_port"):
        SerialSettings(port="tty", speed_port="tty")


def test_a_file_faster_than_the_line_loses_no_alert(start, host):
    with host.reading(), start("file", serial={"port": str(host.path)}) as outputs:
        for t in range(3000):
            outputs.send([alert(t), status(t)])
    assert [int(fields[0]) for fields in parsed(host.read(), "A")] == list(range(1, 3001))


@pytest.mark.parametrize(
    ("name", "cause"), [("absent", "no such port"), ("text", "not a serial port"), ("", "a folder")]
)
def test_a_file_run_is_refused_a_port_that_is_not_one(start, tmp_path, name, cause):
    (tmp_path / "text").write_text("kept")
    with pytest.raises(InputError, match=cause):
        start("file", serial={"port": str(tmp_path / name)})
    assert (tmp_path / "text").read_text() == "kept"
