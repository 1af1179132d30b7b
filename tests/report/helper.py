import json
import re
from html import unescape

from edge.report.page import render
from edge.report.reading import EventFile


def status(t, state="attentive", mode="infrared", **fields):
    figures = {"perclos": 0.01, "drowsiness": 0.1, "coverage": 1.0, "blink_rate": 15.0}
    return {"type": "status", "t": t, "state": state, "mode": mode, **figures, **fields}


def seconds(first, last, **fields):
    return [status(t, **fields) for t in range(first, last + 1)]


def alert(t, kind, phase, **fields):
    return {"type": "alert", "t": t, "kind": kind, "phase": phase, **fields}


def summary(t, source="camera"):
    return {"type": "summary", "t": t, "frames": 1, "cpu_ms_per_frame": 0.2, "source": source}


def drive(length, *alerts, source="camera"):
    """An attentive driver, but for the alerts."""
    return [*sorted([*seconds(1, length), *alerts], key=lambda e: e["t"]), summary(length, source)]


def lines(events):
    return "".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events)


def page_of(folder, events):
    path = folder / "trip.jsonl"
    path.write_bytes(events if isinstance(events, bytes) else lines(events).encode())
    return render(EventFile(path))


def text(page, section=None):
    """What a reader sees, in the whole page or in one section."""
    pattern = rf'<(\w+) id="{section}".*?</\1>' if section else "<body>.*"
    found = re.search(pattern, page, re.DOTALL)
    return " ".join(unescape(re.sub("<[^>]*>", " ", found[0])).split()) if found else ""
