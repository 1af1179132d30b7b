"""The web server, on a thread of its own.

A browser asks for one update at a time, so a slow one just asks less often. Nothing is queued
for it, and the frame loop never touches a socket.
"""

import asyncio
import logging
import threading
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Self

import msgspec
from aiohttp import web

from edge.errors import InputError
from edge.settings.seat import SeatSettings, Share
from edge.unit.aim.access import HEADERS, Access, is_our_fault, listen
from edge.unit.aim.live import LiveView
from edge.unit.aim.seat_file import save_settings
from edge.unit.aim.update import Updates
from edge.unit.pipeline import STOPPED

FOLDER = Path(__file__).parent
MAX_BODY_BYTES = 1000
FAREWELL_S = 0.5
"""An open page is given this long to hear that the run has ended."""
ASSETS = {"aim.css": "text/css", "aim.js": "text/javascript", "seat.js": "text/javascript"}

Region = tuple[Share, Share, Share, Share]
Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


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
        self._view = view
        self._updates = Updates(view, device, can_save=config is not None)
        self._config = config
        self._watched = self._closing = False
        self._stop = asyncio.Event()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._run, name="aim-server", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing = True
        time.sleep(FAREWELL_S if self._watched and self._view.summary else 0)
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
            response: web.StreamResponse = web.Response(status=403, text=refusal)
            try:
                response = response if refusal else await handler(request)
            except InputError as error:
                response = web.Response(status=400, text=str(error))
            response.headers.update(HEADERS)
            return response

        app = web.Application(middlewares=[guard], client_max_size=MAX_BODY_BYTES)
        app.router.add_get("/", self._send_page)
        app.router.add_get("/update", self._send_update)
        app.router.add_put("/seat", self._save_seat)
        app.router.add_put("/trial", self._try_seat)
        for name in ASSETS:
            app.router.add_get(f"/{name}", self._send_asset)
        # No access log: it would hold the token.
        runner = web.AppRunner(app, access_log=None, logger=log, shutdown_timeout=0.2)
        await runner.setup()
        await web.SockSite(runner, self._socket).start()
        await self._stop.wait()
        await runner.cleanup()

    async def _send_page(self, _: web.Request) -> web.Response:
        page = (FOLDER / "aim.html").read_text("utf-8").replace("?TOKEN", self.access.query)
        return web.Response(text=page, content_type="text/html")

    async def _send_asset(self, request: web.Request) -> web.Response:
        name = request.path[1:]
        return web.Response(text=(FOLDER / name).read_text("utf-8"), content_type=ASSETS[name])

    async def _send_update(self, request: web.Request) -> web.Response:
        self._watched = True
        while not (update := await self._updates.next(request.query.get("large", ""))):
            if not (summary := self._view.summary):
                return web.Response(status=503, text="No pictures are coming from the source.")
            if self._closing and summary.error not in (None, STOPPED):
                return web.Response(status=500, text=f"lidwatch has failed: {summary.error}")
            if self._closing:
                played = summary.source != "camera" and not summary.error
                how = "The video has ended." if played else "lidwatch was stopped."
                return web.Response(status=410, text=f"{how} Start it again to see more here.")
        return web.Response(body=update, content_type="application/json")

    async def _try_seat(self, request: web.Request) -> web.Response:
        seat = _seat(await request.read())
        self._view.set_seat(seat, saved=False)
        keep = "Press Save to keep it." if self._config else f"To keep it, {_by_hand(seat)}"
        return web.Response(text=f"This region is in use, but not saved. {keep}")

    async def _save_seat(self, request: web.Request) -> web.Response:
        seat = _seat(await request.read())
        try:
            if not self._config:
                raise InputError("lidwatch was started without --config")
            save_settings(self._config, {"seat.region": seat.region})
        except InputError as error:
            text = f"Not saved. {error}. To save it yourself, {_by_hand(seat)}"
            return web.Response(status=409, text=text)
        self._view.set_seat(seat, saved=True)
        return web.Response(text="The region is saved and in use.")


def _seat(text: str | bytes) -> SeatSettings:
    try:
        return SeatSettings(region=msgspec.json.decode(text, type=Region))
    except (ValueError, RecursionError) as error:
        raise InputError(f"Not a seat region: {error}") from error


def _by_hand(seat: SeatSettings) -> str:
    return f"write region = {list(seat.region)} under [seat] in the settings file."
