"""Saving the seat region into the settings file, leaving every other byte as it was."""

import codecs
import os
import shutil
import tempfile
from pathlib import Path

import msgspec
import tomlkit

from edge.errors import InputError
from edge.settings import load_settings
from edge.settings.seat import SeatSettings
from edge.unit.service.mounts import MOUNTS, mount_table


def save_seat(path: Path, seat: SeatSettings) -> None:
    """The file is read afresh, as it may have been edited, and is replaced whole or not at all."""
    expected = msgspec.structs.replace(load_settings(path, quiet=True), seat=seat)
    target = path.resolve()  # A link stays a link.
    mounts = {Path(row[1]): row[3] for row in mount_table(MOUNTS)}
    if "/media/root-rw" in next((mounts[at] for at in target.parents if at in mounts), ""):
        raise InputError(f"{path} would lose it at the next boot: run install.sh overlay off first")
    try:
        edited = _with_region(target.read_bytes(), seat.region)
        os.close(os.open(target, os.O_WRONLY))  # Renaming would ignore a read-only file's mode.
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".lidwatch-") as scratch:
            draft = Path(scratch, target.name)
            with draft.open("wb") as file:
                file.write(edited)
                file.flush()
                _copy_permissions(target, draft)
                os.fsync(file.fileno())
            if load_settings(draft, quiet=True) != expected:
                raise InputError(f"{path}: cannot be edited safely; add the region by hand")
            draft.replace(target)
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)  # An installer's next step is to turn the ignition off.
        finally:
            os.close(folder)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def _with_region(contents: bytes, region: tuple[float, ...]) -> bytes:
    encoding = "utf-8-sig" if contents.startswith(codecs.BOM_UTF8) else "utf-8"
    text = contents.decode(encoding)
    from_windows = 0 < text.count("\r\n") == text.count("\n")
    document = tomlkit.parse(text.replace("\r\n", "\n") if from_windows else text)
    seat = document.setdefault("seat", tomlkit.table())
    if "region" in seat:
        for place, share in enumerate(region):  # One by one keeps the comments between them.
            seat["region"][place] = share
    else:
        seat["region"] = list(region)
    text = tomlkit.dumps(document)
    return (text.replace("\n", "\r\n") if from_windows else text).encode(encoding)


def _copy_permissions(source: Path, draft: Path) -> None:
    """Saved under sudo, the file must still be readable by the service's user."""
    owner = source.stat()
    os.chown(draft, owner.st_uid, owner.st_gid)
    shutil.copystat(source, draft)
    os.utime(draft)
