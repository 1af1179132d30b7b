"""A thread that keeps a buzzer or a speaker in step with the alerts."""

import math
import time
from abc import abstractmethod
from collections import deque
from collections.abc import Collection

from edge.events import Alert, AlertKind
from edge.outputs.sound.sounds import Sounds
from edge.threads.background import BackgroundPart

QUEUE_LENGTH = 256


class Sounder(BackgroundPart):
    def __init__(self, line_kinds: Collection[AlertKind] = ()) -> None:
        super().__init__()
        self._line_kinds = line_kinds
        self._sounds: Sounds | None = None
        self._alerts: deque[Alert] = deque(maxlen=QUEUE_LENGTH)

    @abstractmethod
    def play(self, kind: AlertKind | None, pitch: int, line: bool) -> float:
        """Make it so, and return the seconds until it needs another call even with no change."""

    def set_volume(self, volume: float) -> None:
        """A buzzer has only one."""

    def send(self, alert: Alert) -> None:
        self.note_waiting()
        self._alerts.append(alert)
        self.wake()

    def work(self) -> None:
        sounds = self._sounds = self._sounds or Sounds(self._line_kinds, time.monotonic())
        while not self.abandoned:
            last, now = self.finishing, time.monotonic()
            while self._alerts:
                sounds.hear(self._alerts.popleft(), now)
            if last:
                sounds.end_all(now)
            pitch, line, hold = sounds.at(now)
            again = min(self.play(sounds.kind, pitch, line), hold - (time.monotonic() - now))
            self.note_progress()
            self.note_problem(None)
            if last and hold == math.inf:
                return
            self.wait(None if again == math.inf else again)
