import json
import socket
import threading
from contextlib import ExitStack

import pytest

from edge.errors import InputError
from edge.outputs.taps import Tap
from edge.settings import load_settings
from edge.sim import Person, Script, SimulatedCab
from edge.unit.aim import update
from edge.unit.aim.access import Access
from edge.unit.aim.live import LiveView
from edge.unit.aim.server import AimServer
from edge.unit.pipeline import Pipeline
from tests.unit.aim.helper import SIM, Paused, ask, watched

REGION = "[0.1, 0.2, 0.8, 0.9]"
FILE = "source = 'sim'\n"


@pytest.fixture(scope="module")
def moment():
    return watched(SimulatedCab(Script(0.4, Person()), fps=30))


@pytest.fixture
def config(tmp_path):
    (tmp_path / "s.toml").write_text(FILE)
    return tmp_path / "s.toml"


@pytest.fixture
def view(moment):
    return Paused(moment)


@pytest.fixture
def local(view, config):
    with AimServer(view, "127.0.0.1", 0, "truck", config) as server:
        yield server


@pytest.fixture
def guarded(local):
    """Listening on loopback still, but under the rules for any other address."""
    local.access = Access("0.0.0.0", "0.0.0.0")
    return local


def assert_shut_out(server, view, config, query="", **headers):
    status, body = ask(server.port, f"/update{query}", **headers)
    assert (status, len(body) < 200) == (403, True)
    for path in ("/seat", "/trial"):
        assert ask(server.port, f"{path}{query}", "PUT", REGION, **headers)[0] == 403
    assert (config.read_text(), view.seats_set) == (FILE, [])


@pytest.mark.parametrize("host", ["127.0.0.1:8765", "localhost:9000", "[::1]:1", "LOCALHOST"])
def test_this_machine_needs_no_token_even_through_a_tunnel(local, host):
    status, body = ask(local.port, "/update", Host=host, Origin=f"http://{host}")
    assert status == 200
    assert set(json.loads(body)["pictures"]) == {"bright", "dark", "difference"}


OTHER_SITES = [
    {"Host": "elsewhere.test"},
    {"Host": "127.0.0.1.elsewhere.test", "Origin": "http://127.0.0.1.elsewhere.test"},
    {"Host": "[::1"},
    {"Origin": "http://elsewhere.test"},
    {"Origin": "http://127.0.0.1:1"},
    {"Origin": "null"},
    {"Sec_Fetch_Site": "cross-site"},
    {"Sec_Fetch_Site": "same-site"},
]


@pytest.mark.parametrize("headers", OTHER_SITES, ids=str)
def test_another_site_gets_no_picture_and_changes_nothing(local, view, config, headers):
    assert_shut_out(local, view, config, **headers)
    local.access = Access("0.0.0.0", "0.0.0.0")
    assert_shut_out(local, view, config, local.access.query, **headers)


@pytest.mark.parametrize("query", ["", "?token=", "?token=wrong", "?token=%C3%A9%FF"])
def test_without_the_token_there_is_nothing(guarded, view, config, query):
    assert_shut_out(guarded, view, config, query)
    assert ask(guarded.port, f"/{query}")[0] == 403


def test_the_token_opens_it_by_address_or_by_name(guarded, config):
    query, name = guarded.access.query, f"{socket.gethostname().split('.')[0]}.local"
    assert ask(guarded.port, f"/{query}", Sec_Fetch_Site="cross-site")[0] == 200
    assert ask(guarded.port, f"/update{query}", Host="192.0.2.7:8765")[0] == 200
    assert ask(guarded.port, f"/seat{query}", "PUT", REGION, Host=name)[0] == 200
    assert load_settings(config).seat.region == (0.1, 0.2, 0.8, 0.9)


def test_every_address_but_loopback_gets_a_new_token_and_a_usable_link():
    assert Access("localhost", "::1").links(80) == ["http://[::1]:80/"]
    one, other = Access("192.0.2.7", "192.0.2.7"), Access("0.0.0.0", "0.0.0.0")
    assert one.links(80) == [f"http://192.0.2.7:80/?token={one.token}"]
    assert len(one.token) >= 16
    assert one.token != other.token
    assert other.links(80)
    assert all(other.token in link and "//0.0.0.0" not in link for link in other.links(80))


@pytest.mark.parametrize(
    "body",
    ["", "{}", "[0.5,0,0.5,1]", "[0,0,2,1]", "[0,0,1]", "[" * 5000],
    ids=lambda body: body[:24],
)
def test_a_bad_region_changes_nothing(local, view, config, body):
    assert ask(local.port, "/seat", "PUT", body)[0] in (400, 413)
    assert (config.read_text(), view.seats_set) == (FILE, [])


def test_a_region_that_cannot_be_saved_says_so(local, view, config):
    config.unlink()
    status, body = ask(local.port, "/seat", "PUT", REGION)
    assert (status, view.seats_set) == (409, [])
    assert "No such file" in body
    assert "region = [0.1, 0.2, 0.8, 0.9]" in body


def test_with_no_settings_file_a_region_is_tried_and_spelled_out(view):
    with AimServer(view, "127.0.0.1", 0, "truck", None) as server:
        assert ask(server.port, "/seat", "PUT", REGION)[0] == 409
        _, body = ask(server.port, "/trial", "PUT", REGION)
    assert "not saved" in body and "region = [0.1, 0.2, 0.8, 0.9]" in body
    assert view.seats_set == [((0.1, 0.2, 0.8, 0.9), False)]


def test_an_old_picture_is_never_served_as_live(moment, monkeypatch):
    monkeypatch.setattr(update, "PATIENCE_S", 0.1)
    view = LiveView(SIM, None)
    view.snapshot = moment
    with AimServer(view, "127.0.0.1", 0, "truck", None) as server:
        assert ask(server.port, "/update") == (503, "No pictures are coming from the source.")


def test_garbled_and_abandoned_requests_leave_no_traceback(local, config, caplog):
    half = b"PUT /seat HTTP/1.1\r\nHost: localhost\r\nContent-Length: 50\r\n\r\n["
    for request in (b"GET / HTTP/1.1\r\nno colon\r\n\r\n", half):
        with socket.create_connection(("127.0.0.1", local.port)) as browser:
            browser.sendall(request)
            assert ask(local.port, "/update")[0] == 200
    assert ask(local.port, "/update")[0] == 200
    assert (caplog.text, config.read_text()) == ("", FILE)


def test_a_port_in_use_is_named(local, view):
    with pytest.raises(InputError, match=f"port {local.port}: Address already in use"):
        AimServer(view, "127.0.0.1", local.port, "truck", None)


def test_stalled_browsers_do_not_hold_up_another(local):
    with ExitStack() as stack:
        for _ in range(3):
            stalled = stack.enter_context(socket.socket())
            stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
            stalled.connect(("127.0.0.1", local.port))
            stalled.sendall(b"GET /update HTTP/1.1\r\nHost: localhost\r\n\r\n" * 100)
            stalled.recv(1)
        assert ask(local.port, "/update")[0] == 200


def test_the_monitor_runs_on_while_the_server_itself_is_stuck(monkeypatch):
    stuck, released = threading.Event(), threading.Event()

    def encode_for_ever(*_):
        stuck.set()
        assert released.wait(60)
        return b""

    monkeypatch.setattr(update, "jpeg", encode_for_ever)
    monkeypatch.setattr(update, "PATIENCE_S", 240)  # The one request must outlast a slow start.
    view, times_while_stuck = LiveView(SIM, None), set()

    class Watch(Tap):
        def see(self, *_):
            if stuck.is_set():
                times_while_stuck.add(view.snapshot.observation.t)
            if len(times_while_stuck) == 5:
                pipeline.stop()

    with (
        AimServer(view, "127.0.0.1", 0, "truck", None) as server,
        socket.create_connection(("127.0.0.1", server.port)) as browser,
    ):
        browser.sendall(b"GET /update HTTP/1.1\r\nHost: localhost\r\n\r\n")
        cab = SimulatedCab(Script(90, Person()), (320, 240), fps=20)
        (pipeline := Pipeline(SIM, taps=[view, Watch()], open_frames=lambda _: cab)).run()
        released.set()
    assert len(times_while_stuck) == 5
