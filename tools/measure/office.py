"""What `lidwatch office` costs with a large fleet on the road and a month stored.

One simulated month is stored as usual and then copied under each unit's name. One connection
then publishes for every unit, through a real Mosquitto, while Chromium opens the fleet's page.
"""

import argparse
import json
import math
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import ClassVar

import numpy as np
from playwright.sync_api import sync_playwright

from edge.office.demo.past import HEALTH, HOUR_S, store_days
from edge.office.service.office import Office
from edge.office.settings import load_office_settings
from tools.measure.delivery_rig import LOOPBACK, Mosquitto, Subscriber, killed_at_exit, wait_until

NAME, DRIVER = "truck-0000", "card-0000"
DAYS, SHIFT_HOURS = 30, 10
ALARMS_A_SECOND = 3
"""Ten times what 1,000 trucks would raise, so that a short run has a 99th percentile."""


class Hook(BaseHTTPRequestHandler):
    told: ClassVar[list[tuple[str, float]]] = []

    def do_POST(self) -> None:
        title = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["title"]
        self.told.append((title.partition(":")[0], time.monotonic()))
        self.send_response_only(200)
        self.end_headers()


def store_month(config: Path, units: int) -> list[str]:
    office = Office(load_office_settings(config))
    store, names = office.store, [f"truck-{number:04d}" for number in range(units)]
    office.notices.people = ()
    store_days(office.intake, NAME, DRIVER, time.time() - 2 * HOUR_S, DAYS, SHIFT_HOURS)
    office.counting.count(NAME)
    _, stamp, history = store.row("SELECT * FROM histories")
    store.run("PRAGMA journal_mode = OFF")  # Only to copy faster.
    store.run("PRAGMA synchronous = OFF")
    record = "CAST(replace(replace(record, ?2, ?1), ?3, ?4) AS BLOB)"
    copies = {
        "records": f"?1, boot, type, seq, t, received, {record}",
        "runs": "?1, boot, first, last",
        "units": "?1, heard, boot, availability, state, retired, revision, asked, answer",
        "episodes": "NULL, ?1, boot, seq, t, raised, kind, alarm, muted, closed, lasted, ?4, "
        "source, has_clip, verdict",
    }
    for name in names[1:]:
        driver = DRIVER[:-4] + name[-4:]
        with store.writing():
            for table, columns in copies.items():
                sql = f"INSERT INTO {table} SELECT {columns} FROM {table} WHERE device = ?2"
                store.run(f"{sql} AND ?4 != ?3", name, NAME, DRIVER, driver)
            own = history.replace(NAME.encode(), name.encode())
            own = own.replace(DRIVER.encode(), driver.encode())
            store.run("INSERT INTO histories VALUES (?, ?, ?)", name, stamp, own)
    print(f"Stored: {store.value('SELECT count(*) FROM records WHERE device = ?', NAME) * units:,}")
    store.run("PRAGMA journal_mode = WAL")
    os.sync()
    office.__exit__()
    return names


def drive(port: int, names: list[str], seconds: int, raised: dict[str, float]) -> None:
    """Each unit sends its state every 30 s and a record every minute. Some sleep, once each."""
    began, sleepers = time.monotonic(), random.Random(1).sample(names, len(names))
    health = {name: getattr(HEALTH, name) for name in ("software", "models", "settings", "remote")}

    def send(name: str, leaf: str, seq: int, **fields: object) -> None:
        label = {"type": leaf.replace("state", "status"), "t": time.monotonic() - began + 60}
        label |= {"device": name, "boot": "0a", "seq": seq, "source": "camera", "trip": 1}
        label |= {"system_time": datetime.now(UTC).isoformat(), "speed_kmh": 80}
        payload = json.dumps(label | fields | {"driver_id": DRIVER[:-4] + name[-4:]})
        fleet.client.publish(f"lidwatch/{name}/{leaf}", payload, leaf != "state", leaf == "state")

    with Subscriber(port, "nothing") as fleet:
        for step in range(seconds * len(names) // 30):
            time.sleep(max(began + (due_s := step * 30 / len(names)) - time.monotonic(), 0))
            turn, name = step // len(names), names[step % len(names)]
            if not turn:
                fleet.client.publish(f"lidwatch/{name}/availability", "online", 1, True)
            send(name, "state", 0, state="attentive", coverage=0.99, picture="good", health=health)
            if (turn + step % len(names)) % 2:
                send(name, "minute", turn // 2 + 1, driving_s=60, coverage=0.99, picture="good")
            if len(raised) < due_s * ALARMS_A_SECOND and sleepers:
                raised[sleeper := sleepers.pop()] = time.monotonic()
                send(sleeper, "alert", 1, kind="microsleep", phase="start", age=0, age_exact=True)
                send(sleeper, "alert", 2, kind="microsleep", phase="end", duration=1.5)
        fleet.client.publish("end", qos=1).wait_for_publish(60)  # Or the last would be cut off.


def processor_s(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def measure(folder: Path, stack: ExitStack, units: int, seconds: int) -> bool:
    options = "persistence true\nautosave_interval 1\nmax_queued_messages 0"
    broker, hook = stack.enter_context(Mosquitto(folder, options)), HTTPServer((LOOPBACK, 0), Hook)
    threading.Thread(target=hook.serve_forever, daemon=True).start()
    (config := folder / "office.toml").write_text(
        f'mqtt.url = "{broker.url}"\nnotify.urls = ["json://{LOOPBACK}:{hook.server_port}"]'
    )
    # First, so that the browser's own start is over when the page is timed.
    playwright = stack.enter_context(sync_playwright())
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    names, raised, page_s = store_month(config, units), dict[str, float](), []
    command = [sys.executable, "-m", "edge", "office", "--config", str(config), "--port", "0"]
    office = stack.enter_context(killed_at_exit(subprocess.Popen(command, stdout=subprocess.PIPE)))
    link = office.stdout.readline().decode().strip() if office.stdout else ""
    wait_until(lambda: any(b"lidwatch/#" in db.read_bytes() for db in folder.glob("mosq*.db")))
    road = threading.Thread(target=drive, args=[broker.port, names, seconds, raised])
    began, used_s = time.monotonic(), processor_s(office.pid)
    road.start()
    while road.is_alive():  # The page stays open in between, and refreshes itself.
        opened = time.monotonic()
        page.goto(link)
        page_s.append(time.monotonic() - opened)
        assert f"{units:,} vehicle" in page.inner_text("#figures header")
        road.join(20)
    cores = (processor_s(office.pid) - used_s) / (time.monotonic() - began)
    time.sleep(2)
    opened = time.monotonic()
    page.goto(f"{link}?all")
    print(f"The page with the whole rankings: {time.monotonic() - opened:.2f} s")
    assert page.locator("#vehicles tbody tr").count() == units
    status = Path(f"/proc/{office.pid}/status").read_text()
    megabytes, told = int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024, dict(Hook.told)
    delays = sorted(told.get(name, math.inf) - at for name, at in raised.items())
    median_s, late_s = np.percentile(delays, [50, 99], method="higher")
    print(f"Disk: {sum(f.stat().st_size for f in folder.rglob('office.sqlite*')) / 1e9:.1f} GB")
    print(f"Processor: {cores:.2f} of a core. Memory: {megabytes:.0f} MB at most")
    print(
        f"{len(Hook.told)} notifications of {len(raised)} alarms: median {median_s:.3f} s, ", end=""
    )
    print(f"99th percentile {late_s:.3f} s")
    print(f"The fleet page, opened {len(page_s)} times: {min(page_s):.2f} to {max(page_s):.2f} s")
    return cores < 0.5 and megabytes < 300 and max(late_s, *page_s) < 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--units", type=int, default=1000, help="each needs 8 MB in TMPDIR")
    parser.add_argument("--seconds", type=int, default=120)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        sys.exit(not measure(Path(folder), stack, options.units, options.seconds))


if __name__ == "__main__":
    main()
