"""Saving changes into the settings file, leaving every other byte as it was."""

import codecs
import os
import shutil
import tempfile
import tomllib
from pathlib import Path
from typing import Any

import tomlkit

from edge.errors import InputError
from edge.outputs.files import sync_folder
from edge.settings import load_settings
from edge.unit.service.mounts import is_overlaid

Changes = dict[str, object]
"""Settings by their dotted names, such as "seat.region". None removes one."""


def save_settings(path: Path, changes: Changes) -> None:
    """The file changes whole or not at all."""
    load_settings(path, quiet=True)  # It may have been edited since the start.
    target = path.resolve()  # A link stays a link.
    if is_overlaid(target):
        remedy = "run `sudo lidwatch-overlay off` and reboot first"
        raise InputError(f"{path} is on a read-only system, which forgets changes: {remedy}")
    try:
        edited = _edited(target.read_bytes(), changes)
        os.close(os.open(target, os.O_WRONLY))  # Renaming would ignore a read-only file's mode.
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".lidwatch-") as scratch:
            draft = Path(scratch, target.name)
            with draft.open("wb") as file:
                file.write(edited)
                file.flush()
                # Saved under sudo, the file must still be readable by the service's user.
                os.chown(draft, target.stat().st_uid, target.stat().st_gid)
                shutil.copystat(target, draft)
                os.utime(draft)
                os.fsync(file.fileno())
            load_settings(draft, quiet=True)
            draft.replace(target)
        sync_folder(target.parent)  # An installer's next step is to turn the ignition off.
    except ValueError as error:
        raise InputError(f"{path}: lidwatch cannot edit this file safely") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def _edited(contents: bytes, changes: Changes) -> bytes:
    encoding = "utf-8-sig" if contents.startswith(codecs.BOM_UTF8) else "utf-8"
    text = contents.decode(encoding)
    from_windows = 0 < text.count("\r\n") == text.count("\n")
    document = tomlkit.parse(text.replace("\r\n", "\n") if from_windows else text)
    expected = changed(tomllib.loads(text), changes)
    if tomllib.loads(text := tomlkit.dumps(changed(document, changes))) != expected:
        raise ValueError("the layout is one that tomlkit gets wrong")
    return (text.replace("\n", "\r\n") if from_windows else text).encode(encoding)


def changed(tables: Any, changes: Changes) -> Any:
    for key, value in changes.items():
        _change(tables, key.split("."), list(value) if isinstance(value, tuple) else value)
    return tables


def _change(table: Any, keys: list[str], value: object) -> None:
    key, old = keys[0], table.get(keys[0])
    if keys[1:] and (value is not None or old):
        _change(table.setdefault(key, {}), keys[1:], value)
    elif value is None:
        table.pop(key, None)
    elif isinstance(value, list) and isinstance(old, list) and len(old) == len(value):
        for place, item in enumerate(value):  # One by one keeps the comments between them.
            old[place] = item
    else:
        table[key] = value
