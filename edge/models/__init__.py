"""The small trained files, rebuilt by `tools/train`."""

import zlib
from functools import cache
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent


def load_model(name: str) -> dict[str, np.ndarray]:
    with np.load(FOLDER / f"{name}.npz") as arrays:
        return dict(arrays)


@cache
def models_version() -> str:
    """Eight hex digits that change with any model."""
    contents = b"".join(path.read_bytes() for path in sorted(FOLDER.glob("*.npz")))
    return f"{zlib.crc32(contents):08x}"
