"""Events on standard output: JSON Lines, or readable lines on a terminal."""

import contextlib
import heapq
import itertools
import os
import select
import threading
from abc import abstractmethod
from collections import deque
from collections.abc import Callable
from typing import BinaryIO

from edge.errors import InputError
from edge.events import Alert, Event, FrameEvent, Summary
from edge.outputs.messages import json_line
from edge.outputs.output import Output
from edge.outputs.readable import ReadableLines
from edge.threads.background import BackgroundPart

QUEUE_LENGTH = 2000


def line_format(stream: BinaryIO) -> Callable[[Event], bytes]:
    return ReadableLines() if stream.isatty() else json_line


class EveryLine(Output):
    """For a file or the simulator: the source waits for the reader, and no line is lost.

    A closed pipe raises BrokenPipeError, once.
    """

    name = "stdout"

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self._line = stream, line_format(stream)
        self._failed = False

    def send(self, event: Event) -> None:
        if self._failed:
            return
        try:
            self._stream.write(self._line(event))
            if type(event) is not FrameEvent:
                self._stream.flush()
        except OSError as error:
            self._give_up()
            if isinstance(error, BrokenPipeError):
                raise
            raise InputError(f"standard output: {error.strerror}") from error

    def _give_up(self) -> None:
        self._failed = True
        # What is still buffered would fail again, noisily, when Python flushes it at exit.
        with contextlib.suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), self._stream.fileno())


class LiveStream(BackgroundPart):
    """Writes to a stream whose reader may stall or go away."""

    def __init__(self, stream: BinaryIO) -> None:
        super().__init__()
        # Unbuffered, because Python aborts at exit if a blocked thread holds the buffer's lock.
        self._stream = getattr(stream, "raw", stream)

    @abstractmethod
    def take(self) -> bytes:
        """Empty the queue."""

    def work(self) -> None:
        while not self.abandoned:
            last = self.finishing
            try:
                self._write(self.take())
            except OSError as error:
                # The driver needs the buzzer whether or not anything reads the log.
                self.note_problem(f"{error.strerror}; the monitor goes on")
            if last:
                return
            self.wait(None)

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


class LiveLines(LiveStream, Output):
    """For a camera: a slow reader loses the oldest lines, alerts last, and holds nothing up."""

    name = "stdout"

    def __init__(self, stream: BinaryIO) -> None:
        super().__init__(stream)
        self._line = line_format(stream)
        self._order = itertools.count()
        self._vital: deque[tuple[int, Event]] = deque(maxlen=QUEUE_LENGTH)
        self._routine: deque[tuple[int, Event]] = deque(maxlen=QUEUE_LENGTH)
        self._lock = threading.Lock()
        self.start()

    def send(self, event: Event) -> None:
        queue = self._vital if isinstance(event, Alert | Summary) else self._routine
        with self._lock:
            first = not (self._vital or self._routine)
            queue.append((next(self._order), event))
        if first:
            self.wake()

    def take(self) -> bytes:
        with self._lock:
            queued = [list(self._vital), list(self._routine)]
            self._vital.clear()
            self._routine.clear()
        return b"".join(self._line(event) for _, event in heapq.merge(*queued))
