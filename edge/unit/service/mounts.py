"""Whether the journal's folder is on a disk that keeps it through a power cut."""

import os
from pathlib import Path

from edge.unit.service import read

FSTAB, MOUNTS = Path("/etc/fstab"), Path("/proc/self/mounts")


def journal_problem(folder: Path) -> str | None:
    """Why what is written there would not outlast a power cut."""
    mounts = {Path(row[1]): row for row in mount_table(MOUNTS)}
    _, _, kind, options, *_ = next(mounts[at] for at in (folder, *folder.parents) if at in mounts)
    if "/media/root-rw" in options:
        return f"{folder} is in RAM under the overlay: it needs a partition, and recurse=0"
    if kind in ("tmpfs", "ramfs"):
        return f"{folder} is in RAM: mount a partition there"
    if fstab_options(folder) and not os.path.ismount(folder):
        return f"the partition for {folder} is not mounted: check the card and /etc/fstab"
    return None


def fstab_options(folder: Path) -> list[str]:
    """Empty if the folder is not meant to have a partition of its own."""
    return next((row[3].split(",") for row in mount_table(FSTAB) if Path(row[1]) == folder), [])


def mount_table(path: Path) -> list[list[str]]:
    rows = (line.split() for line in os.fsdecode(read(path)).splitlines())
    return [row for row in rows if len(row) >= 4 and not row[0].startswith("#")]
