"""Eyelid traces: CSV files of times and lid gaps, as a source of observations."""

import csv
import gzip
import math
import re
import zlib
from array import array
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge.errors import InputError
from edge.observations import Eye, EyeState, Observation

COLUMNS = ("t", "left", "right")
DELIMITERS = ",;\t|"
UNIT = re.compile(r"[(\[].*")  # as in "left (mm)"
MISSING = frozenset({"", "-", "nan", "na", "n/a", "#n/a", "null", "none"})
MAX_BYTES = 200_000_000  # unpacked
MAX_LINES = 3_000_000  # 13 hours at 60 rows a second
MAX_LINE_CHARACTERS = 100_000
MAX_TITLE_LINES = 100
MAX_SECONDS = 1e10
SLOWEST_STEP_S = 1.0
NEW_DRIVER_AFTER_S = 30.0
SETTLING_S = 2.0
SHUT_SHARE = 0.25  # of the trace's usual open gap
WIDE_QUANTILE = 0.99  # the eyes may be shut for nearly all of a trace
NOT_FOUND = -1.0  # what some trackers write for a missing eye


def read_trace(path: Path) -> Iterator[Observation]:
    """Checks the whole file first, so that a bad line is reported before any event."""
    packed = path.suffix.lower() == ".gz"
    try:
        _check_size(path, packed)
        opener = gzip.open if packed else open
        # Only digits and three names matter, so notes in any 8-bit encoding may pass.
        with opener(path, "rt", encoding="utf-8-sig", errors="replace", newline="") as file:
            lines = _Lines(file)
            try:
                table = _read_table(lines)
            except (csv.Error, ValueError) as error:
                raise InputError(f"{path}: line {max(lines.number, 1)}: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except (EOFError, zlib.error) as error:
        raise InputError(f"{path}: the gzip data is damaged or cut short") from error
    times, gaps, line_numbers = table[:, 0], table[:, 1:3], table[:, 3]
    _check_rate(path, times)
    shut_gap = SHUT_SHARE * _open_gap(gaps)
    # Noise takes a shut eye a little under zero. Anything else negative is not a gap.
    wrong = np.argwhere((gaps < -shut_gap) | (gaps == NOT_FOUND))
    if len(wrong):
        row, side = wrong[0]
        raise InputError(
            f"{path}: line {line_numbers[row]:.0f}: the gap {gaps[row, side]:g} is negative;"
            " write 0 for a shut eye and nothing for an unknown one"
        )
    return _observations(table[:, :3], shut_gap)


def _check_size(path: Path, packed: bool) -> None:
    if packed:
        with gzip.open(path) as file:
            size = file.seek(MAX_BYTES + 1)
    else:
        size = path.stat().st_size
    if size > MAX_BYTES:
        raise InputError(f"{path}: a trace may be at most {MAX_BYTES // 10**6} MB, unpacked")


class _Lines:
    """A file's lines, counted and held to the limits."""

    def __init__(self, file: TextIO) -> None:
        self.number = 0
        self._file = file

    def __iter__(self) -> Iterator[str]:
        while line := self._file.readline(MAX_LINE_CHARACTERS + 1):
            self.number += 1
            if "\0" in line:
                raise ValueError("not UTF-8 text; save the trace as CSV UTF-8")
            if len(line) > MAX_LINE_CHARACTERS:
                raise ValueError(f"longer than {MAX_LINE_CHARACTERS:,} characters")
            if self.number > MAX_LINES:
                raise ValueError(f"a trace may have at most {MAX_LINES:,} lines")
            yield line


def _find_header(text: Iterator[str]) -> tuple[str, list[str]]:
    """The delimiter and the column names."""
    for line in islice(text, MAX_TITLE_LINES):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            names = [UNIT.sub("", cell).lstrip("#").strip().lower() for cell in cells]
            if set(COLUMNS) <= set(names):
                for name in COLUMNS:
                    if names.count(name) > 1:
                        raise ValueError(f"two columns are named {name}")
                return delimiter, names
    raise ValueError("no header up to here names the columns t, left and right")


def _read_table(lines: _Lines) -> np.ndarray:
    """(rows, 4): the time, the two gaps (NaN where unknown) and the line number."""
    text = iter(lines)
    delimiter, names = _find_header(text)
    t_at, left_at, right_at = map(names.index, COLUMNS)
    width = len(names)
    values = array("d")
    latest = -math.inf
    for row in csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True):
        if len(row) != width:
            if "".join(row[width:]).strip():
                raise ValueError(f"{len(row)} cells under a header of {width}")
            row += [""] * (width - len(row))
        t, left, right = _number(row[t_at]), _number(row[left_at]), _number(row[right_at])
        if math.isnan(t):
            if math.isnan(left) and math.isnan(right):
                continue
            raise ValueError("t is empty")
        if t < latest:
            raise ValueError(f"t goes back from {latest} to {t}")
        if abs(t) > MAX_SECONDS:
            raise ValueError(f"t is {t:g}, which cannot be seconds")
        latest = t
        values.extend((t, left, right, lines.number))
    if not values:
        raise ValueError("no rows follow the header")
    return np.frombuffer(values).reshape(-1, 4)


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


def _check_rate(path: Path, times: np.ndarray) -> None:
    """Milliseconds, or times cut to whole seconds, would hide every closure."""
    if len(times) > 10 and not 0 < (step := np.median(np.diff(times))) <= SLOWEST_STEP_S:
        raise InputError(
            f"{path}: t usually rises by {step:g} a row; it must be seconds, with their fractions"
        )


def _open_gap(gaps: np.ndarray) -> float:
    """The usual gap of the rows in which an eye is open."""
    widest = np.fmax(gaps[:, 0], gaps[:, 1])
    widest = widest[widest >= 0]
    if len(widest) >= 3:
        # A tracker's wild value seldom lasts three rows.
        widest = sliding_window_view(widest, 3).min(axis=1)
    if not len(widest):
        return 0.0
    wide = np.quantile(widest, WIDE_QUANTILE)
    return float(np.quantile(widest[widest >= wide / 2], 0.5))


def _observations(table: np.ndarray, shut_gap: float) -> Iterator[Observation]:
    """With no unit, eyes that are shut from the start show only against the rest of the file.

    So until each driver's eyes have stayed open for a moment, gaps up to `shut_gap` are CLOSED.
    """
    start = float(table[0, 0])
    driver, seen_at, previous, open_s = 0, 0.0, 0.0, 0.0
    for index, row in enumerate(table):
        t, left, right = row.tolist()
        t = round((t - start) * 1e6) / 1e6
        if not (math.isnan(left) and math.isnan(right)):
            if t - seen_at > NEW_DRIVER_AFTER_S:
                driver, open_s = driver + 1, 0.0
            elif seen_at == previous and open_s < SETTLING_S:
                open_s = open_s + t - previous if left > shut_gap or right > shut_gap else 0.0
            seen_at = t
        previous = t
        limit = shut_gap if open_s < SETTLING_S else -math.inf
        eyes = (_eye(left, limit), _eye(right, limit))
        yield Observation(t, index, eyes=eyes, driver=driver, gap_in_eye_distances=False)


def _eye(gap: float, shut_gap: float) -> Eye:
    if math.isnan(gap):
        return Eye(None, None, EyeState.UNKNOWN, None)
    return Eye(None, None, EyeState.CLOSED if gap <= shut_gap else EyeState.OPEN, gap)
