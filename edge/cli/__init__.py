"""The `lidwatch` command. Each subcommand is `command` in the module of its name."""

import logging
import os
import re
import sys
from importlib import import_module

import click

from edge import __version__
from edge.errors import LidwatchError

# Listed here so that `--help` imports none of them.
COMMANDS = {
    "demo": "Watch the whole monitor work on a simulated drive.",
    "run": "Monitor a driver, sound the alarm and report events.",
    "locate": "Find the eyes in still pictures.",
    "report": "Turn events, journals or an MQTT capture into trip and fleet pages.",
    "office": "Run the depot's service: notifications, the live fleet page and review.",
    "evaluate": "Score the monitor on a folder of your own labelled videos.",
    "setup": "Find the camera, lights and sound of a new unit, and write its settings.",
    "doctor": "Check an installation and say how to mend it.",
    "aim": "Serve a page for aiming the camera.",
    "record": "Record frames for replay.",
}
LOGIN = re.compile(r"(?<=:/)(/?)[^\s/:@]*:\S*@")
"""In a URL that was given in place of a file or a host. As a path, it has lost a slash."""


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"edge.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> object:
        try:
            check_system()
            quieten_libraries()
            return super().invoke(ctx)
        except ImportError as error:
            cause = next(filter(None, reversed(str(error).strip().splitlines())), "")
            raise click.ClickException(
                f"a library cannot be loaded on this system ({cause}); install lidwatch again"
            ) from error
        except BrokenPipeError:
            raise  # Click ends quietly.
        except (LidwatchError, OSError) as error:  # Such as a full disk under numba's cache.
            raise click.ClickException(LOGIN.sub(r"\1", str(error))) from error
        except click.UsageError as error:
            from edge.capture.source import without_passwords

            # One line, without the usage text.
            raise click.UsageError(without_passwords(error.format_message())) from None
        except KeyboardInterrupt:
            ctx.exit(130)


def check_system() -> None:
    if os.name != "posix":
        raise LidwatchError("lidwatch needs Linux; on Windows, run it in WSL 2")
    if sys.maxsize < 2**32:
        raise LidwatchError("lidwatch needs a 64-bit system, such as Raspberry Pi OS (64-bit)")


def quieten_libraries() -> None:
    """They read these as they are imported."""
    # The decoders' own complaints would bury the one line that names the cause.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")
    # No matrix here is large enough to share out, and idle workers spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@click.group(cls=Commands)
@click.version_option(__version__, prog_name="lidwatch")
def main() -> None:
    """A driver-fatigue monitor for single-board computers."""
    logging.basicConfig(format="lidwatch: %(message)s", level=logging.INFO)
    logging.captureWarnings(True)
    if sys.stdout is None:
        raise click.ClickException("standard output is closed")
