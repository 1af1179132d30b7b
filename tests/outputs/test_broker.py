import logging
import os
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress

import pytest
import trustme

from edge.errors import InputError
from edge.events import Summary
from edge.outputs.mqtt.broker import read_broker
from edge.settings import BuzzerSettings, DeviceSettings, MqttSettings, Settings
from edge.unit.doctor.io_checks import check_outputs
from tests.outputs.rig import Mosquitto
from tests.outputs.samples import alert, example, status
from tools.measure.delivery_rig import Subscriber, wait_until

PASSWORD = "pä55 word"


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    for name in ("fleet", "stranger"):
        authority = trustme.CA()
        authority.cert_pem.write_to_path(folder / f"{name}-ca.pem")
        for role, subject in (("broker", "127.0.0.1"), ("cab", "cab7.test")):
            issued = authority.issue_cert(subject).private_key_and_cert_chain_pem
            issued.write_to_path(folder / f"{name}-{role}.pem")
    subprocess.run(["mosquitto_passwd", "-c", "-b", folder / "users", "cab7", PASSWORD], check=True)
    (folder / "right").write_text(f"{PASSWORD}\r\n", encoding="utf-8-sig")
    (folder / "wrong").write_text(f"{PASSWORD}!", encoding="utf-8")
    return folder


def guarded(folder, keys, certificate="fleet-broker.pem"):
    guard = (
        f"cafile {keys}/fleet-ca.pem\ncertfile {keys / certificate}\nkeyfile {keys / certificate}\n"
        f"require_certificate true\npassword_file {keys}/users"
    )
    return Mosquitto(folder, guard=guard)


def login(broker, keys, scheme="mqtts", **changes):
    files = {"ca_file": "fleet-ca.pem", "cert_file": "fleet-cab.pem", "password_file": "right"}
    table = {key: str(keys / name) for key, name in (files | changes).items() if name}
    return table | {"url": f"{scheme}://cab7@127.0.0.1:{broker.guarded_port}"}


def checked(table):
    settings = Settings(
        device=DeviceSettings(id="cab7"),
        buzzer=BuzzerSettings(enabled=False),
        mqtt=MqttSettings(**table),
    )
    return dict(check_outputs(settings))["mqtt"]


@pytest.mark.parametrize("password_file", ["right", None])
def test_tls_with_a_client_certificate_and_a_password(
    start, tmp_path, keys, monkeypatch, password_file
):
    monkeypatch.setenv("LIDWATCH_MQTT_PASSWORD", "overruled" if password_file else PASSWORD)
    with guarded(tmp_path, keys) as broker, Subscriber(broker.port) as subscriber:
        table = login(broker, keys, password_file=password_file)
        assert checked(table) is None
        with start("file", mqtt=table) as outputs:
            outputs.send([alert(t) for t in range(100)])
        wait_until(lambda: len(subscriber.on("alert")) == 100)


@pytest.mark.parametrize(
    ("certificate", "changes", "advice"),
    [
        ("fleet-broker.pem", {"password_file": "wrong"}, "check the user name and the password"),
        ("fleet-broker.pem", {"ca_file": None}, "untrusted certificate"),
        ("fleet-broker.pem", {"ca_file": "stranger-ca.pem"}, "untrusted certificate"),
        ("fleet-cab.pem", {}, "mismatch"),
        ("fleet-broker.pem", {"cert_file": "stranger-cab.pem"}, "mqtt.cert_file"),
        ("fleet-broker.pem", {"cert_file": None}, "mqtt.cert_file"),
        ("fleet-broker.pem", {"scheme": "mqtt", "ca_file": None, "cert_file": None}, "mqtts://"),
    ],
)
def test_a_failed_login_is_explained_and_nothing_is_sent_or_lost(
    start, tmp_path, keys, caplog, certificate, changes, advice
):
    caplog.set_level(logging.DEBUG)
    with guarded(tmp_path, keys, certificate) as broker, Subscriber(broker.port) as subscriber:
        table = login(broker, keys, **changes)
        assert advice in checked(table)
        with start(mqtt=table) as outputs:
            outputs.send([alert()])
            wait_until(lambda: "mqtt" in outputs.stuck())
        assert subscriber.received == []
    assert advice in caplog.text
    assert "1 alerts were not delivered, and wait" in caplog.text
    assert PASSWORD not in caplog.text


def test_an_authority_made_with_plain_openssl_is_trusted(tmp_path, monkeypatch):
    """It has no key usage extension, which Python 3.13 requires by default."""
    (tmp_path / "names").write_text("subjectAltName = IP:127.0.0.1")
    new_key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    for step in (
        f"req -x509 {new_key} -subj /CN=fleet -keyout ca.key -out ca.pem",
        f"req {new_key} -subj /CN=broker -keyout broker.key -out broker.csr",
        "x509 -req -in broker.csr -CA ca.pem -CAkey ca.key -set_serial 1 -extfile names -out b.pem",
    ):
        subprocess.run(["openssl", *step.split()], cwd=tmp_path, check=True, capture_output=True)

    def strict(default=ssl.create_default_context, **options):
        (context := default(**options)).verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict)
    guard = f"allow_anonymous true\ncertfile {tmp_path}/b.pem\nkeyfile {tmp_path}/broker.key"
    with Mosquitto(tmp_path, guard=guard) as broker:
        url = f"mqtts://127.0.0.1:{broker.guarded_port}"
        assert checked({"url": url, "ca_file": str(tmp_path / "ca.pem")}) is None


def test_the_example_host_logs_in_over_tls_or_says_what_is_wrong(tmp_path, keys, monkeypatch):
    def run(port, password=PASSWORD, authority="fleet"):
        monkeypatch.setenv("MQTT_PASSWORD", password)
        login = ("--user", "cab7", "--ca-file", keys / f"{authority}-ca.pem")
        with example("mqtt_host.py", "127.0.0.1", port, *login, stderr=subprocess.STDOUT) as host:
            return host.stdout.readline()

    pem, rules = keys / "fleet-broker.pem", tmp_path / "rules"
    rules.write_text("user cab7\ntopic read lidwatch/#\ntopic fleet-office/mark\n")
    guard = f"certfile {pem}\nkeyfile {pem}\npassword_file {keys}/users\nacl_file {rules}"
    with Mosquitto(tmp_path, guard=guard) as broker:
        assert run(broker.guarded_port) == "listening\n"
        assert "refused the login" in run(broker.guarded_port, password="wrong")
        assert "certificate verify failed" in run(broker.guarded_port, authority="stranger")
        assert "TLS" in run(broker.port)
        with example(
            "mqtt_host.py", "127.0.0.1", broker.guarded_port, stderr=subprocess.STDOUT
        ) as host:
            assert "--ca-file" in host.stdout.readline()
        broker.kill()
        assert "refused" in run(broker.port)
        rules.write_text("user cab7\ntopic read lidwatch/#\n")
        broker.start()
        assert "fleet-office/mark" in run(broker.guarded_port)


def ruled(folder, rules):
    (folder / "rules").write_text(rules)
    return Mosquitto(folder, guard=f"allow_anonymous true\nacl_file {folder}/rules")


def test_alerts_that_the_brokers_rules_drop_are_reported_and_kept(start, tmp_path, caplog):
    with ruled(tmp_path, "topic read #\n") as broker, Subscriber(broker.port) as office:
        table = {"url": f"mqtt://127.0.0.1:{broker.guarded_port}"}
        assert "(Not authorized); let this login write lidwatch/cab7/#" in checked(table)
        with start(mqtt=table) as outputs:
            outputs.send([alert(t) for t in range(50)])
            wait_until(lambda: "Not authorized" in caplog.text and "mqtt" in outputs.stuck())
        assert "50 alerts were not delivered, and wait" in caplog.text
        assert office.received == []
        start(mqtt={"url": broker.url}).close()
        wait_until(lambda: len(office.on("alert")) == 50)
    assert [message["t"] for message in office.json("alert")] == list(range(50))


def test_rules_that_allow_only_protocol_1s_first_topics_still_pass_alerts(start, tmp_path, caplog):
    rules = "".join(f"topic write lidwatch/cab7/{leaf}\n" for leaf in ("alert", "state"))
    with ruled(tmp_path, rules) as broker, Subscriber(broker.port) as office:
        with start(mqtt={"url": f"mqtt://127.0.0.1:{broker.guarded_port}"}) as outputs:
            outputs.send([status(t) for t in range(1, 3000)])
            wait_until(lambda: "Not authorized" in caplog.text)
            outputs.send([alert(3000)])
            wait_until(lambda: office.on("alert"))
            outputs.send([Summary(3000, 1, None)])
        assert "not delivered" not in caplog.text


@contextmanager
def without_mqtt_5(port, refusal, times=1000):
    """A front for the broker that turns MQTT 5 away, as one from before 2019 does."""
    refusals = iter(range(times, 0, -1))

    def relay(source, sink):
        with suppress(OSError):
            while received := source.recv(65536):
                sink.sendall(received)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def serve(near):
        with near, socket.create_connection(("127.0.0.1", port)) as far:
            if b"MQTT\x05" in (hello := near.recv(65536)) and next(refusals, 0):
                return near.sendall(refusal)
            far.sendall(hello)
            threading.Thread(target=relay, args=(far, near), daemon=True).start()
            relay(near, far)

    def accept():
        with suppress(OSError):
            while True:
                threading.Thread(target=serve, args=front.accept()[:1], daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as front:
        threading.Thread(target=accept, daemon=True).start()
        yield {"url": f"mqtt://127.0.0.1:{front.getsockname()[1]}"}
        front.shutdown(socket.SHUT_RDWR)


@pytest.mark.parametrize("refusal", [b"\x20\x02\x00\x01", b""])
def test_a_broker_without_mqtt_5_gets_the_older_protocol(start, broker, subscriber, refusal):
    with without_mqtt_5(broker.port, refusal) as table:
        assert checked(table) is None
        with start(mqtt=table) as outputs:
            outputs.send([alert()])
            wait_until(lambda: subscriber.on("alert"))


def test_one_dropped_connection_does_not_cost_the_reason_codes(tmp_path):
    with (
        ruled(tmp_path, "topic read #\n") as broker,
        without_mqtt_5(broker.guarded_port, b"", times=1) as table,
    ):
        assert "Not authorized" in checked(table)


def test_a_broker_without_mqtt_5_that_drops_everything_fails_the_check(tmp_path, monkeypatch):
    monkeypatch.setattr("edge.outputs.mqtt.probe.ANSWERS_WITHIN_S", 1.0)
    with (
        ruled(tmp_path, "topic read #\n") as broker,
        without_mqtt_5(broker.guarded_port, b"") as table,
    ):
        wait_until(lambda: "may drop alerts unseen" in checked(table))


@pytest.mark.parametrize(
    "url",
    [
        "",
        "127.0.0.1:1883",
        "http://127.0.0.1",
        "mqtt://",
        "mqtt://127.0.0.1:99999",
        "mqtt://[::1",
        "mqtt://a..b",
        "mqtt://127.0.0.1/topic",
        "mqtt://cab7:secret@127.0.0.1",
        "mqtt://cab7:secret/1@127.0.0.1",
        "cab7:secret@127.0.0.1",
    ],
)
def test_a_wrong_url_is_refused_without_repeating_it(url):
    with pytest.raises(InputError, match="MQTT URL") as refusal:
        read_broker(MqttSettings(url=url))
    assert "secret" not in str(refusal.value)


def test_a_password_that_is_not_utf_8_is_sent_and_not_quoted(start, broker, monkeypatch, caplog):
    monkeypatch.setitem(os.environb, b"LIDWATCH_MQTT_PASSWORD", b"p\xe4ss")
    with start(mqtt={"url": broker.url, "username": "cab7"}) as outputs:
        outputs.send([alert()])
    assert caplog.text == ""


def test_default_ports_and_an_escaped_user_name():
    assert str(read_broker(MqttSettings(url="mqtt://[::1]/"))) == "[::1]:1883"
    broker = read_broker(MqttSettings(url="MQTTS://cab%407@localhost"))
    assert (broker.port, broker.username) == (8883, "cab@7")


@pytest.mark.parametrize("key", ["ca_file", "cert_file", "password_file"])
@pytest.mark.parametrize("name", ["absent", "two-lines"])
def test_an_unusable_file_is_named(tmp_path, key, name):
    (tmp_path / "two-lines").write_text("user\npassword\n")
    with pytest.raises(InputError, match=f"mqtt.{key}: .*{name}"):
        read_broker(MqttSettings(url="mqtts://cab7@127.0.0.1", **{key: str(tmp_path / name)}))


def test_certificates_with_a_plain_url_are_refused_rather_than_ignored(keys):
    with pytest.raises(InputError, match="mqtts://"):
        read_broker(MqttSettings(url="mqtt://127.0.0.1", ca_file=str(keys / "fleet-ca.pem")))
