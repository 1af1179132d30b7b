"""Events on standard output, as JSON Lines or in words, and the log on standard error."""

import contextlib
import itertools
import logging
import os
import select
import sys
import threading
from collections import deque
from collections.abc import Callable
from typing import BinaryIO

from edge.errors import InputError
from edge.events import Alert, Event, FrameEvent, Summary
from edge.outputs.messages import json_line
from edge.outputs.readable import ReadableLines
from edge.threads.background import BackgroundPart, Part

QUEUE_LENGTH = 2000


def line_format(stream: BinaryIO) -> Callable[[Event], bytes]:
    return ReadableLines() if stream.isatty() else json_line


class EveryLine(Part):
    """For a file or the simulator: the source waits for the reader, and no line is lost.

    A closed pipe raises BrokenPipeError, once.
    """

    name = "stdout"

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self._line = stream, line_format(stream)
        self._failed = False

    def send(self, event: Event) -> None:
        self.write(self._line(event), flush=type(event) is not FrameEvent)

    def write(self, line: bytes, flush: bool = True) -> None:
        if self._failed:
            return
        try:
            self._stream.write(line)
            if flush:
                self._stream.flush()
        except OSError as error:
            self._failed = True
            # What is still buffered would fail again, noisily, when Python flushes it at exit.
            with contextlib.suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self._stream.fileno())
            if isinstance(error, BrokenPipeError):
                raise
            raise InputError(f"standard output: {error.strerror}") from error


class LiveStream(BackgroundPart):
    """Holds nothing up. A reader that stalls loses the oldest lines, and the vital ones last."""

    def __init__(self, stream: BinaryIO) -> None:
        super().__init__()
        # Unbuffered, because Python aborts at exit if a blocked thread holds the buffer's lock.
        self._stream = getattr(stream, "raw", stream)
        self._order, self._lock = itertools.count(), threading.Lock()
        self._vital: deque[tuple[int, bytes]] = deque(maxlen=QUEUE_LENGTH)
        self._routine: deque[tuple[int, bytes]] = deque(maxlen=QUEUE_LENGTH)
        self.start()

    def put(self, line: bytes, vital: bool = False) -> None:
        with self._lock:
            first = not (self._vital or self._routine)
            (self._vital if vital else self._routine).append((next(self._order), line))
        if first:
            self.wake()

    def work(self) -> None:
        for _ in self.rounds():
            with self._lock:
                queued = sorted([*self._vital, *self._routine])
                self._vital.clear()
                self._routine.clear()
            try:
                self._write(b"".join(line for _, line in queued))
            except OSError as error:
                # The driver needs the buzzer whether or not anything reads the log.
                self.note_problem(f"{error.strerror}; the monitor goes on")

    def _write(self, lines: bytes) -> None:
        rest = memoryview(lines)
        while rest and not self.abandoned:
            self.note_waiting()
            written = self._stream.write(rest[:4096])
            if written is None:  # The reader made its pipe non-blocking, and it is full.
                select.select([], [self._stream], [], 1.0)
                continue
            rest = rest[written:]
            self.note_progress()
            self.note_problem(None)


class LiveLines(LiveStream):
    """For a camera."""

    name = "stdout"

    def __init__(self, stream: BinaryIO) -> None:
        super().__init__(stream)
        self._line = line_format(stream)

    def send(self, event: Event) -> None:
        self.put(self._line(event), vital=isinstance(event, Alert | Summary))


class LiveLog(LiveStream):
    """Stands in for a log handler's stream, until joined.

    The standard QueueListener would wait for ever, at exit, for a reader that has stalled.
    """

    name, ends_last = "stderr", True  # The other outputs are still to say what they left over.

    def __init__(self, handler: logging.StreamHandler) -> None:
        super().__init__(handler.stream.buffer)
        self._handler, self._direct = handler, handler.setStream(self)

    def write(self, text: str) -> None:
        self.put(text.encode(errors="backslashreplace"))

    def join(self, deadline: float) -> None:
        super().join(deadline)
        self._handler.setStream(self._direct)


def live_logs() -> list[LiveLog]:
    handlers = (h for h in logging.root.handlers if isinstance(h, logging.StreamHandler))
    return [LiveLog(h) for h in handlers if h.stream is sys.stderr is not None]
