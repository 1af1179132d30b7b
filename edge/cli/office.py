"""`lidwatch office`."""

import logging
import shutil
import sys
from pathlib import Path

import click

from edge.cli.options import address_options, need_extra
from edge.errors import InputError
from edge.office.service.store import Store
from edge.office.settings import load_office_settings

log = logging.getLogger(__name__)

PORT = 8770
FILE = click.Path(path_type=Path)

stored = click.option("--config", type=FILE, required=True, help="The office's settings file.")


@click.group("office", invoke_without_command=True)
@click.option("--config", type=FILE, help="The office's settings file. Without it, a demo runs.")
@address_options(PORT, "to let others in, with a token")
@click.pass_context
def command(context: click.Context, config: Path | None, host: str, port: int) -> None:
    """Store the fleet's records, notify people of alarms, and serve the fleet's page.

    If no broker is named, it shows a few simulated trucks.
    """
    if context.invoked_subcommand:
        return
    need_extra("office", "aiohttp", "apprise", "ifaddr", "requests")
    from edge.office.serve import serve

    context.exit(0 if serve(config, host, port) else 1)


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
