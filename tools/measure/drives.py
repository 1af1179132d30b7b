"""Changing light and lost faces: simulated drives, and real video blanked or relit."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from edge.capture.video import VideoFile
from edge.events import FrameEvent
from edge.frames import Frame, Light
from edge.sim import Person, Script, relight
from tests.monitor.drives import drive
from tools import mesh
from tools.data import load_mesh, real_videos
from tools.measure.videos import f1_score, labelled_blinks, match_blinks, raised, watch

BLANK_FROM_S = 1.0


def tunnels() -> None:
    gaps, alerts, modes = [], [], Counter[str]()
    for look in range(6):
        driver = Person(look=look, glasses=look % 2 == 1).sways().blinks()
        result = drive(Script(15, driver).sunlight().tunnel(4, 6), size=(640, 400), fps=60)
        gaps.append(result.longest_gap())
        alerts += result.alerts
        spans = ((1, 3.7), (7, 10), (12, 15))
        modes[" > ".join("+".join(sorted(result.modes(*span))) for span in spans)] += 1
    print(f"Day, tunnel, day: longest gap {max(gaps):.2f} s, alerts {alerts}, modes {dict(modes)}")


def found_again_s(frames: list[Frame], blank_s: float) -> float:
    """The picture goes black, and comes back with the face somewhere else."""
    back = BLANK_FROM_S + blank_s
    shown = [frame for frame in frames if frame.t < back + 1]
    for at, frame in enumerate(shown):
        if frame.t >= BLANK_FROM_S:
            moved = np.roll(frame.pixels, frame.pixels.shape[1] // 6, axis=1)
            shown[at] = replace(frame, pixels=moved * np.uint8(frame.t >= back))
    seen = (e.t for e in watch(shown) if isinstance(e, FrameEvent) and e.eyes and e.t >= back)
    return next(seen, np.inf) - back


def main() -> None:
    tunnels()
    delays, modes, scores, blinks = [], Counter[str](), defaultdict(Counter), labelled_blinks()
    for path in real_videos():
        with VideoFile(path) as video:
            frames = list(video)
        delays += [found_again_s(frames, blank_s) for blank_s in (0.55, 2.45)]
        points = load_mesh(path.name)["points"]
        relit = relight(frames, mesh.eye_centres(points), mesh.lid_gaps(points))
        events = watch(replace(frame, light=Light.ALTERNATING) for frame in relit)
        modes.update(event.mode.value for event in events if isinstance(event, FrameEvent))
        if raised(events):
            print(f"Relit {path.name}: {raised(events)}")
        if path.name in blinks:
            group = "ZJU" if path.suffix == ".avi" else "Talking Face"
            scores[group] += match_blinks(events, blinks[path.name])
    print(
        f"Found again, {len(delays)} trials: "
        f"median {np.median(delays):.2f} s, most {max(delays):.2f} s"
    )
    print(f"Relit: infrared mode in {100 * modes['infrared'] / modes.total():.1f}% of frames")
    for group, counts in scores.items():
        print(f"Relit blinks, {group}: F1 {f1_score(counts):.1f} {dict(counts)}")


if __name__ == "__main__":
    main()
