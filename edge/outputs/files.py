"""Writing files so that they outlast a power cut."""

import os
from contextlib import suppress
from pathlib import Path


def write_durably(path: Path, contents: bytes) -> None:
    """The file changes whole or not at all, and only its owner can read it. Raises OSError."""
    with (draft := Path(f"{path}.new")).open("wb") as file:
        draft.chmod(0o600)
        file.write(contents)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    """Or a new file's very name may be lost. Not every file system allows it."""
    with suppress(OSError):
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
