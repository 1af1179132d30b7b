"""Life as a systemd service.

What one start tells the next is kept in the unit's runtime folder. That folder is in memory, and
outlasts a restart but not a stop.
"""

import os
from pathlib import Path


def in_service() -> bool:
    return bool(os.environ.get("NOTIFY_SOCKET"))


def has_runtime_folder() -> bool:
    return in_service() and "RUNTIME_DIRECTORY" in os.environ


def runtime_file(name: str) -> Path:
    return Path(os.environ["RUNTIME_DIRECTORY"], name)


def read(path: Path) -> bytes:
    """Empty if the file is missing or cannot be read."""
    try:
        return path.read_bytes()
    except OSError:
        return b""
