"""Both pages are tested here, so that Chromium starts only once."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)

SCREENS = {
    "phone": {"width": 360, "height": 740},
    "landscape": {"width": 568, "height": 320},
    "desktop": {"width": 1280, "height": 800},
}


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@pytest.fixture
def page(browser):
    page, errors = browser.new_page(), []
    page.on("pageerror", errors.append)
    yield page
    page.close()
    assert not errors


@pytest.fixture(params=SCREENS)
def screen(request, page):
    """Sizes the page. Call it to check that all fits; LIDWATCH_SCREENSHOTS keeps a picture."""
    page.set_viewport_size(SCREENS[request.param])

    def check(name):
        if folder := os.environ.get("LIDWATCH_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{name}-{request.param}.png"), full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    return check
