"""Write docs/events.schema.json from the event types: `python -m tools.schema`."""

import json
from pathlib import Path
from typing import Any

import msgspec

from edge.events import Event
from edge.outputs.journal.records import (
    CurvesRecord,
    Damage,
    Minute,
    TripSummary,
    UnitReport,
    YawnRecord,
)
from edge.outputs.messages import PROTOCOL_VERSION, Heartbeat, SentAlert, State
from edge.outputs.remote.messages import Answer, Request

SCHEMA_FILE = Path(__file__).parents[1] / "docs" / "events.schema.json"


def build_schema() -> dict[str, Any]:
    records = (Minute, TripSummary, CurvesRecord, YawnRecord, UnitReport, Damage)
    types = [Event, SentAlert, State, Heartbeat, *records, Request, Answer]
    (line, *_), definitions = msgspec.json.schema_components(types)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"lidwatch events, protocol {PROTOCOL_VERSION}",
        "description": (
            "One line of standard output. For MQTT and JSON on a serial line, "
            "see the other types under $defs."
        ),
        "anyOf": line["anyOf"],
        "$defs": definitions,
    }


if __name__ == "__main__":
    SCHEMA_FILE.write_text(json.dumps(build_schema(), indent=2) + "\n")
