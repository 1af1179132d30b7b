"""J1939 through a serial adapter, and a real gpsd, each on a pseudo-terminal."""

import io
import itertools
import json
import os
import shutil
import socket
import subprocess
import threading
from contextlib import ExitStack, contextmanager

import can
import msgspec
import pytest
from gpiozero.pins.mock import MockFactory
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.errors import InputError
from edge.feedback import VehicleState
from edge.outputs.hub import Outputs
from edge.settings import Settings
from edge.unit.doctor.io_checks import check_outputs
from edge.vehicle.inputs import VehicleInputs
from edge.vehicle.j1939 import GROUPS, J1939Reader
from edge.vehicle.readings import Vehicle
from tests.outputs.driving import Cab
from tests.outputs.samples import nmea
from tests.vehicle.adapters import Canable, Lawicel, NoListenOnly, QuietCanable, plugged_in
from tools.measure.delivery_rig import SerialHost, killed_at_exit, wait_until

GPSD = shutil.which("gpsd", path=f"{os.environ.get('PATH')}:/usr/sbin")
CARDS = b"D  DF00001234567801*D  DF00007654321001*"


@pytest.fixture
def host(tmp_path):
    with SerialHost(tmp_path / "tty") as host:
        yield host


@pytest.fixture
def start(tmp_path, monkeypatch):
    """The inputs, and outputs that read them."""
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path))
    with ExitStack() as stack:

        def start(stdout=None, **tables):
            settings = msgspec.convert(tables, Settings)
            inputs = stack.enter_context(VehicleInputs(settings, live=True))
            lines = stdout or io.BytesIO()
            outputs = Outputs(settings, "camera", lines, False, vehicle=inputs.vehicle)
            outputs.parts += inputs.parts
            return stack.enter_context(outputs)

        yield start


def wheels(kmh, sender=0x00):
    raw = kmh if kmh > 400 else round(kmh * 256)
    return 0x18FEF100 | sender, b"\xff" + raw.to_bytes(2, "little") + b"\xff" * 5


def tachograph(kmh):
    return 0x0CFE6CEE, b"\xff" * 6 + round(kmh * 256).to_bytes(2, "little")


def broadcast(text, group=65131, sender=0xEE):
    parts = [text[at : at + 7].ljust(7, b"\xff") for at in range(0, len(text), 7)]
    size = len(text).to_bytes(2, "little")
    yield 0x1CECFF00 | sender, bytes([32, *size, len(parts), 255]) + group.to_bytes(3, "little")
    for number, part in enumerate(parts, 1):
        yield 0x1CEBFF00 | sender, bytes([number]) + part


def heard(*frames):
    reader = J1939Reader(vehicle := Vehicle(False))
    for frame in frames:
        reader.read(*frame, now=0)
    reader.report(0)
    return vehicle.state()


@pytest.mark.parametrize(
    ("frames", "kmh"),
    [
        ([(0x18FEF100, bytes.fromhex("ff8050ffffffffff"))], 80.5),
        ([tachograph(12.5)], 12.5),
        ([wheels(80), wheels(0, sender=0x31), tachograph(79)], 80),
        ([wheels(80), wheels(0xFFFF, sender=0x31)], 80),
        ([wheels(0), wheels(0xFE00)], None),
        ([(0x18FEF100, b"\xff\x00")], None),
        ([(0x19FEF100, bytes(8))], None),
    ],
)
def test_the_speed_is_the_fastest_valid_one_on_the_bus(frames, kmh):
    assert heard(*frames).speed_kmh == kmh


def test_the_card_in_the_first_slot_names_the_driver():
    card, other = list(broadcast(CARDS)), list(broadcast(b"WDB9634031L123456*", 65260, sender=0))
    assert heard(*card).driver_id == "D DF00001234567801"
    assert heard(*card[:2], *other, *card[2:]).driver_id == "D DF00001234567801"
    assert heard(*card[:2], *card[3:], card[-1]).driver_id is None
    assert heard(*card, *broadcast(CARDS[19:])).driver_id is None
    assert heard(*card, (0x18FE6BEE, b"**" + b"\xff" * 6)).driver_id is None


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.tuples(st.sampled_from([g << 8 for g in GROUPS]), st.binary(max_size=8))))
def test_any_frames_give_nothing_impossible(frames):
    state = heard(next(broadcast(CARDS, sender=0)), *frames)
    assert 0 <= (state.speed_kmh or 0) <= 251
    assert (state.driver_id or "").isprintable()


def test_the_faster_source_wins_the_card_outranks_a_host_and_both_go_stale():
    now = 0
    vehicle = Vehicle(share_position=False, clock=lambda: now)
    vehicle.report("serial", VehicleState(80, utc="2027-01-02T08:15:30Z", position=(51, 0)))
    vehicle.identify("j1939", b"card")
    now = 3
    vehicle.report("mqtt", VehicleState(0))
    vehicle.identify("mqtt", b"badge")
    assert vehicle.state() == VehicleState(80, None, "2027-01-02T08:15:30Z", None, "serial", "card")
    now = 6
    assert vehicle.state() == VehicleState(0, speed_source="mqtt", driver_id="card")
    now = 61
    assert vehicle.state() == VehicleState(driver_id="badge")
    assert vehicle.state() is vehicle.state()


@pytest.mark.parametrize("text", [b"\xff\xfe", b"a\x1b[2J", b"x" * 65, b" \r\n"])
def test_text_that_is_no_id_signs_the_last_driver_out(text):
    vehicle = Vehicle(False)
    vehicle.identify("mqtt", b"A")
    vehicle.identify("mqtt", text)
    assert vehicle.state().driver_id is None


def test_the_ignition_pin_is_part_of_the_state(start, monkeypatch):
    pins = MockFactory()
    monkeypatch.setenv("GPIOZERO_PIN_FACTORY", "mock")
    monkeypatch.setattr("edge.capture.pi.pins._mock_factory", lambda: pins)
    outputs = start(ignition={"pin": 24, "off_level": "low", "off_delay_s": 0})
    assert outputs.vehicle().ignition is True
    pins.pin(24).drive_low()
    wait_until(lambda: outputs.vehicle().ignition is False)


@contextmanager
def repeated(write, text):
    """A peer that keeps talking, as a truck does."""
    done = threading.Event()

    def talk():
        while not done.wait(0.02):
            write(text())

    talker = threading.Thread(target=talk)
    talker.start()
    try:
        yield
    finally:
        done.set()
        talker.join()


def mutes_and_unmutes(cab, source, at_speed, stdout, monkeypatch):
    for kmh, muted in ((0, True), (74.1, False), (5.6, True)):
        with at_speed(kmh):
            wait_until(lambda kmh=kmh: cab.outputs.vehicle().speed_kmh == kmh)
            assert cab.dozes() is muted
    with at_speed(0):
        wait_until(lambda: cab.outputs.vehicle().speed_kmh == 0)
        assert cab.drive(8, "shut")[-1].muted
        monkeypatch.setattr("edge.vehicle.readings.STALE_AFTER_S", 0.3)
        stale = cab.outputs.vehicle()
        wait_until(lambda: cab.outputs.vehicle() is not stale)
    # Silence counts as moving, and the alarm that was muted now sounds.
    wait_until(lambda: cab.outputs.vehicle().speed_kmh is None)
    assert not cab.drive(1, "shut")[-1].muted
    cab.stop()
    events = map(json.loads, stdout.getvalue().splitlines())
    shown = {(e.get("speed_kmh"), e.get("speed_source")) for e in events if e["type"] == "status"}
    assert shown == {(0, source), (74.1, source), (5.6, source), (None, None)}


def problem(name, **vehicle):
    tables = {"vehicle": vehicle, "buzzer": {"enabled": False}}
    return dict(check_outputs(msgspec.convert(tables, Settings)))[name]


def slcan(*frames):
    return b"".join(b"T%08X%d%b\r" % (at, len(data), data.hex().encode()) for at, data in frames)


def test_j1939_mutes_and_unmutes_names_the_driver_and_is_only_listened_to(start, host, monkeypatch):
    stdout, adapter = io.BytesIO(), {"can_interface": "slcan", "can_channel": str(host.path)}
    cab = Cab(start(stdout=stdout, vehicle=adapter))
    wait_until(lambda: host.read().endswith(b"L\r"))
    wait_until(lambda: host.write(slcan(wheels(50))) or cab.outputs.vehicle().speed_kmh)
    host.write(b"T18F\rTzz\r" + slcan((0x0CF00400, bytes(8)), *broadcast(CARDS)))
    wait_until(lambda: cab.outputs.vehicle().driver_id == "D DF00001234567801")

    def at_speed(kmh):
        return repeated(host.write, lambda: slcan(wheels(kmh), (0x0CF00400, bytes(8))))

    mutes_and_unmutes(cab, "j1939", at_speed, stdout, monkeypatch)
    # The bit rate, the version, listen-only and close. Never "open", and never a frame.
    assert set(host.read().split()) == {b"S5", b"V", b"L", b"C"}


def test_a_can_adapter_that_is_unplugged_is_reported_and_taken_up_again(start, host, monkeypatch):
    monkeypatch.setattr("edge.vehicle.can_bus.CanBus.retry_s", 0.02)
    adapter = {"can_interface": "slcan", "can_channel": str(host.path)}
    outputs = start(vehicle=adapter)
    wait_until(host.read)
    host.unplug()
    wait_until(lambda: "j1939" in outputs.stuck())
    host.plug()
    wait_until(lambda: host.write(slcan(wheels(60))) or outputs.vehicle().speed_kmh == 60)
    outputs.close()
    monkeypatch.setattr("edge.unit.doctor.io_checks.LISTEN_S", 0.1)
    assert "no speed came" in problem("j1939", **adapter)


@pytest.mark.parametrize("make", [Lawicel, Canable, QuietCanable])
def test_each_kind_of_adapter_is_opened_and_only_ever_listens(start, host, make):
    with plugged_in(adapter := make(), host, repeated, slcan(wheels(72))):
        outputs = start(vehicle={"can_interface": "slcan", "can_channel": f"{host.path}@500000"})
        wait_until(lambda: outputs.vehicle().speed_kmh == 72 and not outputs.stuck())
    assert adapter.modes == {"closed", "silent"}


def test_an_adapter_that_cannot_just_listen_is_never_opened_and_is_named(host):
    with plugged_in(adapter := NoListenOnly(), host, repeated, slcan(wheels(72))):
        assert "listen-only" in problem("j1939", can_interface="slcan", can_channel=str(host.path))
    assert adapter.modes == {"closed"}


def test_a_port_that_never_answers_is_named(host):
    assert "no answer" in problem("j1939", can_interface="slcan", can_channel=str(host.path))


def test_other_interfaces_go_through_python_can(start):
    outputs = start(vehicle={"can_interface": "virtual", "can_channel": "truck"})
    identifier, data = wheels(64)
    with can.Bus("truck", "virtual") as truck:
        frame = can.Message(arbitration_id=identifier, data=data)
        wait_until(lambda: truck.send(frame) or outputs.vehicle().speed_kmh == 64)


def test_a_second_receiver_with_no_fix_does_not_blank_the_first(start, monkeypatch):
    reports = [
        ("a", 3, 20),
        ("b", 1, None),
        ("a", 3, 21),
        ("b", 3, 25),
        ("a", 1, None),
        ("b", 3, 25),
    ]
    speeds = []
    monkeypatch.setattr(Vehicle, "report", lambda _, origin, state: speeds.append(state.speed_kmh))
    with socket.create_server(("127.0.0.1", 0)) as server:
        start(vehicle={"gpsd": f"127.0.0.1:{server.getsockname()[1]}"})
        with server.accept()[0] as gpsd:
            for device, mode, speed in reports:
                report = {"class": "TPV", "device": device, "mode": mode, "speed": speed}
                gpsd.sendall(json.dumps(report).encode() + b"\n")
            wait_until(lambda: len(speeds) >= 4)
    assert speeds == [72, 75.6, None, 90]


@pytest.mark.skipif(GPSD is None, reason="gpsd is not installed")
def test_a_real_gpsd_mutes_and_unmutes(start, host, monkeypatch):
    monkeypatch.setattr("edge.vehicle.gpsd.Gpsd.retry_s", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    stdout, address, ticks = io.BytesIO(), f"127.0.0.1:{port}", itertools.count()
    cab = Cab(start(stdout=stdout, vehicle={"gpsd": address}))
    wait_until(lambda: "gpsd" in cab.outputs.stuck())
    assert "is gpsd running" in problem("gpsd", gpsd=address)

    def fix(kmh):
        minutes, second = divmod(next(ticks), 60)
        at, place = f"{minutes // 60:02}{minutes % 60:02}{second:02}.00", "5130.1234,N,00007.5000,W"
        return nmea(f"GPRMC,{at},A,{place},{kmh / 1.852:.3f},84.4,020127,,,A") + nmea(
            f"GPGGA,{at},{place},1,08,0.9,45.4,M,46.9,M,,"
        )

    def at_speed(kmh):
        return repeated(host.write, lambda: fix(kmh))

    host.path.resolve().chmod(0o666)  # gpsd gives up root.
    command = [GPSD, "--foreground", "--nowait", "--readonly", "-S", str(port), host.path.resolve()]
    with killed_at_exit(subprocess.Popen(command, stderr=subprocess.DEVNULL)):
        with at_speed(50):
            assert wait_until(lambda: cab.outputs.vehicle().utc).startswith("2027-01-02T")
            assert cab.outputs.vehicle().position is None
            assert problem("gpsd", gpsd=address) is None
        mutes_and_unmutes(cab, "gpsd", at_speed, stdout, monkeypatch)


@pytest.mark.parametrize(
    "table",
    [
        {"gpsd": "tcp://localhost:2947"},
        {"gpsd": "localhost:port"},
        {"gpsd": ":2947"},
        {"can_channel": "can0", "can_interface": "socket-can"},
        {"can_channel": "tty", "can_interface": "slcan", "can_bitrate": 251_000},
    ],
)
def test_a_wrong_address_is_refused_by_name(start, table):
    with pytest.raises(InputError, match=f"vehicle.{list(table)[-1]}"):
        start(vehicle=table)
