"""The web server, on a thread of its own.

A browser asks for one update at a time, so a slow one just asks less often. Nothing is queued
for it, and the frame loop never touches a socket.
"""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Self

import jinja2
import msgspec
from aiohttp import web

from edge.capture.source import public_name
from edge.errors import InputError
from edge.settings.seat import SeatSettings, Share
from edge.unit.aim.access import HEADERS, Access, is_our_fault, listen
from edge.unit.aim.live import LiveView
from edge.unit.aim.seat_file import save_seat
from edge.unit.aim.update import Updates

FOLDER = Path(__file__).parent
MAX_BODY_BYTES = 1000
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
        self._updates = Updates(view, can_save=config is not None)
        self._config = config
        template = jinja2.Template((FOLDER / "aim.html").read_text("utf-8"), autoescape=True)
        source = public_name(view.settings.source)
        self._page = template.render(device=device, source=source, query=self.access.query)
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
        return web.Response(body=self._page.encode(errors="replace"), content_type="text/html")

    async def _send_asset(self, request: web.Request) -> web.Response:
        name = request.path[1:]
        return web.Response(text=(FOLDER / name).read_text("utf-8"), content_type=ASSETS[name])

    async def _send_update(self, request: web.Request) -> web.Response:
        draft = request.query.get("draft")
        if update := await self._updates.next(_seat(draft).region if draft else None):
            return web.Response(body=update, content_type="application/json")
        return web.Response(status=503, text="No pictures are coming from the source.")

    async def _try_seat(self, request: web.Request) -> web.Response:
        seat = _seat(await request.read())
        self._view.set_seat(seat, saved=False)
        by_hand = "" if self._config else f" To keep it: {_by_hand(seat)}"
        return web.Response(text=f"On trial, not saved.{by_hand}")

    async def _save_seat(self, request: web.Request) -> web.Response:
        seat = _seat(await request.read())
        try:
            if not self._config:
                raise InputError("There is no --config file")
            save_seat(self._config, seat)
        except InputError as error:
            text = f"Not saved. {error}. To do it by hand: {_by_hand(seat)}"
            return web.Response(status=409, text=text)
        self._view.set_seat(seat, saved=True)
        return web.Response(text="Saved, and in use.")


def _seat(text: str | bytes) -> SeatSettings:
    try:
        return SeatSettings(region=msgspec.json.decode(text, type=Region))
    except (ValueError, RecursionError) as error:
        raise InputError(f"Not a seat region: {error}") from error


def _by_hand(seat: SeatSettings) -> str:
    return f"under [seat], set region = {list(seat.region)}"
