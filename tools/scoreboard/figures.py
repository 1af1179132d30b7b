"""The lines of the scoreboard: counted, printed, stored and compared."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from edge.office.evaluate.rules import match
from edge.office.evaluate.run import Span

Column = dict[str, tuple[float, float]]
"""Each line's count and total."""
PER_HOUR, IN_ALL = "an hour", "in all"
"""A line with one of these in its name has hours as its total. Any other is a share."""
RELEASE, PEER = "db3ce40", "mediapipe"
REFERENCES = Path(__file__).with_name("references")


class Failure(NamedTuple):
    trial: str
    t: float | None = None


@dataclass
class Figure:
    good: bool
    """Whether a higher count is better."""
    target: float | None
    count: float = 0
    total: float = 0
    failures: list[Failure] = field(default_factory=list)


class Board(dict[str, Figure]):
    def want(self, name: str, hit: bool, where: Failure, target: float | None = None) -> None:
        """One more case of a share that should be high."""
        self.add(name, hit, 1, [] if hit else [where], target, good=True)

    def avoid(self, name: str, hit: bool, where: Failure, target: float | None = None) -> None:
        """One more case of a share that should be low."""
        self.add(name, hit, 1, [where] if hit else [], target, good=False)

    def add(
        self,
        name: str,
        count: float,
        total: float,
        failures: list[Failure],
        target: float | None,
        good: bool,
    ) -> None:
        figure = self.setdefault(name, Figure(good, target))
        figure.count += count
        figure.total += total
        figure.failures += failures

    def f1(
        self,
        name: str,
        trial: str,
        found: list[Span],
        labelled: list[Span],
        slack: float,
        target: float | None,
    ) -> None:
        false, missed = match(found, labelled, slack)
        failures = [Failure(trial, sum(span) / 2) for span in false + missed]
        hits = len(found) - len(false)
        self.add(name, 2 * hits, len(found) + len(labelled), failures, target, good=True)

    def missed(self) -> list[str]:
        """The lines that fall short of their aim."""
        return [
            name
            for name, f in self.items()
            if f.total and f.target is not None
            if round(value(name, f.count, f.total) - f.target, 6) * (1 if f.good else -1) < 0
        ]

    def column(self) -> Column:
        return {name: (f.count, round(f.total, 4)) for name, f in self.items() if f.total}


def load_column(name: str) -> Column:
    path = REFERENCES / f"{name}.json"
    return json.loads(path.read_text()) if path.exists() else {}


def store_column(name: str, column: Column) -> None:
    lines = (f"  {json.dumps(k)}: {json.dumps(v)}" for k, v in column.items())
    (REFERENCES / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def value(name: str, count: float, total: float) -> float:
    if IN_ALL in name:
        return count
    return count / total * (1 if PER_HOUR in name else 100)


def cell(name: str, column: Column) -> str:
    if name not in column:
        return ""
    count, total = column[name]
    figure = value(name, count, total)
    if IN_ALL in name:
        return f"{count:.0f} in {60 * total:.1f} min"
    if PER_HOUR in name:
        return f"{figure:.1f} ({count:.0f} in {60 * total:.1f} min)"
    if "F1" in name or "AUC" in name:
        return f"{figure:.1f}" + f" ({count:.0f}/{total:.0f})" * ("F1" in name)
    return f"{figure:.1f}% ({count:.0f}/{total:.0f})"


def worse(board: Board, reference: Column, slack: float = 0.0) -> list[str]:
    """The lines that fall short of the reference by more than `slack` points."""
    ours = board.column()
    return [
        name
        for name in reference.keys() & ours.keys()
        if (value(name, *ours[name]) - value(name, *reference[name]))
        * (-1 if board[name].good else 1)
        > slack
    ]


def table(board: Board, columns: dict[str, Column]) -> str:
    """In Markdown. The first column is the board's own, and is held to the targets."""
    rows = [["", *columns, "Target"], ["---"] * (len(columns) + 2)]
    missed = board.missed()
    for name, figure in board.items():
        if not figure.total:
            continue
        target = ""
        if figure.target is not None:
            met = name not in missed
            target = f"{'≥' if figure.good else '≤'} {figure.target:g}{'' if met else ' MISSED'}"
        rows.append([name, *(cell(name, column) for column in columns.values()), target])
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
