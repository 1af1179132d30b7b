"""Reads `spans.csv`: what the driver did, and when, in each video of a folder."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from edge.errors import InputError
from edge.office.evaluate.run import Span

COLUMNS = ("file", "kind", "start", "end")
KINDS = ("shut", "yawn", "busy", "away", "down", "hidden", "blink", "phone_ear", "phone_hand")
SURE = dict.fromkeys(("", "yes", "y", "true", "1"), True)
SURE |= dict.fromkeys(("no", "n", "false", "0"), False)
TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?((?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d\d?)?) ?s?")
UNIT = re.compile(r"\s*[(\[]s(ec(onds)?)?[)\]]$")
MAX_BYTES, MAX_TITLE_LINES = 20_000_000, 100
SHORTEST_S = 0.03
"""A span that is shorter than a frame was written with a mark between the thousands."""


class Label(NamedTuple):
    kind: str
    start: float
    end: float
    sure: bool = True
    line: int = 0


class Labels(list[Label]):
    """One video's. All other time is awake, with the eyes on the road."""

    def sure(self, *kinds: str) -> list[Span]:
        """The spans that the monitor must answer."""
        return _joined([(s.start, s.end) for s in self if s.kind in kinds and s.sure])

    def possible(self, *kinds: str) -> list[Span]:
        """The spans that excuse an alert: the sure ones and the others."""
        return _joined([(s.start, s.end) for s in self if s.kind in kinds])


def _joined(spans: list[Span]) -> list[Span]:
    """Rows that overlap tell of one event."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            start, end = joined[-1][0], max(end, joined.pop()[1])
        joined.append((start, end))
    return joined


def read_spans(path: Path) -> defaultdict[str, Labels]:
    """By the video's name under the folder."""
    labels: defaultdict[str, Labels] = defaultdict(Labels)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it may have at most {MAX_BYTES // 10**6} MB")
        with path.open(encoding="utf-8-sig", newline="") as text:
            for line, row in _rows(text):
                try:
                    if any("://" in row.get(name, "") for name in (*COLUMNS, "sure")):
                        # It is not repeated, since it may hold a password.
                        raise ValueError("it holds an address; name a video in the folder")
                    labels[_file(row["file"])].append(_label(row, line))
                except ValueError as error:
                    raise ValueError(f"line {line}: {error}") from None
    except UnicodeError:
        raise InputError(f"{path}: it is not UTF-8 text; save it as CSV UTF-8") from None
    except (OSError, ValueError, csv.Error) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    return labels


def _rows(text: Iterator[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row that is not empty or a comment, after its line number."""
    delimiter, names, header_line = _header(text)
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
    for row in reader:
        cells, line = [cell.strip() for cell in row], header_line + reader.line_num
        if not any(cells) or (cells[0].startswith("#") and not any(cells[1:])):
            continue
        if any(cells[len(names) :]):
            raise ValueError(f"line {line} has more cells than the header; write 1.5, not 1,5")
        yield line, dict(zip(names, cells + [""] * len(names), strict=False))


def _header(text: Iterator[str]) -> tuple[str, list[str], int]:
    for number, line in zip(range(1, MAX_TITLE_LINES + 1), text, strict=False):
        for delimiter in ",;\t|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            names = [UNIT.sub("", cell.strip().lower()) for cell in cells]
            if set(COLUMNS) <= set(names):
                if twice := [name for name in (*COLUMNS, "sure") if names.count(name) > 1]:
                    raise ValueError(f"line {number}: two columns are named {twice[0]}")
                return delimiter, names, number
    raise ValueError("no header names the columns file, kind, start and end")


def _file(cell: str) -> str:
    if not cell:
        raise ValueError("the file is not named")
    return str(PurePosixPath(cell.replace("\\", "/")))


def _label(row: dict[str, str], line: int) -> Label:
    kind, sure = row["kind"].lower(), row.get("sure", "").lower()
    if kind not in KINDS:
        raise ValueError(f"{row['kind'][:40]!r} is not a kind; use one of {', '.join(KINDS)}")
    if sure not in SURE:
        raise ValueError(f"sure must be yes or no, not {row['sure'][:40]!r}")
    start, end = _seconds(row, "start"), _seconds(row, "end")
    if end < start:
        raise ValueError(f"the span ends at {end:g} s, before it starts at {start:g} s")
    if 0 < end - start < SHORTEST_S:
        raise ValueError(f"the span lasts only {end - start:.3f} s; write 2400, not 2,400 or 2.400")
    return Label(kind, start, end, SURE[sure], line)


def _seconds(row: dict[str, str], column: str) -> float:
    if not (parts := TIME.fullmatch(row[column].replace(",", "."))):
        raise ValueError(f"{column} is {row[column][:40]!r}; write a time such as 75.5 or 1:15.5")
    hours, minutes, seconds = (float(part or 0) for part in parts.groups())
    return 3600 * hours + 60 * minutes + seconds
