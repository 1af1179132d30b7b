"""`lidwatch evaluate` from start to end: progress, the list of errors, the files and the rates."""

import csv
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from edge.errors import InputError
from edge.monitor import Monitor
from edge.office.evaluate import folder, rates, rules
from edge.office.evaluate.labels import Labels
from edge.office.evaluate.rules import Finding, Measure
from edge.office.evaluate.run import FAULTS, Run
from edge.office.evaluate.sheets import Reel, clock
from edge.settings import Settings

log = logging.getLogger(__name__)

FINDINGS = "findings.csv"
HEADER = ("file", "t", "measure", "result", "delay_s", "detail", "sheet")
SHEET_NAME = re.compile(r"\d{4,}-(missed|late|false)-.*\.png")


@dataclass
class Evaluation:
    videos: Path
    settings: Settings
    speed_kmh: float | None
    output: Path
    with_sheets: bool
    found: list[Finding] = field(default_factory=list)
    scored: int = 0
    seconds: float = 0.0
    frames: int = 0
    frames_read: int = 0
    faults: int = 0
    sheets: int = 0

    def run(self) -> None:
        """A video that cannot be scored does not stop the others, but the run then fails."""
        videos = folder.labelled_videos(self.videos)
        Monitor(self.settings)  # Models that cannot be loaded are no fault of a video.
        if not any(videos.values()):
            log.warning("%s has no spans.csv with rows, so all drivers count as awake", self.videos)
        self._clear_output()
        with (self.output / FINDINGS).open("w", 1, "utf-8-sig", "replace", "") as file:
            table = csv.writer(file)
            table.writerow(HEADER)
            for number, (name, labels) in enumerate(videos.items(), 1):
                try:
                    table.writerows(self._score(name, labels, f"{number} of {len(videos)}"))
                except InputError as error:
                    log.error("%s", error)
        if self.scored:
            print(self._summary())
        if left_out := len(videos) - self.scored:
            raise InputError(f"{left_out} of {len(videos)} videos could not be scored")

    def _clear_output(self) -> None:
        """An earlier run's sheets would pass for this one's."""
        self.output.mkdir(parents=True, exist_ok=True)
        for path in self.output.iterdir():
            if SHEET_NAME.fullmatch(path.name):
                path.unlink()

    def _score(self, name: str, labels: Labels, place: str) -> list[tuple[str, ...]]:
        """Prints the video's errors, and returns its rows of the findings."""
        path, labelled = self.videos / name, (event.t for event in rules.findings(Run(), labels))
        reel = Reel(labelled) if self.with_sheets else None
        with _progress(f"Playing video {place}") as advance:
            run = folder.play(path, self.settings, self.speed_kmh, reel, advance)
        folder.check_length(path, run, labels)
        found = sorted(rules.findings(run, labels), key=lambda finding: finding.t)
        name = name.encode(errors="replace").decode()
        shown: dict[tuple[float, str], str] = {}  # One alarm can be false by two measures.
        rows: list[tuple[str, ...]] = []
        for finding in found:
            measure, t, result, detail, delay_s = finding
            if result and (t, detail) not in shown:
                shown[t, detail] = self._save_sheet(reel, name, run, finding) if reel else ""
                see = f" See {self.output / shown[t, detail]}" if reel else ""
                print(f"{name} at {clock(t)}, {result}: {detail}{see}", flush=True)
            sheet = shown[t, detail] if result else ""
            delay = "" if delay_s is None else f"{delay_s:.2f}"
            # A spreadsheet would take such a name for a formula.
            cell = f"./{name}" if name[0] in "=+-@" else name
            rows.append((cell, f"{t:.2f}", measure, result or "right", delay, detail, sheet))
        self.found += found
        self.scored += 1
        self.seconds += run.seconds
        self.frames += len(run.states)
        self.frames_read += run.frames_read
        self.faults += len(run.starts(*FAULTS))
        return rows

    def _save_sheet(self, reel: Reel, name: str, run: Run, error: Finding) -> str:
        self.sheets += 1
        stem = re.sub(r"[^\w-]+", "_", Path(name).stem)[:40]
        sheet = f"{self.sheets:04}-{error.wrong}-{stem}.png"
        (self.output / sheet).write_bytes(reel.sheet(name, run, error))
        return sheet

    def _summary(self) -> str:
        speed = "an unknown speed" if self.speed_kmh is None else f"{self.speed_kmh:g} km/h"
        rows = [("", "Count", "Rate", "95% interval")]
        rows += rates.rates(self.found, self.seconds / 3600)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = [
            f"\nScored {self.scored} video{'s' * (self.scored != 1)}, "
            f"{self.seconds / 60:.1f} minutes in all, at {speed}.\n",
            *("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows),
            f"\nThe eyes were read in {self.frames_read / self.frames:.1%} of the frames "
            f"({self.frames_read:,} of {self.frames:,}).",
            f"Alerts that the driver could not be seen: {self.faults}.",
            rates.delays(self.found, Measure.ON_TIME, "a closure alarm"),
            rates.delays(self.found, Measure.LOOK_WARNED, "distracted"),
            f"Every finding is in {self.output / FINDINGS}.",
        ]
        return "\n".join(filter(None, lines))


@contextmanager
def _progress(words: str) -> Iterator[folder.Advance]:
    """A bar on a terminal, and else one line."""
    if not sys.stderr.isatty():
        log.info("%s", words)
        yield lambda _: None
        return
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(words, total=None)
        yield lambda share: bar.update(task, total=1, completed=share)
