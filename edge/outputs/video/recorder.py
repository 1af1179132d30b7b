"""Writing a recording. Packing and the disk run beside the frame loop, never in it."""

import logging
import os
import queue
import tarfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Self

import cv2
import msgspec

from edge import __version__
from edge.capture import recording_format as layout
from edge.errors import InputError
from edge.events import Alert, AlertKind, Event, SourceKind
from edge.frames import Frame
from edge.observations import Observation
from edge.outputs.taps import Tap, follow_alerts

log = logging.getLogger(__name__)

BACKLOG_BYTES = 8_000_000
"""Over a second of the reference camera, once packed, and all that the monitor leaves of 200 MB.
A longer pause of the card is taken up by the system's cache, as no write waits for a sync."""
WAITING_BACKLOG_BYTES = 1_000_000
"""A source that can wait needs only to keep the packers busy."""
SYNC_SECONDS = 1.0
"""About how much a power cut can take, beyond the backlog."""
MAX_PACKERS = 3
"""A Pi needs more than one core to pack 60 frames a second; its fourth is for the monitor."""


class Recorder(Tap):
    """Writes frames to a new file. When the disk falls behind, a file or the simulator waits
    for it; a camera cannot, so its frames are dropped, counted and reported."""

    def __init__(self, path: Path, source: SourceKind) -> None:
        self.frames = 0
        """How many are in the file."""
        self.size = 0
        """The bytes in the file, all of them whole members."""
        self.dropped = 0
        self._path = path
        self._closed = False
        self._can_wait = source != "camera"
        self._fault: str | None = None
        self._alerts: dict[AlertKind, Alert] = {}
        self._failure: Exception | None = None
        self._room = WAITING_BACKLOG_BYTES if self._can_wait else BACKLOG_BYTES
        self._room_changed = threading.Condition()
        self._packed: queue.SimpleQueue[Future[bytes] | None] = queue.SimpleQueue()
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

    def see(self, frame: Frame | None, observation: Observation, events: Sequence[Event]) -> None:
        follow_alerts(self._alerts, events)
        if frame:
            fault = self._alerts.get(AlertKind.HARDWARE_FAULT)
            self.add(frame, str(fault.evidence["cause"]) if fault else None)

    def add(self, frame: Frame, fault: str | None = None) -> None:
        """Queue a frame, with the source's fault at that moment. Raises once the disk fails."""
        if self._can_wait:
            with self._room_changed:
                self._room_changed.wait_for(lambda: self._room > 0 or self._failure)
        self._raise_failure()
        if self._room <= 0:
            if not self.dropped:
                log.warning("%s: the disk is not keeping up; frames are being lost", self._path)
            self.dropped += 1
            return
        new_fault = None if fault == self._fault else fault or ""
        self._fault = fault
        self._change_room(-frame.pixels.nbytes)
        self._packed.put(self._packers.submit(self._pack, frame, new_fault))

    def close(self) -> None:
        """Write what is queued. A recording with no frame is not left behind."""
        if self._closed:
            return
        self._closed = True
        self._packed.put(None)
        self._writer.join()
        self._packers.shutdown()
        os.close(self._descriptor)
        if not self.frames:
            self._path.unlink(missing_ok=True)
        self._raise_failure()

    def _raise_failure(self) -> None:
        if isinstance(self._failure, OSError):
            kept = f"the first {self.frames} frames are kept" if self.frames else "nothing is kept"
            raise InputError(f"{self._path}: {self._failure.strerror}; {kept}")
        if self._failure:
            raise self._failure

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _change_room(self, change: int) -> None:
        with self._room_changed:
            self._room += change
            self._room_changed.notify()

    def _pack(self, frame: Frame, new_fault: str | None) -> bytes:
        # With no parameters OpenCV takes its fastest way, which packs camera noise about as well.
        png = cv2.imencode(".png", frame.pixels)[1].tobytes()
        members = layout.member(layout.frame_name(frame), png)
        if new_fault is not None:
            members = layout.member(layout.FAULT_NAME, new_fault.encode()) + members
        self._change_room(frame.pixels.nbytes - len(members))
        return members

    def _write_all(self, header: layout.Header) -> None:
        try:
            self._append(layout.member(layout.HEADER_NAME, msgspec.json.encode(header)))
            self._write_frames()
            end = msgspec.json.encode(layout.End(self.frames, self.dropped))
            self._append(layout.member(layout.END_NAME, end) + bytes(2 * tarfile.BLOCKSIZE))
            os.fsync(self._descriptor)
        except Exception as failure:
            self._failure = failure
            self._change_room(0)  # Nobody may be left waiting for room.
            with suppress(OSError):
                os.ftruncate(self._descriptor, self.size)

    def _write_frames(self) -> None:
        with ThreadPoolExecutor(1, "record-sync") as syncer:
            sync, synced = syncer.submit(self._sync_folder), time.monotonic()
            for packed in iter(self._packed.get, None):
                self._append(packed.result())
                self.frames += 1
                self._change_room(len(packed.result()))
                if sync.done() and time.monotonic() - synced >= SYNC_SECONDS:
                    sync.result()
                    sync, synced = syncer.submit(os.fsync, self._descriptor), time.monotonic()
            sync.result()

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
