"""Blinks and alarms on the real videos: as they are, with the eyes covered, and held shut."""

import csv
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from edge.capture.video import VideoFile
from edge.events import Alert, Blink, Event, FrameEvent
from edge.frames import Frame
from edge.monitor import Monitor
from edge.observations import EyeState
from tools import mesh
from tools.data import data_folder, load_mesh, real_videos
from tools.measure.tampering import FILLINGS, cover_eyes, hold_frame

CLOSURES = ("microsleep", "sleep", "unresponsive")
MATCH_WITHIN_S = 0.1
# Where the data's own notes say that the eyes really are shut, or nearly.
REAL_CLOSURES = {
    "eyes_shut.mp4": (4.4, 8.85),
    "head_swings.mp4": (11.5, 15.0),
    "000019F_FTN.avi": (3.5, 6.0),
}
ZJU_VIEWS = {"FNN": "no glasses", "FTN": "thin rims", "FBN": "black rims", "UNN": "from below"}
Span = tuple[float, float]


def watch(frames: Iterable[Frame]) -> list[Event]:
    monitor = Monitor()
    return [event for frame in frames for event in monitor.process(frame)] + monitor.finish()


def raised(events: list[Event]) -> list[tuple[str, float]]:
    return [(e.kind.value, e.t) for e in events if isinstance(e, Alert) and e.phase == "start"]


def alarms(frames: Iterable[Frame]) -> bool:
    return "microsleep" in dict(raised(watch(frames)))


def labelled_blinks() -> dict[str, list[Span]]:
    spans = defaultdict(list)
    with (data_folder() / "blinks" / "blinks.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            spans[row["file"]].append((float(row["start_s"]), float(row["end_s"])))
    return spans


def match_blinks(events: list[Event], spans: list[Span]) -> Counter[str]:
    unmatched, counts = list(spans), Counter[str]()
    for blink in (event for event in events if isinstance(event, Blink)):
        start, end = blink.t - MATCH_WITHIN_S, blink.t + blink.duration + MATCH_WITHIN_S
        span = next((s for s in unmatched if start <= s[1] and s[0] <= end), None)
        counts["found" if span else "false"] += 1
        if span:
            unmatched.remove(span)
    return counts + Counter(missed=len(unmatched))


def f1_score(counts: Counter[str]) -> float:
    return 200 * counts["found"] / (counts["found"] + counts.total())


def covered(frames: list[Frame], eyes: np.ndarray, span: Span, *how: object) -> Iterator[Frame]:
    """From 1.5 s before the span to 1 s after it."""
    for frame in frames:
        if span[0] <= frame.t < span[1]:
            yield replace(frame, pixels=cover_eyes(frame.pixels, eyes[frame.index], *how))
        elif span[0] - 1.5 <= frame.t < span[1] + 1:
            yield frame


def false_closures_when_covered(name: str, frames: list[Frame], eyes: np.ndarray) -> Counter[str]:
    counts = Counter[str]()
    for start in np.arange(1.0, frames[-1].t - 2, 25.0):
        for filling in FILLINGS:
            # Cut to an oval, a crease between fingers is simply a drawing of a shut eye.
            for band in (True,) if filling == "fingers" else (True, False):
                events = watch(covered(frames, eyes, (start, start + 2), filling, band))
                counts["trials"] += 1
                if any(kind in CLOSURES for kind, _ in raised(events)):
                    counts[f"{name} {filling} {'band' if band else 'ovals'}"] += 1
                    counts["false"] += 1
                for event in events:
                    if isinstance(event, FrameEvent) and start <= event.t < start + 2:
                        counts.update(eye.state.value for eye in event.eyes)
    return counts


def most_shut(path: Path, frames: list[Frame], spans: list[Span]) -> int:
    """The frame of the labelled blinks in which MediaPipe saw the least gap."""
    gaps = np.nan_to_num(mesh.lid_gaps(load_mesh(path.name)["points"]).max(axis=1), nan=1)
    blinking = [f.index for f in frames if any(start <= f.t <= end for start, end in spans)]
    return min(blinking, key=gaps.__getitem__)


def alarms_when_held(path: Path, frames: list[Frame], spans: list[Span]) -> bool:
    at = most_shut(path, frames, spans)
    first = max(at - 150, 0)
    return alarms(hold_frame(frames[first : at + 30], at - first, 1.5))


def main() -> None:
    blinks, scores = labelled_blinks(), defaultdict(Counter)
    judged, coverings, held = Counter[bool](), Counter[str](), defaultdict(list)
    for path in real_videos():
        with VideoFile(path) as video:
            frames = list(video)
        events = watch(frames)
        if raised(events):
            print(f"{path.name}: {raised(events)}")
        start, end = REAL_CLOSURES.get(path.name, (0, -1))
        judged.update(
            any(eye.state is not EyeState.UNKNOWN for eye in event.eyes)
            for event in events
            if isinstance(event, FrameEvent) and not start <= event.t <= end
        )
        if path.name in blinks:
            view = ZJU_VIEWS.get(path.stem[-3:])
            for group in ("ZJU", f"ZJU, {view}") if view else ("Talking Face",):
                scores[group] += match_blinks(events, blinks[path.name])
            held[path.stem[:7]].append(alarms_when_held(path, frames, blinks[path.name]))
        eyes = mesh.eye_centres(load_mesh(path.name)["points"])
        coverings += false_closures_when_covered(path.name, frames, eyes)
    for group, counts in sorted(scores.items()):
        print(f"Blinks, {group}: F1 {f1_score(counts):.1f} {dict(counts)}")
    print(f"Eyes judged in {100 * judged[True] / judged.total():.2f}% of {judged.total()} frames")
    print(f"Eyes covered for 2 s: {coverings.pop('false', 0)} closure alerts {dict(coverings)}")
    clips = [alarm for results in held.values() for alarm in results]
    print(
        f"Shut frame held for 1.5 s: {sum(map(any, held.values()))} of {len(held)} people alarm, "
        f"in {sum(clips)} of {len(clips)} clips",
        {person: results for person, results in held.items() if not all(results)} or "",
    )


if __name__ == "__main__":
    main()
