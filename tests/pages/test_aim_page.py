import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from edge.events import Alert, AlertKind
from edge.settings import Settings, load_settings
from edge.sim import Person, Script, SimulatedCab
from edge.unit.aim.access import Access
from edge.unit.aim.server import AimServer
from tests.unit.aim.helper import SIM, Paused, watched

MARKUP = '</title><img id=planted src=x onerror="document.title=1">&amp;' + "W" * 60
FILE = "# Truck 7\r\nsource = 'sim'\r\n"

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def moment():
    driver = Person(y=0.78).blink(0.7).shuts_eyes(1.6)
    return watched(SimulatedCab(Script(3, driver), fps=20))


@pytest.fixture
def config(tmp_path):
    (tmp_path / "s.toml").write_bytes(FILE.encode())
    return tmp_path / "s.toml"


def serving(moment, config, device="truck-7", port=0, settings=SIM):
    return AimServer(Paused(moment, settings), "127.0.0.1", port, device, config)


def outlines(page):
    drawn = page.locator("#seat rect:not([width='0'])").all()
    return {outline.get_attribute("class") for outline in drawn}


def test_an_installer_sees_the_driver_and_draws_the_seat(page, screen, moment, config):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    with serving(moment, config) as server:
        (link,) = server.access.links(server.port)
        page.goto(link)
        expect(page.locator("#alerts")).to_have_text("microsleep")
        assert page.inner_text("#kind") == "Simulated"
        assert page.locator("#advice b").all_inner_texts() == ["Face near the edge"]
        assert page.evaluate("[...document.images].map(i => i.hidden)") == [False] * 4
        page.wait_for_function("() => [...document.images].every(i => i.naturalWidth == 640)")
        assert page.locator("#plot .openness").bounding_box()["height"] > 50

        page.click("#draw")
        picture = page.locator("#large").bounding_box()

        def place(x, y):
            return picture["x"] + x * picture["width"], picture["y"] + y * picture["height"]

        eye = page.evaluate("document.querySelector('#large .closed').getBoundingClientRect()")
        assert (eye["x"] + eye["width"] / 2, eye["y"] + eye["height"] / 2) == pytest.approx(
            place(moment.event.eyes[0].x / 640, moment.event.eyes[0].y / 400), abs=2
        )
        page.mouse.move(*place(0.8, 0.95))
        page.mouse.down()
        page.mouse.move(*place(0.25, 0.3))
        page.mouse.up()
        assert config.read_bytes() == FILE.encode()
        for place_on_page in (0, 9999):
            page.evaluate("y => scrollTo(0, y)", place_on_page)
            expect(page.get_by_text("Not saved yet.")).to_be_in_viewport(ratio=1)
            expect(page.locator("#save")).to_be_in_viewport(ratio=1)
        screen("aim-draft")
        assert outlines(page) == {"draft"}
        page.click("#save")
        expect(page.locator("#outcome")).to_contain_text("Saved")
        assert outlines(page) == {"saved"}
        screen("aim")
        page.click("[data-picture=difference]")
        expect(page.locator("#caption")).to_contain_text("Difference")
    expect(page.locator("#trouble")).to_contain_text("No answer")
    page.evaluate("scrollTo(0, 9999)")
    expect(page.locator("#trouble")).to_be_in_viewport(ratio=0.95)
    assert load_settings(config).seat.region == pytest.approx((0.25, 0.3, 0.8, 0.95), abs=0.01)
    assert config.read_bytes().startswith(FILE.encode())
    assert all(url.startswith((link, "data:")) for url in fetched)


def test_a_region_typed_in_is_judged_and_trying_it_never_writes_even_after_a_restart(
    page, moment, config
):
    with serving(moment, None) as server:
        page.goto(server.access.links(server.port)[0])
        expect(page.locator("#large img")).to_be_visible()
        page.get_by_label("Left").focus()
        page.keyboard.press("Control+a")
        page.keyboard.type("70")
        expect(page.locator("#advice")).to_contain_text("Eyes outside the region")
        expect(page.locator("#save")).to_be_disabled()
    with serving(moment, config, port=server.port):
        expect(page.locator("#save")).to_be_enabled()
        page.locator("#try").press("Enter")
        expect(page.locator("#outcome")).to_have_text("On trial, not saved.")
        assert (config.read_bytes(), outlines(page)) == (FILE.encode(), {"draft"})
        page.locator("#save").press("Enter")
        expect(page.locator("#outcome")).to_contain_text("Saved")
    assert load_settings(config).seat.region == (0.7, 0, 1, 1)


def test_names_holding_html_stay_text(page, screen, moment, config):
    fault = Alert(0, AlertKind.HARDWARE_FAULT, "start", evidence={"cause": MARKUP})
    odd = replace(moment, alerts={fault.kind: fault})
    with serving(odd, config, device=MARKUP, settings=Settings(source=MARKUP)) as server:
        page.goto(server.access.links(server.port)[0])
        expect(page.locator("#advice span").last).to_have_text(MARKUP)
        screen("aim-markup")
    assert (page.inner_text("#device"), page.inner_text("#source")) == (MARKUP, MARKUP)
    assert page.title() == f"Aim {MARKUP}"
    assert page.locator("#planted").count() == 0


def test_the_link_with_its_token_works_and_without_it_does_not(page, moment, config, monkeypatch):
    monkeypatch.setattr("edge.unit.aim.server.Access", lambda *_: Access("0.0.0.0", "0.0.0.0"))
    with serving(moment, config) as server:
        assert page.goto(f"http://127.0.0.1:{server.port}/").status == 403
        page.goto(f"http://127.0.0.1:{server.port}/{server.access.query}")
        expect(page.locator("#large img")).to_be_visible()
        page.click("#whole")
        page.click("#save")
        expect(page.locator("#outcome")).to_contain_text("Saved")


class OtherSite(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"<p>Another site")


FROM_ANOTHER_SITE = """async (link) => {
    const body = JSON.stringify([0, 0, 0.1, 0.1]);
    const frame = Object.assign(document.createElement("iframe"), {src: link});
    await new Promise((loaded) => { frame.onload = loaded; document.body.append(frame); });
    const tries = [
        fetch(link + "update"),
        fetch(link + "update", {mode: "no-cors"}),
        fetch(link + "seat", {method: "PUT", body}),
    ];
    return (await Promise.allSettled(tries)).map((tried) => tried.status);
}"""


def test_a_page_on_another_site_gets_nothing(page, moment, config):
    with (
        serving(moment, config) as server,
        ThreadingHTTPServer(("127.0.0.1", 0), OtherSite) as other,
    ):
        threading.Thread(target=other.serve_forever, args=[0.02], daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        outcomes = page.evaluate(FROM_ANOTHER_SITE, server.access.links(server.port)[0])
        framed = page.frames[1].locator("#large").count()
        other.shutdown()
    assert (outcomes, framed) == (["rejected"] * 3, 0)
    assert config.read_bytes() == FILE.encode()
