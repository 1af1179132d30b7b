"""Reading the store back as the runs that `lidwatch report` would make of the same records."""

import sqlite3
from collections.abc import Iterable, Iterator
from itertools import chain

import msgspec

from edge.office.history.episodes import Episode
from edge.office.history.reading import USED_TYPES, Entry
from edge.office.history.runs import Run, read_runs
from edge.office.service.store import Store

BAD_RECORD = (
    msgspec.DecodeError,
    ValueError,
    TypeError,
    ArithmeticError,
    LookupError,
    RuntimeError,
)
"""What one unit's nonsense may raise. It must not stop the office for the others."""
EVIDENCE_S = 3600.0
REVIEWS = """SELECT json_object('type', 'review', 't', t, 'device', device, 'boot', boot,
    'seq', seq, 'verdict', verdict) FROM episodes WHERE verdict != ''"""
"""The verdicts, as records."""

decode_entry = msgspec.json.Decoder(Entry).decode


def entries(rows: Iterable[sqlite3.Row]) -> Iterator[Entry]:
    return (entry for row in rows if (entry := decode_entry(row[0])).type in USED_TYPES)


def runs_since(store: Store, device: str, since: float, with_curves: bool = False) -> list[Run]:
    """A unit that has sent nothing since then gets the end of its last run."""
    boots = store.rows(
        "SELECT boot FROM runs WHERE device = ? AND last >= ? ORDER BY first", device, since
    )
    if not boots:
        return present_run(store, device)
    sql = """SELECT record FROM records WHERE device = ? AND boot = ? AND received >= ?
        AND (? OR type != 'curves')"""
    rows = (row for (boot,) in boots for row in store.run(sql, device, boot, since, with_curves))
    reviews = store.rows(f"{REVIEWS} AND device = ?", device)
    return _runs(store, device, entries(chain(rows, reviews)), with_clips=with_curves)


def present_run(store: Store, device: str) -> list[Run]:
    """Just enough of the latest run to tell whether it is on the road, parked or lost."""
    boot = store.value("SELECT boot FROM units WHERE device = ?", device)
    sql = "SELECT record FROM records WHERE (device, boot, type) = (?, ?, ?) ORDER BY seq DESC"
    kinds = ("minute", "trip", "unit")
    rows = [row for kind in kinds for row in store.rows(f"{sql} LIMIT 1", device, boot, kind)]
    return _runs(store, device, entries(rows))


def episodes_around(store: Store, listed: sqlite3.Row) -> tuple[Episode | None, list[Episode]]:
    """A row of `episodes` with its curves and clips, and all the episodes of its run."""
    sql = """SELECT record FROM records WHERE device = ?1 AND boot = ?2
        AND type IN ('alert', 'curves') AND (type = 'alert' OR abs(t - ?3) < ?4)"""
    rows = store.rows(sql, listed["device"], listed["boot"], listed["t"], EVIDENCE_S)
    rows += store.rows(f"{REVIEWS} AND device = ? AND boot = ?", listed["device"], listed["boot"])
    runs = read_runs([(None, entries(rows))], [store.clip_folder(listed["device"])])
    episodes = [episode for run in runs for episode in run.episodes]
    own = (e for e in episodes if any(entry.seq == listed["seq"] for entry in e.entries))
    return next(own, None), episodes


def as_capture(store: Store) -> Iterator[bytes]:
    """Every record and verdict, one on a line, for `lidwatch report` or another program."""
    # The state has the seconds since the last minute's record, which a dead unit never sends.
    sql = "SELECT record FROM records UNION ALL SELECT state FROM units WHERE state NOT NULL"
    for (record,) in store.run(sql):
        yield record.replace(b"\r", b" ").replace(b"\n", b" ") + b"\n"
    for (review,) in store.run(REVIEWS):
        yield f"{review}\n".encode()
    for unit in store.run("SELECT device, availability FROM units WHERE availability NOT NULL"):
        yield "lidwatch/{}/availability {}\n".format(*unit).encode()


def _runs(
    store: Store, device: str, records: Iterable[Entry], with_clips: bool = False
) -> list[Run]:
    """What the broker retains comes last, as it would at the end of a capture."""

    def with_retained() -> Iterator[Entry]:
        yield from records
        unit = store.row("SELECT state, boot, availability FROM units WHERE device = ?", device)
        state = unit["state"] and decode_entry(unit["state"])
        if state and state.boot == unit["boot"]:
            yield state
        if unit["availability"]:
            yield Entry(unit["availability"], 0.0, boot=unit["boot"])

    return read_runs([(None, with_retained())], [store.clip_folder(device)] * with_clips)
