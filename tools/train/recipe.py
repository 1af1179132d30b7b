"""What one set of models is made from, and where it goes."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tools import mesh
from tools.data import BUILD, data_folder, is_held_out, load_mesh, read_grey

PLAIN_FACES, LONDON_COPIES = 3200, 7
"""London's pictures are few, and the only sharp ones."""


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

    def plain_faces(self, held_out: bool) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Pixels and meshes of open-eyed faces, for the two papers' linear models."""
        for data_set in ("lfw" if "lfw" in self.sets else "fairface", "london"):
            meshes = load_mesh(data_set)
            is_plain = mesh.lid_gaps(meshes["points"]).min(axis=1) > 0.07
            is_plain &= abs(mesh.head_angles(meshes["points"])[:, 0]) < 30
            faces = zip(
                meshes["files"][is_plain][:PLAIN_FACES], meshes["points"][is_plain], strict=False
            )
            for name, points in faces:
                if is_held_out(data_set, name) == held_out:
                    face = read_grey(data_folder() / data_set / name), points.astype(float)
                    yield from [face] * (LONDON_COPIES if data_set == "london" else 1)
