"""The web server, on a thread of its own.

A browser asks for one update at a time, so a slow one just asks less often. Nothing is queued
for it, and the frame loop never touches a socket.
"""

import asyncio
import logging
import os
import socket
import threading
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Self

import jinja2
import msgspec
from aiohttp import web
from aiohttp.http import HttpProcessingError

from edge.aim.access import Access
from edge.aim.live import LiveView
from edge.aim.seat import save_seat
from edge.aim.update import Updates
from edge.errors import InputError
from edge.settings.seat import SeatSettings, Share

FOLDER = Path(__file__).parent
MAX_BODY_BYTES = 1000
ASSETS = {"aim.css": "text/css", "aim.js": "text/javascript", "seat.js": "text/javascript"}
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

Region = tuple[Share, Share, Share, Share]
Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


def _is_our_fault(record: logging.LogRecord) -> bool:
    """A garbled request, or a phone that goes out of range, deserves no traceback."""
    _, error, _ = record.exc_info or (None, None, None)
    return not isinstance(error, HttpProcessingError | ConnectionError)


log = logging.getLogger(__name__)
log.addFilter(_is_our_fault)


class AimServer:
    """Takes its port at once, and answers within `with`. A seat is saved to `config`."""

    def __init__(
        self, view: LiveView, host: str, port: int, device: str, config: Path | None
    ) -> None:
        self._socket = _listen(host, port)
        address, self.port = self._socket.getsockname()[:2]
        self.access = Access(host, address)
        self._view = view
        self._updates = Updates(view)
        self._config = config
        template = jinja2.Template((FOLDER / "aim.html").read_text("utf-8"), autoescape=True)
        self._page = template.render(
            device=device, source=view.settings.source, query=self.access.query, config=config
        )
        self._stop = asyncio.Event()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._run, name="aim-server", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        @web.middleware
        async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
            token = request.query.get("token", "")
            refusal = self.access.refusal(request.headers, token, is_page=request.path == "/")
            response = web.Response(status=403, text=refusal) if refusal else await handler(request)
            response.headers.update(HEADERS)
            return response

        app = web.Application(middlewares=[guard], client_max_size=MAX_BODY_BYTES)
        app.router.add_get("/", self._send_page)
        app.router.add_get("/update", self._send_update)
        app.router.add_put("/seat", self._set_seat)
        for name in ASSETS:
            app.router.add_get(f"/{name}", self._send_asset)
        # No access log: it would hold the token.
        runner = web.AppRunner(app, access_log=None, logger=log, shutdown_timeout=0.2)
        await runner.setup()
        await web.SockSite(runner, self._socket).start()
        await self._stop.wait()
        await runner.cleanup()

    async def _send_page(self, _: web.Request) -> web.Response:
        return web.Response(body=self._page.encode(errors="replace"), content_type="text/html")

    async def _send_asset(self, request: web.Request) -> web.Response:
        name = request.path[1:]
        return web.Response(text=(FOLDER / name).read_text("utf-8"), content_type=ASSETS[name])

    async def _send_update(self, _: web.Request) -> web.Response:
        if update := await self._updates.next():
            return web.Response(body=update, content_type="application/json")
        return web.Response(status=503, text="No pictures are coming from the source.")

    async def _set_seat(self, request: web.Request) -> web.Response:
        try:
            seat = SeatSettings(region=msgspec.json.decode(await request.read(), type=Region))
        except (ValueError, RecursionError) as error:
            return web.Response(status=400, text=f"Not a seat region: {error}")
        by_hand = f"under [seat], set region = {list(seat.region)}"
        if self._config:
            try:
                save_seat(self._config, seat)
            except InputError as error:
                text = f"Not saved. {error}. To do it by hand: {by_hand}"
                return web.Response(status=409, text=text)
        self._view.settings = msgspec.structs.replace(self._view.settings, seat=seat)
        if self._config:
            return web.Response(text="Saved. The service will use it from its next start.")
        return web.Response(text=f"In use here, but not saved. In your settings file, {by_hand}")


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(address, family=family)
    except (socket.gaierror, UnicodeError) as error:
        raise InputError(f"--host {host}: not an address of this machine") from error
    except OSError as error:
        raise InputError(
            f"cannot listen on {host}, port {port}: {os.strerror(error.errno or 0)}; "
            "choose another --host or --port"
        ) from error
