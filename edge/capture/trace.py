"""Eyelid traces: CSV files of times and lid gaps, as a source of observations."""

import csv
import gzip
import io
import math
import re
import zlib
from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from edge.capture.trace_levels import observations, open_gap
from edge.errors import naming
from edge.observations import Observation

COLUMNS = ("t", "left", "right")
DELIMITERS = ",;\t|"
UNIT = re.compile(r"[(\[].*")  # as in "left (mm)"
MISSING = frozenset({"", "-", "na", "n/a", "#n/a", "null", "none"})
MAX_BYTES = 200_000_000  # unpacked
MAX_LINES = 3_000_000  # 13 hours at 60 rows a second
MAX_TITLE_LINES = 100
MAX_VALUE = 1e10
NEGATIVE_NOISE = 0.25  # of the open gap
NOT_FOUND = -1.0  # what some trackers write for a missing eye


def read_trace(path: Path) -> Iterator[Observation]:
    """Checks the whole file first, so that a bad line is reported before any event."""
    with naming(path), (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        try:
            data = file.read(MAX_BYTES + 1)
        except (EOFError, zlib.error) as error:
            raise ValueError("the gzip data is damaged or cut short") from error
        if len(data) > MAX_BYTES or max(map(data.count, b"\r\n")) > MAX_LINES:
            raise ValueError(f"at most {MAX_LINES:,} lines and {MAX_BYTES // 10**6} MB, unpacked")
        # Only digits and three names matter, so notes in any 8-bit encoding may pass.
        table = _read_table(io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace", ""))
        _check(table)
    return observations(table[:, 0] - table[0, 0], table[:, 1:3])


def _read_table(text: Iterator[str]) -> np.ndarray:
    """(rows, 4): the time, the two gaps (NaN where unknown) and the line number."""
    delimiter, names, header_line = _find_header(text)
    (t_at, left_at, right_at), width = map(names.index, COLUMNS), len(names)
    rows = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
    values = array("d")
    try:
        for row in rows:
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise ValueError(f"{len(row)} cells under a header of {width}")
                row += [""] * width
            cells = _number(row[t_at]), _number(row[left_at]), _number(row[right_at])
            values.extend((*cells, header_line + rows.line_num))
    except (csv.Error, ValueError) as error:
        raise ValueError(f"line {header_line + rows.line_num}: {error}") from error
    table = np.frombuffer(values).reshape(-1, 4)
    return table[~np.isnan(table[:, :3]).all(axis=1)]


def _find_header(text: Iterator[str]) -> tuple[str, list[str], int]:
    """The delimiter, the column names and their line."""
    for number, line in zip(range(1, MAX_TITLE_LINES + 1), text, strict=False):
        for delimiter in DELIMITERS:
            start = line[: csv.field_size_limit()]
            cells = next(csv.reader([start], delimiter=delimiter, skipinitialspace=True))
            names = [UNIT.sub("", cell).lstrip("#").strip().lower() for cell in cells]
            if set(COLUMNS) <= set(names):
                if twice := [name for name in COLUMNS if names.count(name) > 1]:
                    raise ValueError(f"line {number}: two columns are named {twice[0]}")
                return delimiter, names, number
    raise ValueError("no header names the columns t, left and right; save the trace as CSV UTF-8")


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        if cell.strip().lower() in MISSING:
            return math.nan
        raise ValueError(f"{cell[:40]!r} is not a number") from None


def _check(table: np.ndarray) -> None:
    def refuse(wrong: np.ndarray, why: str) -> None:
        if wrong.any():
            raise ValueError(f"line {table[np.argwhere(wrong)[0, 0], 3]:.0f}: {why}")

    if not len(table):
        raise ValueError("no rows follow the header")
    times, gaps = table[:, 0], table[:, 1:3]
    refuse(np.isnan(times), "t is empty")
    refuse(abs(times) > MAX_VALUE, "t is so large that it cannot be seconds")
    refuse(abs(gaps) > MAX_VALUE, "the gap is too large")
    refuse(np.diff(times, prepend=times[0]) < 0, "t goes back")
    # Milliseconds, or times cut to whole seconds, would hide every closure.
    if len(times) > 10 and not 0 < (step := np.median(np.diff(times))) <= 1:
        raise ValueError(f"t usually rises by {step:g} a row; it must be seconds, with fractions")
    refuse(
        (gaps < -NEGATIVE_NOISE * open_gap(times, gaps)) | (gaps == NOT_FOUND),
        "the gap is negative; write 0 for a shut eye and nothing for an unknown one",
    )
