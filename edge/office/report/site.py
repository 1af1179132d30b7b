"""Writing a report's files. The last report stays whole until the new one is on the disk."""

import os
import re
import shutil
import tempfile
from pathlib import Path
from urllib.parse import quote

from edge.errors import InputError
from edge.office.history.wording import file_name

OURS = re.compile(
    r"(trip|driver|vehicle)-[\w-]*-[0-9a-f]{12}\.html|(trip|driver|vehicle|alert)s\.csv"
)
"""What a new report replaces. Clips are never deleted, as the unit's own may have expired."""


class Site:
    """A page, and beside it a folder of the files that it links to. Raises OSError."""

    def __init__(self, page: Path) -> None:
        self._page = page
        self._folder = page.with_name(f"{page.stem}-files")
        self._is_stream = page.exists() and not page.is_file() and not page.is_dir()
        self._draft: Path | None = None
        self._names: set[str] = set()
        self.folder_link = quote(self._folder.name, errors="surrogateescape") + "/"
        self.page_link = "../" + quote(page.name, errors="surrogateescape")

    def add(self, name: str, text: str) -> None:
        """Adds to the file, if there is one of that name."""
        with self._new(name).open("ab") as file:
            file.write(text.encode(errors="replace"))

    def clips_of(self, unit: str) -> Path:
        """The folder that holds this and earlier reports' copies of a unit's clips."""
        return self._folder / file_name("clips", unit, "", suffix="")

    def keep_clip(self, unit: str, clip: Path) -> str | None:
        """Returns its name within the folder, or None if it has expired since it was listed."""
        name = f"{self.clips_of(unit).name}/{clip.name}"
        if clip.parent != self.clips_of(unit) and clip.is_file():
            self._new(name).parent.mkdir(exist_ok=True)
            shutil.copyfile(clip, self._new(name))
        return name if name in self._names or (self._folder / name).is_file() else None

    def publish(self, text: str) -> None:
        if self._is_stream:
            self._page.write_bytes(text.encode(errors="replace"))
            return
        draft, target = self._drafts() / "page", self._page.resolve()
        with draft.open("wb") as file:
            file.write(text.encode(errors="replace"))
            file.flush()
            os.fsync(file.fileno())
        if target.is_file():
            shutil.copymode(target, draft)
        for name in self._names:
            (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(self._drafts() / name, self._folder / name)
        draft.replace(target)
        for old in self._folder.iterdir() if self._folder.is_dir() else ():
            if OURS.fullmatch(old.name) and old.name not in self._names:
                old.unlink()

    def close(self) -> None:
        if self._draft:
            shutil.rmtree(self._draft, ignore_errors=True)

    def _new(self, name: str) -> Path:
        if self._is_stream:
            raise InputError(f"{self._page}: this report has several files; name a page on a disk")
        self._names.add(name)
        return self._drafts() / name

    def _drafts(self) -> Path:
        if not self._draft:
            self._draft = Path(
                tempfile.mkdtemp(prefix=".lidwatch-", dir=self._page.resolve().parent)
            )
        return self._draft
