"""The trip and fleet pages in Chromium: on a desk, on a phone, at 200% zoom, and in the dark."""

import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from tests.office.report.helper import DAY, HOUR, alert, closure, old_journal, page_of, shift, spell
from tests.office.report.week import invented_trip, write_events

MARKUP = '</title></span><img src=x onerror="document.title=1">&amp;' + "W" * 60
VIEWS = [(1280, "light"), (360, "dark"), (180, "light")]  # 180 is a phone at 200%.

# Whatever is wider than the screen, too small, or too faint by WCAG's 4.5 to 1.
UNREADABLE = """() => {
  const canvas = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true});
  const paint = colour => {
    canvas.clearRect(0, 0, 1, 1); canvas.fillStyle = colour; canvas.fillRect(0, 0, 1, 1);
    return [...canvas.getImageData(0, 0, 1, 1).data];
  };
  const light = rgb => [0.2126, 0.7152, 0.0722].reduce(
    (sum, weight, i) => sum + weight * ((rgb[i] / 255 + 0.055) / 1.055) ** 2.4, 0.05);
  const behind = e => {
    const colour = paint(getComputedStyle(e).backgroundColor);
    return colour[3] ? colour : behind(e.parentElement);
  };
  document.querySelectorAll('details').forEach(details => details.open = true);
  return [...document.querySelectorAll('body *')].filter(e => {
    const box = e.getBoundingClientRect(), style = getComputedStyle(e);
    if (!box.width || ![...e.childNodes].some(n => n.nodeType == 3 && n.data.trim())) return false;
    const ratio = light(paint(style.color)) / light(behind(e));
    return box.left < 0 || box.right > innerWidth || parseFloat(style.fontSize) < 12
      || Math.max(ratio, 1 / ratio) < 4.5;
  }).map(e => e.outerHTML);
}"""


def show(page, folder, events):
    page_of(folder, events)
    page.goto((folder / "page.html").as_uri())


def check_every_view(page, name):
    for width, scheme in VIEWS:
        page.set_viewport_size({"width": width, "height": 740})
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate(UNREADABLE) == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert (paper == "rgb(255, 255, 255)") == (scheme == "light")
        if folder := os.environ.get("LIDWATCH_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}-{width}-{scheme}.png"), full_page=True)


def test_a_trip_can_be_read_anywhere_and_needs_nothing_from_outside(page, tmp_path):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    show(page, tmp_path, write_events(tmp_path / "e", invented_trip(5)))
    assert len(fetched) == 1
    page.click("#verdict a[href='#worst']")
    assert page.locator("#worst h2").bounding_box()["y"] < 200
    page.click("#worst .files a >> nth=-1")
    assert page.locator(".alert:has(:target) .curves").first.is_visible()
    check_every_view(page, "trip")
    lids = page.locator(".curves .line").first.bounding_box()
    assert lids["width"] > 140
    assert lids["height"] > 30


def test_the_fleet_page_leads_to_each_trip_and_names_stay_text(page, tmp_path):
    odd = alert(2, MARKUP, "start", evidence={MARKUP: MARKUP, "cause": MARKUP})
    fault = spell(9, "hardware_fault", 9, evidence={"cause": MARKUP})
    events = shift(MARKUP, 3 * HOUR, 70, odd, *fault, *closure(50, 9), driver_id=MARKUP)
    for n in range(12):
        alerts = *closure(90, n / 2 + 1.5), *spell(300, "drowsy", 60), *spell(9, "distracted", 4)
        events += shift(f"cab{n}", DAY + n * HOUR, 90 + 9 * n, *alerts, driver_id=f"Driver {n}")
    show(page, tmp_path, events)
    check_every_view(page, "fleet")
    assert page.locator("img").count() == 0
    page.click("#drivers a:has-text('WWW')")
    assert page.inner_text("#name") == MARKUP
    check_every_view(page, "driver")
    page.click("#trips a")
    assert page.inner_text("#device") == page.inner_text("#driver") == MARKUP
    assert page.title() == f"Trip report: {MARKUP}"
    assert page.locator("img").count() == 0
    check_every_view(page, "markup")
    page.click("nav a")
    assert page.title() == "Fleet report"


def test_a_clip_beside_the_journal_plays_in_its_alerts_row(page, tmp_path):
    (tmp_path / "clips").mkdir()
    clip = tmp_path / "clips" / "a_45000_55000.webm"
    video = cv2.VideoWriter(str(clip), cv2.VideoWriter.fourcc(*"VP80"), 5, (64, 48))
    for level in range(50):
        video.write(np.full((48, 64, 3), 5 * level, np.uint8))
    video.release()
    alerts = [r for r in shift("cab", 10, 9, *closure(50, 4), *closure(200, 2)) if "kind" in r]
    show(page, tmp_path, old_journal(tmp_path / "journal.sqlite", alerts))
    assert page.locator("video").count() == page.locator("#a1 video").count() == 1
    # The eyes shut 5 s into the clip.
    page.wait_for_function("() => document.querySelector('video').currentTime == 4")
    page.locator("video").evaluate("video => { video.muted = true; return video.play(); }")
    assert page.locator("video").evaluate("video => video.duration") == pytest.approx(10, abs=0.3)


def test_on_a_phone_the_verdict_gives_the_time_and_each_link_opens_its_row(page, tmp_path):
    lists = dict.fromkeys(["left", "right", "yaw", "pitch"], (1, 0, 0)) | {"eyes": "occ"}
    glances = [e for n in range(12) for e in spell(3000 + 20 * n, "distracted", 4)]
    curves = [
        {"type": "curves", "t": t + 3, "times": [t, t + 1, t + 2], **lists} for t in (3000, 3300)
    ]
    page.set_viewport_size({"width": 360, "height": 640})
    show(page, tmp_path, shift("a", 2 * HOUR, 90, *glances, *closure(3300, 4), *curves))
    expect(page.get_by_text("It was at 02:55:01 and lasted 4 s.")).to_be_in_viewport(ratio=1)
    page.click("#worst .files a >> nth=0")
    expect(page.locator(".alert:has(#a1) summary")).to_be_in_viewport(ratio=1)
    expect(page.locator("#a1 .key .lids")).to_have_text("How open the eyes are")
    expect(page.locator("#a1 svg").first).to_be_in_viewport(ratio=1)
    page.goto("about:blank")
    page.goto((tmp_path / "page.html").as_uri() + "#a1")  # As from the fleet's page or the CSV.
    expect(page.locator("#a1 svg").first).to_be_in_viewport(ratio=1)
