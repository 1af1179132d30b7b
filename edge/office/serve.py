"""Runs the office and its pages until a signal comes. With no broker, it runs the demo."""

import logging
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

import click

from edge.errors import InputError
from edge.office.service.office import Office
from edge.office.settings import OfficeSettings, load_office_settings
from edge.office.web.server import Server
from edge.settings.outputs import MqttSettings

log = logging.getLogger(__name__)


def serve(config: Path | None, host: str, port: int) -> bool:
    """False if it stopped because a part broke."""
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
    return not office.broken


def _announce(links: list[str], query: str) -> None:
    """What does not go to a terminal goes to a log, where the token must not be."""
    if query and not sys.stdout.isatty():
        log.info("add to the link what `lidwatch office token` prints")
    else:
        log.info("open this in a browser; Ctrl-C stops")
    for link in links:
        click.echo(link + query * sys.stdout.isatty())
