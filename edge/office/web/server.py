"""The web server: who may come in, and which view answers."""

import asyncio
import logging
import sqlite3
from collections.abc import Awaitable, Callable
from pathlib import Path
from urllib.parse import urlsplit

from aiohttp import web

from edge.errors import InputError
from edge.office.service.office import Office
from edge.office.web.actions import Actions
from edge.office.web.views import Fields, NotFoundError, Views
from edge.unit.aim.access import HEADERS, Access, is_our_fault, listen

log = logging.getLogger(__name__)
log.addFilter(is_our_fault)

COOKIE = "lidwatch-office"
COOKIE_LASTS_S = 365 * 86_400
MAX_BODY_BYTES = 4000
POLICY = (
    "default-src 'self'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'"
)
PAGES = ("attention", "alerts", "alert", "units", "settings", "notifications")
ACTIONS = ("review", "clip", "settings", "retire", "test", "give_up")

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


class Server:
    """Takes its port at once. Raises InputError."""

    def __init__(self, office: Office, host: str, port: int) -> None:
        self._office, self._views, self._actions = office, Views(office), Actions(office)
        self._socket = listen(host, port)
        address, port = self._socket.getsockname()[:2]
        self._access = access = Access(host, address)
        self.links = [link.partition("?")[0] for link in access.links(port)]
        office.notices.link = link = (office.settings.notify.link or self.links[0]).rstrip(
            "/"
        ) + "/"
        if access.token:  # It outlasts a restart, or every bookmark and notification would break.
            access.token = office.store.secret("token")
            access.names.add(urlsplit(link).hostname or "")
            access.advice = f"Open {link} once, with what `lidwatch office token` prints after it."
        self.query = access.query

    def run(self) -> None:
        """Until the office stops."""
        asyncio.run(self._serve())

    async def _serve(self) -> None:
        views = self._views
        app = web.Application(middlewares=[self._guard], client_max_size=MAX_BODY_BYTES)
        app.router.add_get("/", _page(views.fleet))
        for name in PAGES:
            app.router.add_get(f"/{name}", _page(getattr(views, name)))
        for name in ACTIONS:
            app.router.add_post(f"/{name}", _action(getattr(self._actions, name)))
        app.router.add_get(r"/{page:(driver|vehicle)-[\w-]+\.html}", _page(views.member))
        app.router.add_get(r"/{page:trip-[\w-]+\.html}", _page(views.trip))
        app.router.add_get("/{table:drivers|vehicles|trips}.csv", _page(views.table, "text/csv"))
        app.router.add_get(r"/clips/{unit:[\w-]{1,32}}/{name:\w{1,80}\.webm}", self._send_clip)
        app.router.add_get("/office.js", _send_script)
        # No access log: it would hold the token.
        runner = web.AppRunner(app, access_log=None, logger=log, shutdown_timeout=1)
        await runner.setup()
        await web.SockSite(runner, self._socket).start()
        while not self._office.stop.is_set():
            await asyncio.sleep(0.1)
        await runner.cleanup()

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        given = request.query.get("token")
        # Another site, such as the mail that holds a notification, may only link to a page.
        is_page = request.method == "GET" and request.headers.get("Sec-Fetch-Dest") == "document"
        token = given or request.cookies.get(COOKIE, "")
        response: web.StreamResponse
        if refusal := self._access.refusal(request.headers, token, is_page):
            response = web.Response(status=403, text=refusal)
        elif given and self._access.token and request.path == "/":
            response = _redirect("/")  # The token moves to a cookie, and out of sight.
            response.set_cookie(
                COOKIE, given, max_age=COOKIE_LASTS_S, httponly=True, samesite="Lax"
            )
        else:
            try:
                response = await handler(request)
            except (NotFoundError, web.HTTPNotFound) as error:
                why = isinstance(error, NotFoundError) and str(error)
                response = self._sorry(404, why or "There is no such page.")
            except InputError as error:
                response = self._sorry(400, f"Nothing was changed: {error}.")
            except sqlite3.OperationalError as error:
                response = self._sorry(503, f"The office cannot use its database ({error}).")
        response.headers.update(HEADERS | {"Content-Security-Policy": POLICY})
        return response

    def _sorry(self, status: int, text: str) -> web.Response:
        return web.Response(status=status, text=self._views.sorry(text), content_type="text/html")

    async def _send_clip(self, request: web.Request) -> web.StreamResponse:
        folder = self._office.store.clip_folder(request.match_info["unit"])
        headers = {"Content-Type": "video/webm"}
        return web.FileResponse(folder / request.match_info["name"], headers=headers)


async def _send_script(_: web.Request) -> web.StreamResponse:
    headers = {"Content-Type": "text/javascript; charset=utf-8"}
    return web.FileResponse(Path(__file__).with_name("office.js"), headers=headers)


def _page(view: Callable[[Fields], str], content_type: str = "text/html") -> Handler:
    async def handle(request: web.Request) -> web.StreamResponse:
        text = await asyncio.to_thread(view, {**request.query, **request.match_info})
        return web.Response(text=text, content_type=content_type)

    return handle


def _action(act: Callable[[Fields], str]) -> Handler:
    async def handle(request: web.Request) -> web.StreamResponse:
        try:
            form = {name: str(value) for name, value in (await request.post()).items()}
        except (ValueError, LookupError):
            raise InputError("the form cannot be read") from None
        return _redirect(await asyncio.to_thread(act, form))

    return handle


def _redirect(location: str) -> web.Response:
    return web.Response(status=303, headers={"Location": location})
