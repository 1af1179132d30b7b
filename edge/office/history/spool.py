"""Sorting entries by unit through a temporary file, so that memory holds one unit at a time."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO

import msgspec

from edge.errors import InputError
from edge.office.history.reading import MAX_RECORDS, Entry, InputFile, too_many

HELD_ENTRIES = 50_000


@dataclass
class _Part:
    """What one file holds of one unit: first in `blocks` on the disk, then in `held`."""

    file: InputFile
    count: int = 0
    blocks: list[tuple[int, int]] = field(default_factory=list)
    held: list[Entry] = field(default_factory=list)


class Spool:
    def __init__(self) -> None:
        self.units: dict[str, list[_Part]] = {}
        self.sources: set[str | None] = set()
        self._held = 0
        self._disk: IO[bytes] | None = None

    def add(self, file: InputFile, name: str) -> bool:
        """Returns whether the file held anything. `name` is for a unit that gives none."""
        part, device = _Part(file), None
        parts: dict[str | None, _Part] = {None: part}
        for entry in file:
            # An entry that names no unit is of the unit named last, or else of the first.
            if entry.device and entry.device != device:
                device = entry.device
                if device not in parts:
                    parts[device] = parts.pop(None) if None in parts else _Part(file)
                    self.units.setdefault(device, []).append(parts[device])
                part = parts[device]
            part.held.append(entry)
            part.count += 1
            if part.count > MAX_RECORDS:
                raise too_many(file.path)
            self.sources.add(entry.source)
            self._held += 1 + len(entry.times)
            if self._held > HELD_ENTRIES:
                self._write([part, *(other for unit in self.units.values() for other in unit)])
        if device is None and part.count:
            self.units.setdefault(name, []).append(part)
        return part.count > 0

    def files_of(self, unit: str) -> Iterator[tuple[InputFile, Iterator[Entry]]]:
        return ((part.file, self._read(part)) for part in self.units[unit])

    def close(self) -> None:
        if self._disk:
            self._disk.close()

    def _write(self, parts: list[_Part]) -> None:
        try:
            disk = self._disk = self._disk or tempfile.TemporaryFile()  # noqa: SIM115
            for part in parts:
                if part.held:
                    part.blocks.append((disk.tell(), disk.write(msgspec.json.encode(part.held))))
                    part.held = []
            disk.flush()
        except OSError as error:
            raise InputError(
                f"the folder for temporary files: {error.strerror}; set TMPDIR to another"
            ) from error
        self._held = 0

    def _read(self, part: _Part) -> Iterator[Entry]:
        for offset, size in part.blocks:
            assert self._disk
            self._disk.seek(offset)
            yield from msgspec.json.decode(self._disk.read(size), type=list[Entry])
        yield from part.held
