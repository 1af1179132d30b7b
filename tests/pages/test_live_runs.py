"""The page left open on the real commands, as they start, change their region and end."""

import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.pages.test_aim_page import type_edge
from tests.unit.aim.test_command import trace
from tools.measure.delivery_rig import killed_at_exit


@contextmanager
def started(*arguments):
    """The process, and the link that it prints."""
    command = [sys.executable, "-m", "edge", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with killed_at_exit(subprocess.Popen(command, **pipes)) as process:
        yield process, next(line for line in process.stdout if line.startswith("http")).strip()


def test_an_open_page_follows_one_run_after_another(page, tmp_path):
    first = trace(tmp_path, 100).rename(tmp_path / "first.csv")
    with started("run", "--view", "--source", first) as (run, link):
        page.goto(link)
        expect(page.locator("#source")).to_contain_text("first.csv")
        run.terminate()
        expect(page.locator("#trouble.ended")).to_contain_text("lidwatch was stopped")
        run.communicate()
    with started("run", "--view", "--source", trace(tmp_path, 3)) as (run, second_link):
        assert second_link == link
        expect(page.locator("#source")).to_contain_text("lids.csv")
        run.communicate()
    page.wait_for_event("requestfailed")
    expect(page.locator("#trouble.ended")).to_contain_text("The video has ended.")


def test_a_right_region_is_judged_by_itself_and_not_by_the_wrong_one_before_it(page, tmp_path):
    (config := tmp_path / "s.toml").write_text("[seat]\nregion = [0.8, 0, 1, 1]\n")
    with started("aim", "--source", "sim", "--port", "0", "--config", config) as (_, link):
        page.goto(link)
        expect(page.locator("#advice")).to_contain_text("No face in the seat region")
        type_edge(page, "Left", "10")
        expect(page.locator("#advice")).to_contain_text("Well aimed")
    assert "0.8" in config.read_text()
