"""`lidwatch aim`, and the page that `run --view` shares."""

import logging
import os
import sys
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from edge.cli import options
from edge.errors import InputError
from edge.settings import Settings
from edge.settings.seat import SeatSettings

if TYPE_CHECKING:
    from edge.unit.aim.live import LiveView

log = logging.getLogger(__name__)

PORT = 8765
SPARE_PORTS = 20


@click.command("aim")
@options.source_options
@options.address_options(PORT, "to open it from a phone")
def command(config: Path | None, host: str, port: int, **flags: object) -> None:
    """Show what the camera sees on a web page, with advice on how to aim it.

    The alarm keeps working, and the service need not stop. A seat region is saved to --config.
    """
    from edge.capture.pacing import Pace
    from edge.capture.source import source_kind
    from edge.unit.pipeline import Pipeline

    settings = options.chosen_settings(config, **flags)
    live = source_kind(settings.source) == "camera"
    loop = options.running_service(settings, flags["source"]) or Pipeline(
        settings, sound=live, pace=Pace()
    )
    with serving(loop.settings, lambda *change: loop.set_seat(*change), config, host, port) as view:
        caught = options.stop_on_signals(lambda: loop.stop())
        while True:
            loop.taps.append(view)
            loop.run()
            if caught or live:
                return
            if view.snapshot is None:
                raise InputError(f"{settings.source}: no frames to show")
            view.restart()  # A file or the simulator plays over and over.
            loop = Pipeline(replace(settings, seat=view.seat), sound=False, pace=Pace())


@contextmanager
def serving(
    settings: Settings,
    set_seat: Callable[[SeatSettings, bool], None],
    config: Path | None,
    host: str = "127.0.0.1",
    port: int = PORT,
    beside_events: bool = False,
) -> Iterator["LiveView"]:
    """The page's tap. The link is given at the first frame, once the source is known to work.

    Beside a run's events it takes the first free port, so that a page left open finds the next run.
    """
    options.need_extra("aim", "aiohttp", "ifaddr", "segno")
    import segno

    from edge.outputs.messages import device_id
    from edge.unit.aim.access import listen
    from edge.unit.aim.live import LiveView
    from edge.unit.aim.server import AimServer

    def announce() -> None:
        view.showing.wait()
        links = server.access.links(server.port)
        log.info("open this link in a browser, and press Ctrl-C here to stop")
        for link in links:
            click.echo(link, err=beside_events)
            if server.access.token and sys.stderr.isatty() and link in links[:2]:
                segno.make(link, micro=False).terminal(sys.stderr, compact=True)
        on_a_desktop = sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
        if beside_events and on_a_desktop and sys.stdout.isatty():
            webbrowser.open(links[0])

    view = LiveView(settings, set_seat)
    for choice in range(PORT, PORT + SPARE_PORTS) if beside_events else ():
        with suppress(InputError), listen(host, choice):
            port = choice
            break
    with AimServer(view, host, port, device_id(settings.device), config) as server:
        threading.Thread(target=announce, name="link", daemon=True).start()
        yield view
