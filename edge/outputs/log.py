"""Keeps a stalled standard error from holding up whichever thread logs."""

import logging
import sys
import time
from collections import deque
from collections.abc import Iterator
from typing import Any

from edge.events import Event
from edge.outputs.lines import LiveStream

QUEUE_LENGTH = 200
LAST_WRITE_S = 0.5


class LiveLog(LiveStream):
    """Stands in for a handler's stream until joined. A slow reader loses the oldest messages."""

    name = "stderr"

    def __init__(self, handler: "logging.StreamHandler[Any]") -> None:
        super().__init__(handler.stream.buffer)
        self._handler = handler
        self._messages: deque[str] = deque(maxlen=QUEUE_LENGTH)
        self._replaced = handler.setStream(self)
        self.start()

    def write(self, message: str) -> None:
        self._messages.append(message)
        self.wake()

    def send(self, event: Event) -> None:
        pass

    def take(self) -> bytes:
        text = "".join(self._messages.popleft() for _ in range(len(self._messages)))
        return text.encode(errors="backslashreplace")

    def finish(self) -> None:
        """Not yet: the other outputs are still to say what they left over."""

    def join(self, deadline: float) -> None:
        super().finish()
        super().join(time.monotonic() + LAST_WRITE_S)
        self._handler.setStream(self._replaced)


def live_logs() -> Iterator[LiveLog]:
    for handler in logging.root.handlers:
        if isinstance(handler, logging.StreamHandler) and handler.stream is sys.stderr is not None:
            yield LiveLog(handler)
