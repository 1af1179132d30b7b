"""`lidwatch aim`."""

import logging
import shlex
import signal
import sys
from importlib.util import find_spec
from pathlib import Path
from threading import Event

import click

from edge.cli.options import chosen_settings, source_options
from edge.errors import LidwatchError

log = logging.getLogger(__name__)

EXTRA = ("aiohttp", "ifaddr", "tomlkit")


@click.command("aim")
@source_options
@click.option(
    "--host",
    default="127.0.0.1",
    metavar="ADDRESS",
    help="Where to listen; by default this machine only. 0.0.0.0 lets a phone in, with a token.",
)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8765, show_default=True, help="0 picks one."
)
def command(
    config: Path | None, source: str | None, lighting: str | None, host: str, port: int
) -> None:
    """Serve a page that shows what the monitor sees, and print its link.

    A seat region drawn there is saved to the --config file. No alarm sounds while aiming.
    """
    if missing := [name for name in EXTRA if not find_spec(name)]:
        # A bare `pip` is another Python's, under sudo or beside the installed service.
        install = shlex.join([sys.executable, "-m", "pip", "install", *missing])
        raise LidwatchError(f"aiming needs the extra `aim`; install it with: {install}")
    settings = chosen_settings(config, source, lighting)

    from edge.aim.live import LiveView
    from edge.aim.player import play
    from edge.aim.server import AimServer
    from edge.outputs.messages import device_id

    view, stop = LiveView(settings), Event()
    with AimServer(view, host, port, device_id(settings.device), config) as server:

        def announce() -> None:
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                signal.signal(number, lambda *_: stop.set())
            log.info("open this in a browser; Ctrl-C stops")
            click.echo("\n".join(server.access.links(server.port)))

        play(view, stop.is_set, announce)
    if settings.source == "camera":
        log.info("if you stopped the service, start it again: sudo systemctl start lidwatch")
