"""Writing a recording. Packing and the disk run beside the frame loop, never in it."""

import logging
import os
import queue
import struct
import tarfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np
from isal import isal_zlib

from edge import __version__
from edge.capture import recording_format as layout
from edge.errors import InputError, naming
from edge.events import Alert, AlertKind, Event, SourceKind
from edge.frames import Frame, Pixels
from edge.observations import Observation
from edge.outputs.files import sync_folder
from edge.outputs.taps import Tap, follow_alerts

log = logging.getLogger(__name__)

BACKLOG_BYTES = 10_000_000
"""A longer pause of the card is taken up by the system's cache, as no write waits for a sync."""
WAITING_BACKLOG_BYTES = 1_000_000
"""A source that can wait needs only to keep the writer busy."""
BATCH_SECONDS = 0.1
"""Packing a few frames in a row costs less, because the caches stay warm."""
SYNC_SECONDS = 1.0
"""About how much a power cut can take, beyond the backlog."""


def png(pixels: Pixels) -> bytes:
    """OpenCV's encoder makes a file of the same size, and takes three times as long."""
    height, width = pixels.shape
    rows = np.empty((height, 1 + width), np.uint8)
    rows[:, 0], rows[0, 1:] = 2, pixels[0]  # Filter 2: each row less the one above it.
    np.subtract(pixels[1:], pixels[:-1], out=rows[1:, 1:])
    chunks = (
        b"IHDR" + struct.pack(">IIB4x", width, height, 8),
        b"IDAT" + isal_zlib.compress(rows.data, 1, wbits=9),  # Noise has no distant matches.
        b"IEND",
    )
    checked = ((len(c) - 4).to_bytes(4) + c + isal_zlib.crc32(c).to_bytes(4) for c in chunks)
    return b"".join((b"\x89PNG\r\n\x1a\n", *checked))


class Recorder(Tap):
    """Writes frames to a new file. When the disk falls behind, a file or the simulator waits
    for it; a camera cannot, so its frames are dropped, counted and reported."""

    def __init__(self, path: Path, source: SourceKind) -> None:
        self.frames = self.size = self.dropped = 0
        """The frames and the bytes in the file, and the frames that were lost."""
        self._path, self._can_wait = path, source != "camera"
        self._alerts: dict[AlertKind, Alert] = {}
        self._failure: Exception | None = None
        self._queue: queue.Queue[tuple[Frame, str | None] | None] = queue.Queue()
        with naming(path):
            if os.path.lexists(path):
                raise ValueError("already exists; choose another name or remove it")
            # Pictures of a person: for the owner's eyes only.
            self._descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        header = layout.Header(layout.FORMAT_VERSION, __version__, source)
        self._writer = threading.Thread(target=self._write_all, args=[header], name="record-disk")
        self._writer.start()

    def see(self, frame: Frame | None, observation: Observation, events: Sequence[Event]) -> None:
        follow_alerts(self._alerts, events)
        if frame:
            fault = self._alerts.get(AlertKind.HARDWARE_FAULT)
            self.add(frame, str(fault.evidence["cause"]) if fault else None)

    def add(self, frame: Frame, fault: str | None = None) -> None:
        """Queue a frame, with the source's fault at that moment. Raises once the disk fails."""
        self._raise_failure()
        room = WAITING_BACKLOG_BYTES if self._can_wait else BACKLOG_BYTES
        self._queue.maxsize = 1 + room // frame.pixels.nbytes
        try:
            self._queue.put((frame, fault), block=self._can_wait)
        except queue.Full:
            if not self.dropped:
                log.warning("%s: the disk is not keeping up; frames are being lost", self._path)
            self.dropped += 1

    def close(self) -> None:
        """Write what is queued. A recording with no frame is not left behind."""
        if not self._writer.is_alive():
            return
        self._queue.put(None)
        self._writer.join()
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

    def _write_all(self, header: layout.Header) -> None:
        queued, fault = iter(self._queue.get, None), None
        try:
            self._append(layout.member(layout.HEADER_NAME, msgspec.json.encode(header)))
            with ThreadPoolExecutor(1, "record-sync") as syncer:
                sync, synced = syncer.submit(sync_folder, self._path.parent), time.monotonic()
                for frame, new_fault in queued:
                    if fault != (fault := new_fault):
                        self._append(layout.member(layout.FAULT_NAME, (fault or "").encode()))
                    self._append(layout.member(layout.frame_name(frame), png(frame.pixels)))
                    self.frames += 1
                    if time.monotonic() - synced >= SYNC_SECONDS and sync.done():
                        sync.result()
                        sync, synced = syncer.submit(os.fsync, self._descriptor), time.monotonic()
                    if not self._can_wait and self._queue.empty():
                        time.sleep(BATCH_SECONDS)
                sync.result()
            end = msgspec.json.encode(layout.End(self.frames, self.dropped))
            self._append(layout.member(layout.END_NAME, end) + bytes(2 * tarfile.BLOCKSIZE))
            os.fsync(self._descriptor)
        except Exception as failure:
            self._failure = failure
            with suppress(OSError):
                os.ftruncate(self._descriptor, self.size)
            for _ in queued:  # Nobody may be left waiting for room.
                pass

    def _append(self, members: bytes) -> None:
        rest = memoryview(members)
        while rest:
            rest = rest[os.write(self._descriptor, rest) :]
        self.size += len(members)
