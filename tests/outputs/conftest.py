import io
from contextlib import ExitStack

import msgspec
import pytest
from gpiozero.pins.mock import MockFactory, MockPWMPin

from edge.outputs.hub import Outputs
from edge.settings import Settings
from tests.outputs.rig import Mosquitto, SerialHost
from tools.measure.delivery_rig import Subscriber


@pytest.fixture(autouse=True)
def journal(tmp_path, monkeypatch):
    """Where the journal goes by default, kept out of the real state directory."""
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path / "state"))
    monkeypatch.delenv("LIDWATCH_MQTT_PASSWORD", raising=False)
    monkeypatch.delenv("GPIOZERO_PIN_FACTORY", raising=False)
    return tmp_path / "state" / "journal.sqlite"


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr("edge.outputs.mqtt.publisher.FIRST_RETRY_S", 0.02)
    monkeypatch.setattr("edge.outputs.mqtt.publisher.LONGEST_RETRY_S", 0.1)


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as broker:
        yield broker


@pytest.fixture
def subscriber(broker):
    with Subscriber(broker.port) as subscriber:
        yield subscriber


@pytest.fixture
def host(tmp_path):
    with SerialHost(tmp_path / "tty") as host:
        yield host


@pytest.fixture
def pins():
    with MockFactory(pin_class=MockPWMPin) as factory:
        yield factory


@pytest.fixture
def start(pins, monkeypatch):
    """Opens the outputs from tables as they stand in a settings file. `cab` is a Vehicle."""
    with ExitStack() as stack:

        def start(
            kind="camera", stdout=None, frames=False, clock=None, status_s=1, cab=None, **tables
        ):
            tables = {"device": {"id": "cab7"}, "buzzer": {"enabled": False}} | tables
            settings = msgspec.convert(tables, Settings)
            return stack.enter_context(
                Outputs(settings, kind, stdout or io.BytesIO(), frames, False, clock, status_s, cab)
            )

        yield start
        monkeypatch.setattr("edge.threads.parts.FLUSH_LIMIT_S", 0.1)
