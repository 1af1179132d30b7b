"""`lidwatch office`."""

import logging
import shlex
import shutil
import signal
import sys
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

import click

from edge.errors import InputError, LidwatchError
from edge.office.service.store import Store
from edge.office.settings import OfficeSettings, load_office_settings
from edge.settings.outputs import MqttSettings

log = logging.getLogger(__name__)

EXTRA = ("aiohttp", "apprise", "ifaddr", "requests")
PORT = 8770
FILE = click.Path(path_type=Path)

stored = click.option("--config", type=FILE, required=True, help="The office's settings file.")


@click.group("office", invoke_without_command=True)
@click.option("--config", type=FILE, help="The office's settings file. Without it, a demo runs.")
@click.option(
    "--host",
    default="127.0.0.1",
    metavar="ADDRESS",
    help="Where to listen; by default this machine only. 0.0.0.0 lets others in, with a token.",
)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=PORT, show_default=True, help="0 picks one."
)
@click.pass_context
def command(context: click.Context, config: Path | None, host: str, port: int) -> None:
    """Store the fleet's records, notify people of alarms, and serve the fleet's page.

    If no broker is named, it shows a few simulated trucks.
    """
    if context.invoked_subcommand:
        return
    if missing := [name for name in EXTRA if not find_spec(name)]:
        install = shlex.join([sys.executable, "-m", "pip", "install", *missing])
        raise LidwatchError(f"this needs the extra `office`; install it with: {install}")
    from edge.office.service.office import Office
    from edge.office.web.server import Server

    settings = load_office_settings(config) if config else OfficeSettings()
    with ExitStack() as stack:
        usual = signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it tidies up.
        stack.callback(signal.signal, signal.SIGTERM, usual)
        demo = None
        if not settings.mqtt.url:
            # A slip in a working office's file must not turn it into a demo.
            if config and (settings.mqtt != MqttSettings() or Path(settings.folder).exists()):
                raise InputError(f"{config}: mqtt.url is missing; set it to the broker's address")
            from edge.office.demo.depot import Demo

            log.info("no broker is named, so this is a demo with simulated trucks")
            demo = stack.enter_context(Demo(settings))
        office = demo.office if demo else Office(settings)
        server = Server(office, host, port)
        if demo:
            demo.begin()
        for number in (signal.SIGINT, signal.SIGTERM, *[signal.SIGHUP] * bool(demo)):
            signal.signal(number, lambda *_: office.stop.set())
        with office:
            _announce(server.links, server.query)
            server.run()
    context.exit(int(office.broken))


def _announce(links: list[str], query: str) -> None:
    """What does not go to a terminal goes to a log, where the token must not be."""
    if query and not sys.stdout.isatty():
        log.info("add to the link what `lidwatch office token` prints")
    else:
        log.info("open this in a browser; Ctrl-C stops")
    for link in links:
        click.echo(link + query * sys.stdout.isatty())


def _store(config: Path) -> Store:
    return Store(Path(load_office_settings(config).folder), create=False)


@command.command("broker-files")
@click.argument("folder", type=FILE)
def broker_files(folder: Path) -> None:
    """Write Mosquitto's settings and access rules into FOLDER."""
    files = sorted((Path(__file__).parents[1] / "office" / "broker").glob("lidwatch.*"))
    for file in files:
        if (folder / file.name).exists():
            raise InputError(f"{folder / file.name}: it exists already; name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        click.echo(shutil.copyfile(file, folder / file.name))


@command.command()
@stored
@click.argument("folder", type=FILE)
def export(config: Path, folder: Path) -> None:
    """Write the reviewed clips into FOLDER, for `lidwatch evaluate`."""
    from edge.office.history.wording import counted
    from edge.office.service.export import export_reviewed

    log.info("wrote %s to %s", counted(export_reviewed(_store(config), folder), "clip"), folder)


@command.command()
@stored
def records(config: Path) -> None:
    """Print every stored record and verdict, for `lidwatch report`."""
    from edge.office.service.records import as_capture

    sys.stdout.buffer.writelines(as_capture(_store(config)))


@command.command()
@stored
@click.option("--new", is_flag=True, help="Make a new one. It is used after the office restarts.")
def token(config: Path, new: bool) -> None:
    """Print what to add to the page's link on another computer."""
    store = _store(config)
    if new:
        with store.writing():
            store.run("DELETE FROM secrets WHERE name = 'token'")
    click.echo(f"?token={store.secret('token')}")
