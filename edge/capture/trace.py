"""Eyelid traces: CSV files of times and lid gaps, as a source of observations."""

import csv
import gzip
import math
import zlib
from array import array
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from edge.errors import InputError
from edge.observations import Eye, EyeState, Observation

COLUMNS = ("t", "left", "right")
DELIMITERS = ",;\t|"
MISSING = frozenset({"", "-", "nan", "na", "n/a", "#n/a", "null", "none"})
MAX_BYTES = 200_000_000  # unpacked; a day at 60 rows a second is about 120 MB
MAX_LINE_CHARACTERS = 100_000
MAX_TITLE_LINES = 100
MAX_SECONDS = 1e10
SLOWEST_STEP_S = 1.0
NEW_DRIVER_AFTER_S = 30.0
SETTLING_S = 1.0
SURELY_SHUT = 0.2  # of the gap that the trace's open eyes reach


def read_trace(path: Path) -> Iterator[Observation]:
    """Checks the whole file first, so that a bad line is reported before any event."""
    try:
        _check_size(path)
        opener = gzip.open if _is_packed(path) else open
        # Only digits and three names matter, so notes in any 8-bit encoding may pass.
        with opener(path, "rt", encoding="utf-8-sig", errors="replace", newline="") as file:
            table = _read_table(file)
        _check_times(table[:, 0])
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except (EOFError, zlib.error) as error:
        raise InputError(f"{path}: the gzip data is damaged or cut short") from error
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error
    return _observations(table)


def _is_packed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _check_size(path: Path) -> None:
    if _is_packed(path):
        with gzip.open(path) as file:
            size = file.seek(MAX_BYTES + 1)
    else:
        size = path.stat().st_size
    if size > MAX_BYTES:
        raise ValueError(f"a trace may be at most {MAX_BYTES // 10**6} MB, unpacked")


def _lines(file: TextIO) -> Iterator[str]:
    number = 0
    while line := file.readline(MAX_LINE_CHARACTERS + 1):
        number += 1
        if len(line) > MAX_LINE_CHARACTERS:
            raise ValueError(f"line {number}: longer than {MAX_LINE_CHARACTERS:,} characters")
        if "\0" in line:
            raise ValueError(f"line {number}: not UTF-8 text; save the trace as CSV UTF-8")
        yield line


def _find_header(lines: Iterator[str]) -> tuple[int, str, list[str]]:
    """The header's line number, delimiter and column names."""
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES), 1):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            names = [cell.strip().lstrip("# ").lower() for cell in cells]
            if set(COLUMNS) <= set(names):
                for name in COLUMNS:
                    if names.count(name) > 1:
                        raise ValueError(f"line {number}: two columns are named {name}")
                return number, delimiter, names
    raise ValueError("line 1: found no header that names the columns t, left and right")


def _read_table(file: TextIO) -> np.ndarray:
    """(rows, 3): time and the two gaps, NaN where unknown."""
    lines = _lines(file)
    header_line, delimiter, names = _find_header(lines)
    t_at, left_at, right_at = map(names.index, COLUMNS)
    width = len(names)
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    values = array("d")
    latest = -math.inf
    while True:
        try:
            row = next(rows, None)
            if row is None:
                break
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise ValueError(f"{len(row)} cells under a header of {width}")
                row += [""] * (width - len(row))
            t, left, right = _number(row[t_at]), _gap(row[left_at]), _gap(row[right_at])
            if math.isnan(t):
                if math.isnan(left) and math.isnan(right):
                    continue
                raise ValueError("t is empty")
            if t < latest:
                raise ValueError(f"t goes back from {latest} to {t}")
            if abs(t) > MAX_SECONDS:
                raise ValueError(f"t is {t:g}, which cannot be seconds")
        except (csv.Error, ValueError) as error:
            if str(error).startswith("line "):
                raise
            raise ValueError(f"line {header_line + rows.line_num}: {error}") from error
        latest = t
        values.extend((t, left, right))
    if not values:
        raise ValueError(f"line {header_line}: no rows follow the header")
    return np.frombuffer(values).reshape(-1, 3)


def _number(cell: str) -> float:
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        if cell.strip().lower() in MISSING:
            return math.nan
        raise ValueError(f"{cell[:40]!r} is not a number") from None
    if math.isinf(value):
        raise ValueError(f"{cell[:40]!r} is not a finite number")
    return value


def _gap(cell: str) -> float:
    gap = _number(cell)
    # Some trackers write -1 for "not found", which would read as a shut eye.
    if gap < 0:
        raise ValueError(f"the gap {gap:g} is negative; write 0 for shut, nothing for unknown")
    return gap


def _check_times(times: np.ndarray) -> None:
    step = np.median(np.diff(times)) if len(times) > 10 else SLOWEST_STEP_S
    if not 0 < step <= SLOWEST_STEP_S:
        raise ValueError(f"t usually rises by {step:g} a row; it must be seconds, with fractions")


def _observations(table: np.ndarray) -> Iterator[Observation]:
    """With no unit, eyes that are shut from the start show only against the rest of the file.

    So until each driver's eyes have been open for a moment, such gaps are marked CLOSED.
    """
    widest = np.fmax(table[:, 1], table[:, 2])
    widest = widest[~np.isnan(widest)]
    shut_gap = SURELY_SHUT * float(np.quantile(widest, 0.95)) if len(widest) else 0.0
    start = float(table[0, 0])
    driver, seen_at, previous, open_s = 0, 0.0, 0.0, 0.0
    for index, row in enumerate(table):
        t, left, right = row.tolist()
        t = round((t - start) * 1e6) / 1e6
        if left >= 0 or right >= 0:
            if t - seen_at > NEW_DRIVER_AFTER_S:
                driver, open_s = driver + 1, 0.0
            elif seen_at == previous and (left > shut_gap or right > shut_gap):
                open_s += t - previous
            seen_at = t
        previous = t
        limit = shut_gap if open_s < SETTLING_S else -1.0
        eyes = (_eye(left, limit), _eye(right, limit))
        yield Observation(t, index, eyes=eyes, driver=driver, gap_in_eye_distances=False)


def _eye(gap: float, shut_gap: float) -> Eye:
    if math.isnan(gap):
        return Eye(None, None, EyeState.UNKNOWN, None)
    return Eye(None, None, EyeState.CLOSED if gap <= shut_gap else EyeState.OPEN, gap)
