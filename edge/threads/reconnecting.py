"""The retry loop of every part whose far end can go away: a port, a bus, a server or a disk."""

from abc import abstractmethod
from typing import Any

from edge.threads.background import BackgroundPart


class Reconnecting(BackgroundPart):
    errors: tuple[type[Exception], ...] = (OSError,)
    """What a lost connection raises."""
    retry_s = 2.0
    flushes = False
    """Whether it has output to deliver, and so gets one more try when the run ends."""

    @abstractmethod
    def connect_and_serve(self) -> None:
        """Returns when finished, or to be opened again at once."""

    @abstractmethod
    def explain(self, error: Any) -> str:
        """One of `errors` in words, with its remedy if there is one."""

    def back_off(self) -> None:
        self.rest(self.retry_s)

    def work(self) -> None:
        while not (self.abandoned if self.flushes else self.finishing):
            last_try = self.finishing
            try:
                self.connect_and_serve()
                last_try = self.finishing
            except self.errors as error:
                if not self.abandoned:
                    self.note_problem(self.explain(error))
                self.back_off()
            if last_try:
                return
