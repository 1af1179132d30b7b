"""The lines of the scoreboard: counted, printed, stored and compared."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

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
        self.add(name, Figure(True, target, hit, 1, [] if hit else [where]))

    def avoid(self, name: str, hit: bool, where: Failure, target: float | None = None) -> None:
        """One more case of a share that should be low."""
        self.add(name, Figure(False, target, hit, 1, [where] if hit else []))

    def add(self, name: str, more: Figure) -> None:
        figure = self.setdefault(name, Figure(more.good, more.target))
        figure.count += more.count
        figure.total += more.total
        figure.failures += more.failures

    def shortfall(self, name: str, bar: float) -> float:
        figure = self[name]
        return (bar - value(name, figure.count, figure.total)) * (1 if figure.good else -1)

    def missed(self) -> list[str]:
        """The lines that fall short of their aim."""
        aims = {name: f.target for name, f in self.items() if f.total and f.target is not None}
        return [name for name, aim in aims.items() if self.shortfall(name, aim) > 1e-6]

    def worse(self, reference: Column, slack: float = 0.05) -> list[str]:
        """The lines that fall short of the reference by more than `slack` points."""
        both = sorted(reference.keys() & self.column().keys())
        return [n for n in both if self.shortfall(n, value(n, *reference[n])) > slack]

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
    return f"{figure:.1f}" if "AUC" in name else f"{figure:.1f}% ({count:.0f}/{total:.0f})"


def table(board: Board, columns: dict[str, Column]) -> str:
    """In Markdown. The first column is the board's own, and is held to the targets."""
    rows, missed = [["", *columns, "Target"], ["---"] * (len(columns) + 2)], board.missed()
    for name in board.column():
        aim, sign = board[name].target, "≥" if board[name].good else "≤"
        target = "" if aim is None else f"{sign} {aim:g}{' MISSED' if name in missed else ''}"
        rows.append([name, *(cell(name, column) for column in columns.values()), target])
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
