"""A depot on loopback: Mosquitto with the shipped settings and rules, the office as a process,
and the far ends of its notifications."""

import csv
import getpass
import json
import re
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import pytest
import requests
import trustme
from click.testing import CliRunner

from edge.cli import main
from edge.office.demo.truck import Truck
from edge.office.service.store import Store
from tools.measure.delivery_rig import LOOPBACK, MOSQUITTO, listens, reserve_port, wait_until

PATIENCE_S = 60
UNITS = ("ash", "beech", "cedar")
needs_mosquitto = pytest.mark.skipif(not MOSQUITTO, reason="Mosquitto is not installed")


def lidwatch(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def soon(condition):
    return wait_until(condition, PATIENCE_S)


class FarEnd(ThreadingHTTPServer):
    """A webhook at /hook/SECRET, and Traccar's OsmAnd port at /. It reads a form as Traccar's
    OsmAndProtocolDecoder does, and refuses whatever that would fail on."""

    def __init__(self):
        super().__init__((LOOPBACK, 0), _Handler)
        self.notifications, self.alarms, self.devices, self.status = [], [], set(UNITS), 200
        self.hook = f"json://{LOOPBACK}:{self.server_port}/hook/s3cr3t"
        self.traccar = f"http://{LOOPBACK}:{self.server_port}/"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def take_position(self, body):
        pairs = parse_qsl(body.decode("ascii"), strict_parsing=True)
        form = dict(pairs)
        if len(form) < len(pairs) or form["id"] not in self.devices:
            return 400
        numbers = {name: float(form[name]) for name in ("lat", "lon", "speed") if name in form}
        assert abs(numbers.get("lat", 0)) <= 90 and abs(numbers.get("lon", 0)) <= 180
        self.alarms.append(form | numbers | {"timestamp": int(form["timestamp"])})
        return 200


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, status = self.rfile.read(int(self.headers["Content-Length"])), self.server.status
        if status == 200 and self.path == "/":
            status = self.server.take_position(body)
        elif status == 200:
            self.server.notifications.append(json.loads(body) | {"at": time.monotonic()})
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


class Depot(ExitStack):
    def __init__(self, folder, monkeypatch, notify=""):
        super().__init__()
        monkeypatch.setattr("edge.outputs.mqtt.publisher.LONGEST_RETRY_S", 0.5)
        self.folder, self.far = folder, self.enter_context(FarEnd())
        self.config, self.log = folder / "office.toml", folder / "office.log"
        self.port, self._web_port = (
            self.enter_context(reserve_port()).getsockname()[1] for _ in range(2)
        )
        self.url = f"http://{LOOPBACK}:{self._web_port}/"
        self._configure_broker()
        mqtt = "".join(f'{name} = "{value}"\n' for name, value in self.login("office").items())
        self.config.write_text(
            f'[mqtt]\n{mqtt}[traccar]\nurl = "{self.far.traccar}"\n'
            f'[notify]\nurls = ["{self.far.hook}"]\n{notify}'
        )
        self.broker = self.office = None
        self.callback(lambda: [self.kill(process) for process in (self.office, self.broker)])

    def __enter__(self):
        try:
            self.start_broker()
            self.start_office()
            saved = self.folder / "mosquitto.db"  # From then on, the broker keeps what it misses.
            soon(lambda: saved.exists() and b"lidwatch/#" in saved.read_bytes())
        except BaseException:
            self.close()
            raise
        self.store = Store(self.folder / "office-data")
        return self

    def login(self, name):
        return {
            "url": f"mqtts://{name}@{LOOPBACK}:{self.port}",
            "password_file": str(self.folder / f"{name}.password"),
            "ca_file": str(self.folder / "ca.crt"),
        }

    def truck(self, name, **tables):
        truck = Truck(name, f"driver of {name}", self.folder, mqtt=self.login(name), **tables)
        return self.enter_context(truck)

    def start_broker(self):
        command = [MOSQUITTO, "-c", self.folder / "lidwatch.conf"]
        self.broker = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        soon(lambda: listens(self.port))

    def start_office(self):
        command = [sys.executable, "-m", "edge", "office", "--config", self.config]
        with self.log.open("a") as log:
            options = ["--port", str(self._web_port)]
            self.office = subprocess.Popen([*command, *options], stdout=subprocess.PIPE, stderr=log)
        with self.office.stdout as stdout:
            assert stdout.readline().decode().strip() == self.url, self.log.read_text()

    def kill(self, process):
        if process:
            process.kill()
            process.wait()

    def vehicles(self):
        text = requests.get(f"{self.url}vehicles.csv").content.decode("utf-8-sig")
        return {row["vehicle"]: row for row in csv.DictReader(text.splitlines())}

    def _configure_broker(self):
        """As shipped, but for the folders and the port."""
        folder, authority = self.folder, trustme.CA()
        assert lidwatch("office", "broker-files", folder).exit_code == 0
        text = re.sub(
            "/etc/mosquitto(/certs)?", str(folder), (folder / "lidwatch.conf").read_text()
        )
        (folder / "lidwatch.conf").write_text(
            f"user {getpass.getuser()}\npersistence_location {folder}/\n"
            + text.replace("listener 8883", f"listener {self.port} {LOOPBACK}")
        )
        certificate = authority.issue_cert(LOOPBACK)
        authority.cert_pem.write_to_path(folder / "ca.crt")
        certificate.cert_chain_pems[0].write_to_path(folder / "broker.crt")
        certificate.private_key_pem.write_to_path(folder / "broker.key")
        (passwords := folder / "lidwatch.passwords").touch(0o600)
        for name in ("office", *UNITS):
            (folder / f"{name}.password").write_text(f"password of {name}\n")
            command = ["mosquitto_passwd", "-b", passwords, name, f"password of {name}"]
            subprocess.run(command, check=True)


def live(truck, *verbs):
    """As fast as the unit's outputs can follow."""
    for verb in verbs:
        for _ in verb:
            if truck.settings.clips.enabled:
                truck.outputs.catch_up()
