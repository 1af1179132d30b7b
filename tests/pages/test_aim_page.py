import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import msgspec
import pytest
from playwright.sync_api import expect

from edge.events import Alert, AlertKind
from edge.settings import Settings, load_settings
from edge.sim import Person, Script, SimulatedCab
from edge.unit.aim.access import Access
from edge.unit.aim.server import AimServer
from tests.unit.aim.helper import SIM, Paused, watched

MARKUP = '</title><img id=planted src=x onerror="document.title=1">&amp;' + "W" * 60
LINES_OF_TEXT = """element => {
    const range = new Range();
    range.selectNodeContents(element);
    return range.getClientRects().length;
}"""
FILE = "# Truck 7\r\nsource = 'sim'\r\n"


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
    drawn = page.locator("#seat :is(.saved, .draft):not([d=''])").all()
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
        widths = "[...document.images].map(i => i.naturalWidth)"
        page.wait_for_function(f"() => {widths}.join() == '640,640,320,320'")
        for part in ("#large", "#advice li", "#save"):
            expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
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
            expect(page.get_by_text("in use, but not saved")).to_be_in_viewport(ratio=1)
            expect(page.locator("#save")).to_be_in_viewport(ratio=1)
        for button in page.locator(".buttons button").all():
            assert button.evaluate(LINES_OF_TEXT) == 1
        page.evaluate("scrollTo(0, 0)")
        screen("aim-draft")
        assert outlines(page) == {"draft"}
        page.click("#save")
        expect(page.locator("#outcome")).to_contain_text("saved and in use")
        assert outlines(page) == {"saved"}
        screen("aim")
        page.click("[data-picture=difference]")
        expect(page.locator("#caption")).to_contain_text("difference")
        page.wait_for_function(f"() => {widths}.join() == '640,320,320,640'")
    expect(page.locator("#trouble")).to_contain_text("No answer")
    page.evaluate("scrollTo(0, 9999)")
    expect(page.locator("#trouble")).to_be_in_viewport(ratio=0.95)
    assert load_settings(config).seat.region == pytest.approx((0.25, 0.3, 0.8, 0.95), abs=0.01)
    assert config.read_bytes().startswith(FILE.encode())
    assert all(url.startswith((link, "data:")) for url in fetched)


def type_edge(page, edge, value):
    page.get_by_label(edge).focus()
    page.keyboard.press("Control+a")
    page.keyboard.type(value)


def test_a_region_typed_in_is_tried_but_never_written_even_after_a_restart(page, moment, config):
    with serving(moment, None) as server:
        page.goto(server.access.links(server.port)[0])
        expect(page.locator("#large img")).to_be_visible()
        type_edge(page, "Left", "30")
        page.keyboard.press("Enter")
        expect(page.locator("#outcome")).to_contain_text("write region = [0.3, 0.0, 1.0, 1.0]")
        expect(page.locator("#save")).to_be_disabled()
    with serving(moment, config, port=server.port):
        expect(page.locator("#outcome")).to_have_text("")
        type_edge(page, "Left", "35")
        expect(page.locator("#outcome")).to_contain_text("Press Save to keep it.")
        assert (config.read_bytes(), outlines(page)) == (FILE.encode(), {"draft"})


def test_enter_saves_and_escape_cancels_and_the_focus_stays(page, moment, config):
    with serving(moment, config) as server:
        page.goto(server.access.links(server.port)[0])
        expect(page.locator("#large img")).to_be_visible()
        type_edge(page, "Left", "20")
        page.keyboard.press("Enter")
        expect(page.locator("#outcome")).to_contain_text("saved and in use")
        assert load_settings(config).seat.region == (0.2, 0, 1, 1)

        type_edge(page, "Top", "25")
        expect(page.locator("#outcome")).to_contain_text("not saved")
        page.keyboard.press("Escape")
        expect(page.locator("#outcome")).to_have_text("The saved region is in use.")
        expect(page.get_by_label("Top")).to_have_value("0")
        page.locator("#draw").press("Enter")
        expect(page.locator("#seat.drawing")).to_have_count(1)
        page.keyboard.press("Escape")
        expect(page.locator("#seat.drawing")).to_have_count(0)
        expect(page.locator("#save")).to_be_disabled()

        type_edge(page, "Right", "5")
        page.keyboard.press("Enter")
        expect(page.locator("#outcome")).to_contain_text("too small")
        type_edge(page, "Right", "90")
        page.locator("#save").press("Enter")
        expect(page.locator("#outcome")).to_contain_text("saved and in use")
        expect(page.locator("#save")).to_be_disabled()
        expect(page.locator("#save:focus-visible")).to_have_count(1)
    assert load_settings(config).seat.region == (0.2, 0, 0.9, 1)


def test_gaze_is_drawn_the_way_that_the_eyes_look(page, moment):
    down_left = replace(moment, event=msgspec.structs.replace(moment.event, gaze=(-20, -30)))
    with serving(down_left, None) as server:
        page.goto(server.access.links(server.port)[0])
        expect(page.locator("#large circle.gaze")).to_have_count(1)
        tip = page.evaluate("(({x, y}) => ({x, y}))(find('#large circle.gaze').getBBox())")
    assert tip["x"] < moment.event.eyes[0].x + 5
    assert tip["y"] > moment.event.eyes[0].y + 30


def test_names_holding_html_stay_text(page, screen, moment, config):
    fault = Alert(0, AlertKind.HARDWARE_FAULT, "start", evidence={"cause": MARKUP})
    odd = replace(moment, alerts={fault.kind: fault})
    (source := config.parent / MARKUP).mkdir(parents=True)
    with serving(odd, config, device=MARKUP, settings=Settings(source=str(source))) as server:
        page.goto(server.access.links(server.port)[0])
        expect(page.locator("#advice span").last).to_have_text(MARKUP)
        screen("aim-markup")
    assert (page.inner_text("#device"), page.inner_text("#source")) == (MARKUP, str(source))
    assert page.title() == f"Aim {MARKUP}"
    assert page.locator("#planted").count() == 0


def test_the_link_with_its_token_works_and_without_it_does_not(page, moment, config, monkeypatch):
    monkeypatch.setattr("edge.unit.aim.server.Access", lambda *_: Access("0.0.0.0", "0.0.0.0"))
    with serving(moment, config) as server:
        assert page.goto(f"http://127.0.0.1:{server.port}/").status == 403
        page.goto(f"http://127.0.0.1:{server.port}/{server.access.query}")
        expect(page.locator("#large img")).to_be_visible()
        type_edge(page, "Left", "20")
        page.click("#save")
        expect(page.locator("#outcome")).to_contain_text("saved and in use")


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
