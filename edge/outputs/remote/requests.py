"""Answers the office's requests. It has a thread of its own, so a slow disk delays no alert."""

import logging
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING

import msgspec

from edge.outputs.journal.labels import Sender
from edge.outputs.journal.store import Row
from edge.outputs.messages import encode
from edge.outputs.remote import messages
from edge.outputs.remote.messages import ClipPiece, ClipRequest, NoClip, SettingsChange
from edge.outputs.remote.settings import ChangeableSettings
from edge.threads.background import BackgroundPart

if TYPE_CHECKING:
    from edge.outputs.video.clips import ClipWriter

log = logging.getLogger(__name__)

REMEMBERED = 1000


class Requests(BackgroundPart):
    name, flushes = "remote", False

    def __init__(
        self, sender: Sender, settings: ChangeableSettings, clips: "ClipWriter | None"
    ) -> None:
        """`clips` is None unless they may be sent."""
        super().__init__()
        self.topics = f"{messages.REQUEST_ROOT}/{sender.device}/"
        self.on_news: Callable[[], None] = lambda: None
        self.settings_answer: deque[bytes] = deque(maxlen=1)
        self.clip_answers: deque[Row] = deque()
        """Of one clip at a time. Whoever takes the last one calls `wake`."""
        self._device, self._settings, self._clips = sender.device, settings, clips
        self._change: deque[SettingsChange] = deque(maxlen=1)
        self._wanted: deque[ClipRequest] = deque(maxlen=REMEMBERED)
        self._heard: deque[int] = deque(maxlen=REMEMBERED)
        self.start()

    def hear(self, topic: str, payload: bytes) -> None:
        """The broker repeats every request at each connection, until the office withdraws it."""
        if not payload:
            return
        if new := (fingerprint := hash((topic, payload))) not in self._heard:
            self._heard.append(fingerprint)
        try:
            if len(payload) > messages.MAX_REQUEST_BYTES:
                raise ValueError(f"it is longer than {messages.MAX_REQUEST_BYTES} bytes")
            request = messages.decode_request(payload)
            if topic != messages.request_topic(self._device, request):
                raise ValueError("it belongs on another topic")
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            if new:
                log.warning("office: a message on %.100r was dropped: %.200r", topic, str(error))
            return
        if isinstance(request, SettingsChange):
            self._change.append(request)
        elif new:
            self._wanted.append(request)
        self.wake()

    def work(self) -> None:
        while not self.finishing:
            if self._change:
                self._answer_change(self._change.popleft())
            if self._wanted and not self.clip_answers:
                request = self._wanted.popleft()
                if self._clips and self._clips.is_making(request.boot, request.t):
                    self._wanted.append(request)
                else:
                    answers = map(encode, self._clip(request))
                    self.clip_answers.extend([Row("clip", "", 0, text) for text in answers])
                    self.on_news()
            self.wait(0.5 if self._wanted else None)

    def _answer_change(self, change: SettingsChange) -> None:
        refused = None
        try:
            self._settings.accept(change)
        except ValueError as error:
            refused = str(error).replace("`", "")
            log.warning("office: the settings %s were refused: %s", change.name, refused)
        in_force, values = self._settings.latest[0], self._settings.values()
        answer = messages.SettingsAnswer(self._device, change.name, in_force, values, refused)
        self.settings_answer.append(encode(answer))
        self.on_news()

    def _clip(self, request: ClipRequest) -> list[ClipPiece] | list[NoClip]:
        try:
            if not self._clips:
                raise OSError("remote.send_clips is off in this unit's settings file")
            start, end, video = self._clips.read(request.boot, request.t)
        except OSError as error:
            return [NoClip(self._device, request.id, error.strerror or str(error))]
        size = messages.PIECE_BYTES
        pieces = [video[at : at + size] for at in range(0, len(video), size)]
        return [
            ClipPiece(self._device, request.id, request.boot, start, end, index, len(pieces), piece)
            for index, piece in enumerate(pieces)
        ]
