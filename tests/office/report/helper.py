import csv
import json
import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from html import unescape
from pathlib import Path

from click.testing import CliRunner

from edge.cli import main

SAMPLES = Path(__file__).parent / "samples"
FORMAT_1 = (Path(__file__).parents[2] / "outputs" / "journal" / "journal_format_1.sql").read_text()
MONDAY = datetime(2026, 3, 9, tzinfo=UTC).timestamp()
HOUR, DAY = 3600, 86_400


def status(t, state="attentive", mode="infrared", **fields):
    figures = {"perclos": 0.01, "drowsiness": 0.1, "coverage": 1.0, "blink_rate": 15.0}
    return {"type": "status", "t": t, "state": state, "mode": mode, **figures, **fields}


def seconds(first, last, **fields):
    return [status(t, **fields) for t in range(first, last + 1)]


def alert(t, kind, phase, **fields):
    return {"type": "alert", "t": t, "kind": kind, "phase": phase, **fields}


def spell(t, kind, lasting, **fields):
    end = alert(t + lasting, kind, "end", duration=lasting, **fields)
    return [alert(t, kind, "start", **fields), end]


def closure(t, shut_s, **fields):
    """Eyes that shut at `t`, with every stage that they reach."""
    stages = {"microsleep": 1, "sleep": 3, "unresponsive": 6}
    stages = {kind: after for kind, after in stages.items() if after < shut_s}
    return [
        *(alert(t + s, k, "start", evidence={"closed_s": s}, **fields) for k, s in stages.items()),
        *(alert(t + shut_s, k, "end", duration=shut_s, **fields) for k in reversed(stages)),
    ]


def summary(t, source="camera", **fields):
    figures = {"frames": 1, "cpu_ms_per_frame": 0.2}
    return {"type": "summary", "t": t, **figures, "source": source, **fields}


def in_order(*events):
    return sorted(events, key=lambda event: event["t"])


def drive(length, *alerts, source="camera"):
    """An attentive driver, but for the alerts."""
    return [*in_order(*seconds(1, length), *alerts), summary(length, source)]


def minutes(first, last, **fields):
    usual = {"type": "minute", "driving_s": 60, "drowsiness": 0.1, "speed_kmh": 80}
    return [{**usual, "t": 60 * n, "start": 60 * n - 60, **fields} for n in range(first, last + 1)]


def sign_of_life(t, state, **fields):
    return {"type": "unit", "t": t, "state": state, **fields}


def records(device, began, *events, **fields):
    """One run's events, labelled as a unit labels them. `began` counts from MONDAY."""
    labelled, counts = [], {}
    for event in in_order(*events):
        seq = counts[event["type"]] = counts.get(event["type"], 0) + 1
        now = datetime.fromtimestamp(MONDAY + began + event["t"], UTC).isoformat()
        label = {"device": device, "boot": f"{began:x}", "seq": seq, "system_time": now, "trip": 1}
        labelled.append({"type": None, **label, "source": "camera", **fields, **event})
    return labelled


def shift(device, began, length_min, *alerts, **fields):
    """A drive that ends with the ignition going off."""
    parked = sign_of_life(60 * length_min + 1, "parked")
    return records(device, began, *minutes(1, length_min), *alerts, parked, **fields)


def lines(events):
    return "".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events)


def old_journal(path, alerts):
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(FORMAT_1 + "DELETE FROM alerts;")
        for record in alerts:
            stored = {key: value for key, value in record.items() if key != "trip"}
            row = record["boot"], record["seq"], lines([stored | {"kernel_boot": "k", "uptime": 1}])
            db.execute("INSERT INTO alerts (boot, seq, alert) VALUES (?, ?, ?)", row)
    return path


def report(*arguments):
    return CliRunner().invoke(main, ["report", "--timezone", "UTC", *map(str, arguments)])


def page_of(folder, events, *options):
    """The page for a list of events, a file's bytes, or a file."""
    path = events if isinstance(events, Path) else folder / "trip.jsonl"
    if path is not events:
        path.write_bytes(events if isinstance(events, bytes) else lines(events).encode())
    result = report(path, "-o", folder / "page.html", *options)
    assert result.exit_code == 0, result.exception or result.stderr
    return (folder / "page.html").read_text(encoding="utf-8")


def table(folder, name, *columns):
    with (folder / "page-files" / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
        return [tuple(row[column] for column in columns) for row in csv.DictReader(file)]


def text(page, section=None):
    """What a reader sees, in the whole page or in one section."""
    pattern = rf'<(\w+) id="{section}".*?</\1>' if section else "<body>.*"
    found = re.search(pattern, page, re.DOTALL)
    return " ".join(unescape(re.sub("<[^>]*>", " ", found[0])).split()) if found else ""


def headline(page):
    tone, words = re.search(r'id="verdict" class="(\w+)">\s*<h2>(.*?)</h2>', page, re.S).groups()
    return tone, " ".join(unescape(words).split())
