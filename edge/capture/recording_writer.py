"""Writing a recording. Packing and the disk run beside the frame loop, never in it."""

import logging
import os
import queue
import tarfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Self

import cv2
import msgspec

from edge import __version__
from edge.capture import recording_format as layout
from edge.errors import InputError
from edge.events import SourceKind
from edge.frames import Frame

log = logging.getLogger(__name__)

BACKLOG_BYTES = 64_000_000
"""Four seconds of the reference camera: an SD card can pause for a second or two."""
SYNC_SECONDS = 1.0
"""About how much a power cut can take, beyond the backlog."""
MAX_PACKERS = 3
"""A Pi needs more than one core to pack 60 frames a second; its fourth is for the monitor."""


class Recorder:
    """Writes frames to a new file. When the disk falls behind, a file or the simulator waits
    for it; a camera cannot, so its frames are dropped, counted and reported."""

    def __init__(self, path: Path, source: SourceKind, backlog_bytes: int = BACKLOG_BYTES) -> None:
        self.frames = 0
        """How many are in the file."""
        self.size = 0
        """The bytes in the file, all of them whole members."""
        self.dropped = 0
        self._path = path
        self._can_wait = source != "camera"
        self._fault: str | None = None
        self._failure: Exception | None = None
        self._room = backlog_bytes
        self._room_changed = threading.Condition()
        self._packed: queue.SimpleQueue[tuple[Future[bytes], int] | None] = queue.SimpleQueue()
        try:
            # Pictures of a person: for the owner's eyes only.
            self._descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        except FileExistsError:
            raise InputError(f"{path}: already exists; choose another name or remove it") from None
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        header = layout.Header(layout.FORMAT_VERSION, __version__, source)
        self._packers = ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_PACKERS), "record-pack")
        self._writer = threading.Thread(target=self._write_all, args=[header], name="record-disk")
        self._writer.start()

    def add(self, frame: Frame, fault: str | None = None) -> None:
        """Queue a frame, with the source's fault at that moment. Raises once the disk fails."""
        if self._failure:
            self.close()
        with self._room_changed:
            if self._can_wait:
                self._room_changed.wait_for(lambda: self._room > 0)
            has_room = self._room > 0
            if has_room:
                self._room -= frame.pixels.nbytes
        if not has_room:
            if not self.dropped:
                log.warning("%s: the disk is not keeping up; frames are being lost", self._path)
            self.dropped += 1
            return
        new_fault = None if fault == self._fault else fault or ""
        self._fault = fault
        self._packed.put((self._packers.submit(_pack, frame, new_fault), frame.pixels.nbytes))

    def close(self) -> None:
        """Write what is queued. A recording with no frame is not left behind."""
        if not self._writer.is_alive():
            return
        self._packed.put(None)
        self._writer.join()
        self._packers.shutdown()
        os.close(self._descriptor)
        if not self.frames:
            self._path.unlink(missing_ok=True)
        if isinstance(self._failure, OSError):
            kept = f"the first {self.frames} frames are kept" if self.frames else "nothing is kept"
            raise InputError(f"{self._path}: {self._failure.strerror}; {kept}")
        if self._failure:
            raise self._failure

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _write_all(self, header: layout.Header) -> None:
        backlog = self._backlog()
        try:
            self._append(layout.member(layout.HEADER_NAME, msgspec.json.encode(header)))
            self._sync_folder()
            synced = time.monotonic()
            for packed in backlog:
                self._append(packed.result())
                self.frames += 1
                if time.monotonic() - synced >= SYNC_SECONDS:
                    os.fsync(self._descriptor)
                    synced = time.monotonic()
            end = msgspec.json.encode(layout.End(self.frames, self.dropped))
            self._append(layout.member(layout.END_NAME, end) + bytes(2 * tarfile.BLOCKSIZE))
            os.fsync(self._descriptor)
        except Exception as failure:
            self._failure = failure
            with suppress(OSError):
                os.ftruncate(self._descriptor, self.size)
            for packed in backlog:  # Nobody may be left waiting for room.
                packed.cancel()

    def _backlog(self) -> Iterator[Future[bytes]]:
        for packed, size in iter(self._packed.get, None):
            yield packed
            with self._room_changed:
                self._room += size
                self._room_changed.notify()

    def _append(self, members: bytes) -> None:
        rest = memoryview(members)
        while rest:
            rest = rest[os.write(self._descriptor, rest) :]
        self.size += len(members)

    def _sync_folder(self) -> None:
        """Or the file's very name may not outlive a power cut. Not every file system allows it."""
        with suppress(OSError):
            folder = os.open(self._path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)


def _pack(frame: Frame, new_fault: str | None) -> bytes:
    # With no parameters OpenCV takes its fastest way, which packs camera noise about as well.
    picture = layout.member(
        layout.frame_name(frame), cv2.imencode(".png", frame.pixels)[1].tobytes()
    )
    return (
        picture
        if new_fault is None
        else layout.member(layout.FAULT_NAME, new_fault.encode()) + picture
    )
