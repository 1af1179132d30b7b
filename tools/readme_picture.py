"""Make the README's pictures: the live view and the office in Chromium, with simulated drivers.

python -m tools.readme_picture
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

IMAGES = Path(__file__).parents[1] / "docs" / "images"
# For each picture: the command that serves the page, and what must be on it.
PICTURES = {
    "live-view.png": ("aim --source sim --config {}", ["#advice .good", "#alerts .microsleep"]),
    "office.png": ("office", [f"#attention li:has-text('{w}')" for w in ("Asleep", "Silent")]),
}


def main() -> None:
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        (config := Path(folder, "lidwatch.toml")).write_text("device.id = 'truck-01'")
        for name, (arguments, wanted) in PICTURES.items():
            words = [word.format(config) for word in arguments.split()]
            command = [sys.executable, "-m", "edge", *words, "--port", "0"]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
                try:
                    assert server.stdout
                    page = browser.new_page(viewport={"width": 1200, "height": 820})
                    page.goto(server.stdout.readline().strip())
                    for selector in wanted:
                        page.wait_for_selector(selector, timeout=120_000)
                    page.screenshot(path=IMAGES / name)
                    page.close()
                finally:
                    server.terminate()


if __name__ == "__main__":
    main()
