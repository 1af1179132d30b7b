"""The command, its settings file, and who may use its pages."""

import threading

import msgspec
import pytest
import requests

from edge.office.demo.depot import Demo
from edge.office.settings import NotifySettings, OfficeSettings
from edge.office.web.server import Server
from edge.office.web.views import Views
from edge.unit.aim.access import Access
from tests.office.service.rig import lidwatch, needs_mosquitto, soon

BROKER = '[mqtt]\nurl = "mqtt://127.0.0.1:1"\n'


@pytest.fixture
def serve(desk, monkeypatch):
    """On loopback always. `shared` guards it as if it listened on the network."""
    threads = []

    def serve(shared=False):
        if shared:
            monkeypatch.setattr("edge.office.web.server.Access", lambda *_: Access("", "192.0.2.1"))
        server = Server(desk.office, "127.0.0.1", 0)
        threads.append(threading.Thread(target=server.run))
        threads[-1].start()
        return server.links[0].replace("192.0.2.1", "127.0.0.1"), server.query

    desk.hears(desk.alert("sleep"))
    yield serve
    desk.office.stop.set()
    for thread in threads:
        thread.join()


def test_another_site_can_link_to_a_page_but_not_read_or_change_anything(desk, serve):
    url, _ = serve()
    elsewhere, form = {"Sec-Fetch-Site": "cross-site"}, {"id": 1, "verdict": "false"}
    link = elsewhere | {"Sec-Fetch-Dest": "document"}
    assert requests.get(f"{url}alert?id=1", headers=link).ok
    assert requests.get(f"{url}alert?id=1", headers=elsewhere).status_code == 403
    assert requests.get(url, headers={"Host": "other.example"}).status_code == 403
    for headers in (link, {"Origin": "http://other.example"}, {"Origin": "null"}):
        assert requests.post(f"{url}review", form, headers=headers).status_code == 403
    assert requests.get(f"{url}review", form).status_code == 405
    assert desk.store.value("SELECT verdict FROM episodes") == ""
    answer = requests.post(f"{url}review", form, headers={"Origin": url[:-1]})
    assert "frame-ancestors 'none'" in answer.headers["Content-Security-Policy"]
    assert desk.store.value("SELECT verdict FROM episodes") == "false"


def test_the_token_is_needed_once_outlasts_a_restart_and_is_on_no_page(desk, serve, tmp_path):
    url, query = serve(shared=True)
    with requests.Session() as browser:
        for path in ("", "alert?id=1", "trips.csv", "clips/cab/a.webm", "?token=guess"):
            assert browser.get(url + path).status_code == 403
        page = browser.get(url + query)
        assert page.ok and page.url == url and query[7:] not in page.text
        again, same = serve(shared=True)
        assert same == query and browser.get(f"{again}units").ok
    assert query[7:] not in desk.office.notices.link
    (config := tmp_path / "office.toml").write_text('folder = "data"')
    assert lidwatch("office", "token", "--config", config).stdout == f"{query}\n"
    assert lidwatch("office", "token", "--config", config, "--new").stdout != f"{query}\n"


def test_the_name_in_the_notifications_opens_the_page_and_a_refusal_says_what_to_do(desk, serve):
    notify = NotifySettings(link="http://depot.example.com:8770")
    desk.office.settings = msgspec.structs.replace(desk.office.settings, notify=notify)
    url, query = serve(shared=True)
    ours, other = ({"Host": f"{name}.example.com:8770"} for name in ("depot", "other"))
    assert requests.get(url + "units" + query, headers=ours).ok
    assert requests.get(url + "units" + query, headers=other).status_code == 403
    refusal = requests.get(f"{url}alert?id=1", headers=ours).text
    assert "Open http://depot.example.com:8770/ once, with what `lidwatch office token`" in refusal


def test_a_wrong_address_or_form_is_explained(serve):
    url, _ = serve()
    for path in ("alert?id=9", "alert?id=x", "settings?unit=no", "trip-x.html", "clips/../lock"):
        assert requests.get(url + path).status_code == 404
    for value, why in (("0", "volume must be from 0.3 to 1"), ("loud", "must be a number")):
        answer = requests.post(f"{url}settings", {"volume": value})
        assert answer.status_code == 400 and why in answer.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (BROKER + '[notify]\nurls = ["nonsense://s3cr3t"]', "URL number 1"),
        (BROKER + '[notify]\nurls = "json://s3cr3t"', "notify.urls"),
        (BROKER + '[traccar]\nurl = "s3cr3t"', "traccar.url must be a web address such as"),
        (BROKER + '[traccar]\nids = { cab = "1" }', "traccar.url must be a web address"),
        (BROKER + '[notify]\nlink = "http://depot/?token=s3cr3t"', "with no ? or # part"),
        ('[mqtt]\nurl = "mqtt://office:s3cr3t@127.0.0.1:1"', "holds a password"),
        (BROKER + 'password_file = "mqtt://office:s3cr3t@127.0.0.1:1"', "No such file"),
        (BROKER + '[notify]\nlink = "http://me:s3cr3t@depot"', "link must hold no login"),
        (BROKER + 'password_file = "~no-such-user/password"', "No such file"),
        ('timezone = "Mars"', "Europe/Warsaw"),
        ("keep_days = 7", "at least days"),
        ('folder = "office.toml/x"\n' + BROKER, "Not a directory"),
        ('folder = "data"\n' + BROKER, "another office is using this folder"),
        ('folder = "data"', "mqtt.url is missing"),
        ('[mqtt]\nusername = "office"', "mqtt.url is missing"),
        ("[notify", "office.toml"),
    ],
)
def test_a_bad_settings_file_gets_one_line_with_no_secret(desk, tmp_path, text, cause):
    (tmp_path / "office.toml").write_text(text)
    result = lidwatch("office", "--config", tmp_path / "office.toml", "--port", 0)
    (line,) = result.stderr.splitlines()
    assert result.exit_code == 1 and cause in line and "s3cr3t" not in line


@pytest.mark.parametrize(
    "command", ["report -o r.html", "office --config", "office token --config"]
)
def test_a_url_in_place_of_a_file_is_not_repeated_with_its_password(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    result = lidwatch(*command.split(), "mqtts://office:s3cr3t@127.0.0.1:1")
    assert result.stderr == "Error: mqtts:/127.0.0.1:1: No such file or directory\n"


def test_a_missing_extra_gets_one_line(monkeypatch):
    monkeypatch.setattr("edge.cli.options.find_spec", lambda name: name != "apprise")
    (line,) = lidwatch("office").stderr.splitlines()
    assert "the extra `office`" in line and line.endswith("pip install apprise")


@needs_mosquitto
def test_the_demo_soon_shows_a_sleep_and_says_that_it_is_a_demo(monkeypatch):
    monkeypatch.setattr("edge.office.demo.depot.DAYS", 1)
    monkeypatch.setattr("edge.office.demo.depot.FPS", 100)
    with Demo(OfficeSettings()) as demo:
        demo.begin()
        with demo.office as office:
            titles = "SELECT title FROM notices WHERE sent AND title LIKE 'Demo: truck-01: %'"
            soon(lambda: office.store.rows(titles))
            assert "This is a demo." in Views(office).fleet({})
    assert not office.store.folder.exists()
