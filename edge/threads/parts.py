"""Several outputs or inputs that are opened, watched and closed together."""

import logging
import time
from collections.abc import Callable
from typing import Self, TypeVar

from edge.errors import LidwatchError
from edge.threads.background import Part

log = logging.getLogger(__name__)

FLUSH_LIMIT_S = 5.0

Opened = TypeVar("Opened")


class Parts:
    """An `unattended` run has nobody to read an error, so it goes on without the part."""

    def __init__(self, unattended: bool = False) -> None:
        self.parts: list[Part] = []
        self._unattended = unattended
        self._missing: list[str] = []

    def attempt(self, name: str, start: Callable[[], Opened]) -> Opened | None:
        """What `start` returns. None if it failed in an unattended run."""
        try:
            return start()
        except LidwatchError as error:
            if not self._unattended:
                raise
            log.warning("%s; %s stays off until you correct this and restart lidwatch", error, name)
            self._missing.append(name)
            return None

    def stuck(self) -> tuple[str, ...]:
        return (*self._missing, *(part.name for part in self.parts if part.stuck()))

    def catch_up(self) -> None:
        """Wait for whatever is behind, unless it is stuck."""
        for part in self.parts:
            part.catch_up()

    def abandon(self) -> None:
        """Stop as a power cut would, with nothing flushed and no goodbye."""
        for part in self.parts:
            part.abandon()
        self.close()

    def close(self) -> None:
        """Flush all at once, for at most FLUSH_LIMIT_S. The first part is the last to end."""
        closing, self.parts = self.parts, []
        deadline = time.monotonic() + FLUSH_LIMIT_S
        for part in closing:
            part.finish()
        for part in reversed(closing):
            part.join(deadline)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
