"""Sending notices, through Apprise or to Traccar. Each destination has a thread of its own, so a
slow mail server does not hold up a text message."""

import hashlib
import logging
import math
import re
import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from typing import Any
from urllib.parse import unquote

import apprise
import requests

from edge.errors import InputError
from edge.office.history import wording
from edge.office.service.notices import TRACCAR
from edge.office.service.store import Store
from edge.office.settings import OfficeSettings

log = logging.getLogger(__name__)

LATE_S = 60.0
FIRST_RETRY_S, LONGEST_RETRY_S = 1.0, 120.0
TIMEOUT_S = 8.0
WARN_AGAIN_S = 3600.0

Send = Callable[[str, str, float], str | None]
"""Takes a title, a body and how long ago it happened. Returns why it failed, if it did."""


_complaints: ContextVar[list[str]] = ContextVar("complaints")


class _Listener(logging.Handler):
    """Apprise tells the cause of a failure only in its log, where it may also quote a secret."""

    def emit(self, record: logging.LogRecord) -> None:
        _complaints.get([]).append(record.getMessage())


for _library in map(logging.getLogger, ("apprise", "urllib3")):
    _library.handlers, _library.propagate = [_Listener(logging.WARNING)], False


def destinations(settings: OfficeSettings) -> dict[str, Send]:
    """Each is named by its service and a short digest, since its URL is a secret."""
    found: dict[str, Send] = {}
    for number, url in enumerate(settings.notify.urls, 1):
        services = apprise.Apprise(asset=apprise.AppriseAsset(app_id="lidwatch", async_mode=False))
        if not services.add(url) or len(services) > 1:
            raise InputError(
                f"notify.urls: Apprise does not understand URL number {number}; "
                "give one address in each pair of quotes, such as ntfys://ntfy.example.com/depot, "
                "or jsons://example.com/hook for a webhook"
            )
        name = f"{services[0].service_name} {hashlib.sha256(url.encode()).hexdigest()[:4]}"
        found[name] = partial(_notify, services, url)
    if settings.traccar.url:
        found[TRACCAR] = partial(_forward, settings.traccar.url)
    return found


def _notify(services: Any, url: str, title: str, body: str, age_s: float) -> str | None:
    if age_s > LATE_S:
        title = f"Late: {title}"
        body = f"This message is late. It happened {wording.length(age_s)} ago.\n{body}"
    _complaints.set([])
    if services.notify(body, title, apprise.NotifyType.WARNING, apprise.NotifyFormat.TEXT):
        return None
    why = next(iter(_complaints.get()), "The service did not accept it.")
    parts = re.split(r"[:/@?&=#]", url.partition("://")[2])
    for secret in sorted({*parts, *map(unquote, parts)} - {""}, key=len, reverse=True):
        why = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", "…", why)
    return " ".join(why.split())[:200]


def _forward(url: str, _title: str, form: str, _age_s: float) -> str | None:
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    try:
        answer = requests.post(url, form, headers=headers, timeout=TIMEOUT_S, allow_redirects=False)
    except requests.RequestException as error:
        return f"Traccar cannot be reached ({type(error).__name__}). Check traccar.url."
    if answer.status_code == 400:
        return "Traccar does not know this unit. Add it as a device, or name it in traccar.ids."
    return None if answer.status_code == 200 else f"Traccar answered {answer.status_code}."


class Courier:
    """A notice is marked once it has gone. Only a crash between the two can repeat it."""

    def __init__(self, store: Store, destination: str, send: Send) -> None:
        self._store, self._destination, self._send = store, destination, send
        self._error: str | None = None
        self._unmarked: tuple[object, ...] = ()
        self._warned_at = -math.inf
        self.news = threading.Event()

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            self.news.clear()
            self._warn_of_the_disk()
            if not self._unmarked:  # If the disk is full, the last must not go again and again.
                self._send_next()
            if not self._unmarked:
                self.news.wait(FIRST_RETRY_S / 2)
                continue
            sql = "UPDATE notices SET (due, sent, error, tries) = (?, ?, ?, tries + 1) WHERE id = ?"
            with self._store.writing():
                self._store.run(sql, *self._unmarked)
            self._unmarked = ()

    def _send_next(self) -> None:
        # Those that have failed least go first, so that a fresh alarm never waits for old ones.
        sql = """SELECT * FROM notices WHERE destination = ?1 AND due NOT NULL AND due <= ?2
            ORDER BY tries, happened < ?2 - ?3, id LIMIT 1"""
        if not (notice := self._store.row(sql, self._destination, time.time(), LATE_S)):
            return
        error = self._send(notice["title"], notice["body"], time.time() - notice["happened"])
        if error and error != self._error:
            log.warning("%s: %s It will be tried again.", self._destination, error)
        self._error, now = error, time.time()
        pause = min(FIRST_RETRY_S * 2 ** min(notice["tries"], 20), LONGEST_RETRY_S)
        due, sent = (now + pause, None) if error else (None, now)
        self._unmarked = due, sent, error, notice["id"]

    def _warn_of_the_disk(self) -> None:
        """This one notice cannot wait in the store."""
        due = time.monotonic() - self._warned_at > WARN_AGAIN_S
        if due and self._destination != TRACCAR and (failure := self._store.failure):
            self._warned_at = time.monotonic()
            self._send("The office: No alarm can arrive", f"The office {failure}.", 0)
