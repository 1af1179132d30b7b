import subprocess
import sys
from functools import reduce
from operator import xor
from pathlib import Path

from pynmeagps import NMEAReader

from edge.events import Alert, AlertKind, FrameEvent, Status
from edge.outputs.journal.reader import read_journal
from edge.outputs.journal.records import type_of
from tools.measure.delivery_rig import killed_at_exit

DOCS = Path(__file__).parents[2] / "docs"


def example(name, *arguments, **options):
    command = [sys.executable, DOCS / "examples" / name, *map(str, arguments)]
    return killed_at_exit(subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options))


def alert(t=7.0, kind="microsleep", phase="start", **fields):
    return Alert(t, AlertKind(kind), phase, **fields)


def status(t=1.0, state="attentive", **fields):
    return Status(t, state, 0.021, None, 0.99, 14.0, "visible", **fields)


def kept(journal, record_type="alert"):
    return [record for record in read_journal(journal).records if type_of(record) == record_type]


def frame(index=0):
    return FrameEvent(index / 30, index, "none", ())


def nmea(body):
    return b"$%b*%02X\r\n" % (body.encode(), reduce(xor, body.encode()))


def rmc(knots, valid="A", mode="A"):
    return nmea(f"GNRMC,081530.00,{valid},5130.1234,N,00007.5000,W,{knots},84.4,020127,,,{mode}")


def parsed(received, letter):
    """The fields of each whole $PLDW<letter> sentence, by an independent parser."""
    found = []
    for line in received.splitlines(keepends=True):
        if line.endswith(b"\r\n"):
            assert len(line) <= 82
            message = NMEAReader.parse(line, validate=1)  # Raises on a wrong checksum.
            if message.identity == f"PLDW{letter}":
                found.append(message.payload)
    return found
