"""Errors that a user can act on. The command line prints each as one line."""

from collections.abc import Iterator
from contextlib import contextmanager


class LidwatchError(Exception):
    """The root: its message names the cause and, where there is one, the file."""


class InputError(LidwatchError):
    """A file, setting or option cannot be used."""


class HardwareError(LidwatchError):
    """The camera or a pin is missing, stalled or refused."""


@contextmanager
def naming(file: object) -> Iterator[None]:
    """Turns a failure to open, read or understand a file into an InputError that names it."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise InputError(f"{file}: not UTF-8 text; save it as UTF-8") from error
    except (OSError, ValueError) as error:
        raise InputError(f"{file}: {getattr(error, 'strerror', None) or error}") from error
