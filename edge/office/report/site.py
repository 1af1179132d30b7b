"""Writing a report's files. The last report stays whole until the new one is on the disk."""

import hashlib
import os
import re
import shutil
import tempfile
from pathlib import Path
from urllib.parse import quote

from edge.errors import InputError

OURS = re.compile(
    r"(trip|driver|vehicle|clip)-[\w-]*-[0-9a-f]{12}\.(html|webm)"
    r"|(trip|driver|vehicle|alert)s\.csv"
)


def file_name(kind: str, label: str, identity: object, suffix: str = ".html") -> str:
    """Any text gives a short, plain name of its own, even where letter case is ignored."""
    digest = hashlib.sha256(ascii((label, identity)).encode()).hexdigest()[:12]
    return f"{kind}-{re.sub('[^A-Za-z0-9]+', '-', label).strip('-')[:60]}-{digest}{suffix}"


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

    def add_copy(self, name: str, source: Path) -> None:
        shutil.copyfile(source, self._new(name))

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
        if self._names:
            self._folder.mkdir(exist_ok=True)
        for name in self._names:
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
