"""The web server, on a thread of its own.

A browser asks for one update at a time, so a slow one just asks less often. Nothing is queued
for it, and the frame loop never touches a socket.
"""

import asyncio
import logging
import threading
from pathlib import Path
from typing import Self

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from edge.errors import InputError
from edge.settings.seat import SeatSettings
from edge.unit.aim.access import HEADERS, Access, is_our_fault, listen
from edge.unit.aim.live import LiveView
from edge.unit.aim.update import Updates
from edge.unit.pipeline import STOPPED
from edge.unit.settings_file import save_settings

MAX_BODY_BYTES = 1000
FAREWELL_S = 0.5
"""An open page is given this long to hear that the run has ended."""
FILES = {"/": "aim.html", "/aim.css": "aim.css", "/aim.js": "aim.js", "/seat.js": "seat.js"}
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}

log = logging.getLogger(__name__)
log.addFilter(is_our_fault)


class AimServer:
    """Takes its port at once, and answers within `with`. A seat is saved to `config`."""

    def __init__(
        self, view: LiveView, host: str, port: int, device: str, config: Path | None
    ) -> None:
        self._socket = listen(host, port)
        address, self.port = self._socket.getsockname()[:2]
        self.access = Access(host, address)
        self._view, self._config = view, config
        self._updates = Updates(view, device, can_save=config is not None)
        self._watched, self._closing = False, threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join()

    async def _serve(self) -> None:
        @web.middleware
        async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
            token = request.query.get("token", "")
            refusal = self.access.refusal(request.headers, token, is_page=request.path == "/")
            response = web.Response(status=403, text=refusal) if refusal else await handler(request)
            response.headers.update(HEADERS)
            return response

        app = web.Application(middlewares=[guard], client_max_size=MAX_BODY_BYTES)
        app.add_routes(web.get(path, self._send_file) for path in FILES)
        app.add_routes([web.get("/update", self._send_update)])
        app.add_routes(web.put(path, self._set_seat) for path in ("/seat", "/trial"))
        # No access log: it would hold the token.
        runner = web.AppRunner(app, access_log=None, logger=log, shutdown_timeout=0.2)
        await runner.setup()
        await web.SockSite(runner, self._socket).start()
        await asyncio.to_thread(self._closing.wait)
        await asyncio.sleep(FAREWELL_S if self._watched and self._view.summary else 0)
        await runner.cleanup()

    async def _send_file(self, request: web.Request) -> web.Response:
        file = Path(__file__).with_name(FILES[request.path])
        text = file.read_text("utf-8").replace("?TOKEN", self.access.query)
        return web.Response(text=text, content_type=TYPES[file.suffix])

    async def _send_update(self, request: web.Request) -> web.Response:
        self._watched = True
        while not (update := await self._updates.next(request.query.get("large", ""))):
            if not (summary := self._view.summary):
                return web.Response(status=503, text="No pictures are coming from the source.")
            if self._closing.is_set() and summary.error not in (None, STOPPED):
                return web.Response(status=500, text=f"lidwatch has failed: {summary.error}")
            if self._closing.is_set():
                played = summary.source != "camera" and not summary.error
                how = "The video has ended." if played else "lidwatch was stopped."
                return web.Response(status=410, text=f"{how} Start it again to see more here.")
        return web.Response(body=update, content_type="application/json")

    async def _set_seat(self, request: web.Request) -> web.Response:
        try:
            seat = msgspec.convert({"region": await request.json()}, SeatSettings)
        except (ValueError, LookupError, RecursionError) as error:
            return web.Response(status=400, text=f"Not a seat region: {error}")
        by_hand = f"write region = {list(seat.region)} under [seat] in the settings file."
        if request.path == "/trial":
            self._view.set_seat(seat, saved=False)
            keep = "Press Save to keep it." if self._config else f"To keep it, {by_hand}"
            return web.Response(text=f"This region is in use, but not saved. {keep}")
        try:
            if not self._config:
                raise InputError("lidwatch was started without --config")
            save_settings(self._config, {"seat.region": seat.region})
        except InputError as error:
            return web.Response(status=409, text=f"Not saved. {error}. To save it, {by_hand}")
        self._view.set_seat(seat, saved=True)
        return web.Response(text="The region is saved and in use.")
