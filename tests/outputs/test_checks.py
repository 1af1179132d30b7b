from concurrent.futures import ThreadPoolExecutor

import msgspec

from edge.settings import Settings
from edge.unit.doctor.io_checks import check_outputs
from tests.outputs.samples import rmc
from tools.measure.delivery_rig import SerialHost, wait_until


def check(pins, **tables):
    return dict(check_outputs(msgspec.convert(tables, Settings), pins))


def test_a_sound_installation_passes_and_no_event_is_sent(
    pins, broker, subscriber, host, journal, tmp_path
):
    with SerialHost(tmp_path / "gnss") as receiver, ThreadPoolExecutor() as pool:
        serial = {"port": str(host.path), "speed_port": str(receiver.path)}
        done = pool.submit(check, pins, serial=serial, mqtt={"url": broker.url})
        wait_until(lambda: receiver.write(rmc(0)) or receiver.read() or done.done())
    assert done.result() == dict.fromkeys(["buzzer", "serial", "speed_port", "mqtt", "journal"])
    assert (host.read(), journal.exists()) == (b"", False)
    assert [
        message.topic.split("/")[-1] for message in wait_until(lambda: subscriber.received)
    ] == ["check"]


def test_each_fault_comes_with_its_remedy(pins, broker, host, journal, tmp_path, monkeypatch):
    monkeypatch.setattr("edge.unit.doctor.io_checks.LISTEN_S", 0.1)
    broker.kill()
    journal.parent.write_text("in the way")
    serial = {"port": str(tmp_path / "absent"), "speed_port": str(host.path)}
    problems = check(pins, serial=serial, mqtt={"url": broker.url})
    assert "plug it in" in problems["serial"]
    assert "serial.speed_baud" in problems["speed_port"]
    assert "Connection refused" in problems["mqtt"]
    assert "journal.file" in problems["journal"]
