"""The camera's Clock in virtual time, with threads that wake late and are held up mid-step."""

import heapq
import queue
import random
from itertools import count


class VirtualClock:
    def __init__(self, lateness=0.0001, hiccups=0.0, seed=0):
        """`lateness` is the mean of a wake-up's; `hiccups` is the share that take up to 40 ms."""
        self._now = 1000.0
        self._lateness = lateness
        self._hiccups = hiccups
        self._random = random.Random(seed)
        self._due = []
        self._order = count()

    def now(self):
        return self._now

    def repeat(self, step):
        self._schedule(self._now, step, punctual=False)

    def repeat_punctually(self, step):
        self._schedule(self._now, step, punctual=True)

    def take(self, items, timeout):
        deadline = self._now + timeout
        while items.empty():
            if not self._run_next(deadline):
                raise queue.Empty
        return items.get_nowait()

    def wait(self, seconds):
        deadline = self._now + seconds
        while self._run_next(deadline):
            pass

    def hold_up(self):
        """Time that passes inside a call, as when its thread loses the processor."""
        self._now += 5e-6
        if self._random.random() < self._hiccups / 4:
            self._now += self._random.uniform(0, 0.02)

    def _run_next(self, deadline):
        if not self._due or self._due[0][0] > deadline:
            self._now = max(self._now, deadline)
            return False
        due, _, step, punctual = heapq.heappop(self._due)
        self._now = max(self._now, due)
        if (due := step()) is not None:
            self._schedule(due, step, punctual)
        return True

    def _schedule(self, due, step, punctual):
        if not punctual:
            due += self._random.expovariate(1 / self._lateness)
            if self._random.random() < self._hiccups:
                due += self._random.uniform(0, 0.04)
        heapq.heappush(self._due, (due, next(self._order), step, punctual))
