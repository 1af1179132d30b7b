"""Whether the journal's folder is on a disk that keeps it through a power cut."""

import os
from pathlib import Path

from edge.unit.service import read

FSTAB, MOUNTS = Path("/etc/fstab"), Path("/proc/self/mounts")


def journal_problem(folder: Path) -> str | None:
    """Why what is written there would not outlast a power cut."""
    if fstab_options(folder) and not os.path.ismount(folder):
        return f"the partition for {folder} is not mounted. Check the card and /etc/fstab"
    if is_overlaid(folder):
        remedy = "Give it a partition, and turn the overlay on with lidwatch-overlay only"
        return f"{folder} is lost at each boot, because the overlay keeps it in RAM. {remedy}"
    if _mount_of(folder)[2] in ("tmpfs", "ramfs"):
        return f"{folder} is lost at each boot, because it is in RAM. Mount a partition there"
    return None


def is_overlaid(path: Path) -> bool:
    """Whether it is on a read-only root, whose changes last only until the next boot."""
    return "/media/root-rw" in _mount_of(path)[3]


def fstab_options(folder: Path) -> list[str]:
    """Empty if the folder is not meant to have a partition of its own."""
    return next((row[3].split(",") for row in _table(FSTAB) if Path(row[1]) == folder), [])


def _mount_of(path: Path) -> list[str]:
    """Its device, place, kind and options. They are empty where the system does not say."""
    mounts = {Path(row[1]): row for row in _table(MOUNTS)}
    return next((mounts[at] for at in (path, *path.parents) if at in mounts), [""] * 4)


def _table(path: Path) -> list[list[str]]:
    rows = (line.split() for line in os.fsdecode(read(path)).splitlines())
    return [row for row in rows if len(row) >= 4 and not row[0].startswith("#")]
