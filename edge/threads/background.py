"""What every output and input offers, and the thread that keeps one off the frame loop."""

import contextlib
import logging
import select
import socket
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any

log = logging.getLogger(__name__)

STUCK_AFTER_S = 3.0
LAST_WRITE_S = 0.5


class Part:
    """An output or an input, as the frame loop sees it."""

    name: str

    def stuck(self) -> bool:
        return False

    def catch_up(self) -> None:
        """Hold back a source that outruns this output, but never for a stuck one."""

    def finish(self) -> None:
        """No more events will come: start flushing."""

    def abandon(self) -> None:
        """Stop without flushing."""

    def join(self, deadline: float) -> None:
        """Wait for the flush, at most until `deadline` on the monotonic clock."""


class BackgroundPart(Part, ABC):
    """A part with a thread of its own, which sleeps in `wait` until there is work."""

    errors: tuple[type[Exception], ...] = ()
    """What a lost connection raises. These are put into words by `explain`."""
    retry_s = 1.0
    flushes = True
    """Whether it has output to deliver, and so gets one more try when the run ends."""
    ends_last = False
    """Whether it serves other parts, and so flushes only once it is joined, after them."""

    def __init__(self) -> None:
        self.finishing = False
        self.abandoned = False
        self._waiting_since: float | None = None
        self.problem: str | None = None
        self._progress = threading.Event()
        self._bell, self._bell_push = socket.socketpair()
        self._bell_push.setblocking(False)
        # A daemon, because a thread inside a hung system call must not keep the process alive.
        self._thread = threading.Thread(target=self._keep_working, name=self.name, daemon=True)

    @abstractmethod
    def work(self) -> None:
        """Returns when `finishing` and flushed, or `abandoned`. If it raises, it is run again."""

    def explain(self, error: Any) -> str:
        """One of `errors` in words, with its remedy if there is one."""
        return str(error)

    def back_off(self) -> None:
        self.rest(self.retry_s)

    def behind(self) -> bool:
        """Whether a faster-than-life source should wait."""
        return False

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        with contextlib.suppress(OSError):  # Already ringing, or the thread has ended.
            self._bell_push.send(b"!")

    def wait(
        self, seconds: float | None, readers: Sequence[Any] = (), writers: Sequence[Any] = ()
    ) -> list[Any]:
        """Sleep until woken, a file is ready or the time is up. Returns the readable files."""
        timeout = None if seconds is None else max(seconds, 0.0)
        readable = select.select([self._bell, *readers], writers, [], timeout)[0]
        if self._bell in readable:
            self._bell.recv(4096)
            readable.remove(self._bell)
        return readable

    def rounds(self, at_least_every_s: float | None = None) -> Iterator[None]:
        """Now, each time that it is woken, and once more when finishing."""
        while not self.abandoned:
            last = self.finishing
            yield
            if last:
                return
            self.wait(at_least_every_s)

    def rest(self, seconds: float, unless: Callable[[], bool] = lambda: False) -> None:
        """Pause before a retry. Only finishing or `unless` cuts it short."""
        until = time.monotonic() + seconds
        while not (self.finishing or unless()) and time.monotonic() < until:
            self.wait(until - time.monotonic())

    def note_waiting(self) -> None:
        """Something is owed to the far end. Unless progress follows soon, this output is stuck."""
        if self._waiting_since is None:
            self._waiting_since = time.monotonic()

    def note_progress(self) -> None:
        self._waiting_since = None
        self._progress.set()

    def note_problem(self, problem: str | None) -> None:
        """Log a failure once, however often it repeats, and the recovery (None) too."""
        previous, self.problem = self.problem, problem
        if problem != previous:
            self._progress.set()
            log.log(
                logging.WARNING if problem else logging.INFO,
                "%s: %s",
                self.name,
                problem or "working again",
            )

    def stuck(self) -> bool:
        since = self._waiting_since
        overdue = since is not None and time.monotonic() - since > STUCK_AFTER_S
        return overdue or self.problem is not None

    def catch_up(self) -> None:
        while self.behind() and not self.stuck():
            self._progress.wait(0.05)
            self._progress.clear()

    def finish(self) -> None:
        self.finishing |= not self.ends_last
        self.wake()

    def abandon(self) -> None:
        self.abandoned = self.finishing = True
        self.wake()

    def join(self, deadline: float) -> None:
        self.finishing = True
        self.wake()
        self._thread.join(max(deadline - time.monotonic(), LAST_WRITE_S if self.ends_last else 0))
        if self._thread.is_alive():
            self.abandon()
            self._thread.join(0.1)

    def _keep_working(self) -> None:
        with self._bell, self._bell_push:
            while not (self.abandoned if self.flushes else self.finishing):
                last_try = self.finishing
                try:
                    return self.work()
                except self.errors as error:
                    problem = self.explain(error)
                except Exception as error:  # Nobody is there to restart it in a cab.
                    problem = f"{type(error).__name__}: {error}"
                if not self.abandoned:
                    self.note_problem(problem)
                self.back_off()
                if last_try:
                    break
