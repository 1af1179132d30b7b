"""What one set of models is made from, and where it goes."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tools.data import BUILD, data_folder


@dataclass(frozen=True)
class Recipe:
    sets: tuple[str, ...]
    """The names of the data sets that may be read. Nothing else in the data folder is."""
    videos: tuple[Path, ...]
    """Folders of videos, each with its spans.csv unless everybody in it is awake."""
    start: Path | None
    """The models to continue from. Without them, training starts from random weights."""
    out: Path
    most_samples: int = 1_000_000
    """In any one pool."""

    @property
    def work(self) -> Path:
        """Holds the sample pools and the checkpoints. They change with what is trained on."""
        files = [(path, path.stat().st_mtime) for f in self.videos for path in sorted(f.rglob("*"))]
        return BUILD / "training" / f"{zlib.crc32(repr((self, files)).encode()):08x}"

    def files(self, data_set: str) -> list[Path]:
        return sorted((data_folder() / data_set).iterdir()) if data_set in self.sets else []


class Stage(NamedTuple):
    """The training of one model."""

    recipe: Recipe
    name: str
    steps: int
