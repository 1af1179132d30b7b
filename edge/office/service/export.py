"""Reviewed clips as a folder for `lidwatch evaluate`: the videos, and a spans.csv."""

import csv
import shutil
from collections.abc import Iterator
from pathlib import Path

from edge.errors import InputError
from edge.office.history.episodes import YAWN, Episode
from edge.office.service.records import episodes_around
from edge.office.service.store import Store


def export_reviewed(store: Store, folder: Path) -> int:
    """Returns the number of clips. Raises InputError or OSError."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder}: this folder is not empty; name a new one")
    clips: dict[Path, list[tuple[str, float, float, str]]] = {}
    for listed in store.rows("SELECT * FROM episodes WHERE verdict != '' AND has_clip"):
        episode, neighbours = episodes_around(store, listed)
        for clip in episode.clips if episode and _span_kind(episode) else ():
            clips[clip.path] = list(_spans(clip.path, neighbours))
    if not clips:
        raise InputError("no reviewed alarm has a clip yet; ask for a clip, then mark its alarm")
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    with (folder / "spans.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(("file", "kind", "start", "end", "sure"))
        for path, spans in sorted(clips.items()):
            name = f"unit-{path.parent.name}_{path.name}"
            shutil.copyfile(path, folder / name)
            table.writerows((name, *span) for span in spans)
    return len(clips)


def _spans(path: Path, episodes: list[Episode]) -> Iterator[tuple[str, float, float, str]]:
    """A false alarm has none. One in the same clip that nobody has reviewed is not sure."""
    first, last = (int(milliseconds) / 1000 for milliseconds in path.stem.split("_")[1:])
    for episode in episodes:
        start, end = max(episode.since, first), min(episode.end, last)
        if episode.is_closure and episode.shut_s > episode.hidden_s:
            end = min(end, episode.since + episode.shut_s + episode.hidden_s)
        if (kind := _span_kind(episode)) and episode.verdict != "false" and end - start >= 0.01:
            sure = "yes" if episode.verdict == "real" else "no"
            yield kind, round(start - first, 3), round(end - first, 3), sure


def _span_kind(episode: Episode) -> str | None:
    return "shut" if episode.is_closure else {"distracted": "away", YAWN: "yawn"}.get(episode.kind)
