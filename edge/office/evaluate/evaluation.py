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
from edge.office.evaluate.sheets import clock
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
        with _progress(f"Playing video {place}") as advance:
            run = folder.play(self.videos / name, labels, self.settings, self.speed_kmh, advance)
        found = sorted(rules.findings(run, labels), key=lambda finding: finding.t)
        errors: dict[tuple[float, str], Finding] = {}
        for finding in (finding for finding in found if finding.wrong):
            # One alarm can be false by two measures. It is shown once.
            errors.setdefault((finding.t, finding.detail), finding)
        drawn = self._draw(name, run, [*errors.values()]) if errors and self.with_sheets else []
        sheets = dict(zip(errors, drawn, strict=False))
        name = name.encode(errors="replace").decode()
        for (t, detail), error in errors.items():
            see = f" See {self.output / sheets[t, detail]}" if sheets else ""
            print(f"{name} at {clock(t)}, {error.wrong}: {detail}{see}", flush=True)
        rows: list[tuple[str, ...]] = []
        for measure, t, result, detail, delay_s in found:
            sheet, delay = sheets.get((t, detail), ""), "" if delay_s is None else f"{delay_s:.2f}"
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

    def _draw(self, name: str, run: Run, wrong: list[Finding]) -> list[str]:
        """Errors are known only once a video has ended, so it is decoded a second time."""
        stem, names = re.sub(r"[^\w-]+", "_", Path(name).stem)[:40], {}
        for finding in wrong:
            self.sheets += 1
            names[finding] = f"{self.sheets:04}-{finding.wrong}-{stem}.png"
        with _progress("Drawing its contact sheets") as advance:
            frames = folder.read_frames(self.videos / name, self.settings, advance)
            for finding, picture in folder.draw(frames, name, run, wrong):
                (self.output / names[finding]).write_bytes(picture)
        return list(names.values())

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
