"""Errors that a user can act on. The command line prints each as one line."""


class LidwatchError(Exception):
    """The root: its message names the cause and, where there is one, the file."""


class InputError(LidwatchError):
    """A file, setting or option cannot be used."""


class HardwareError(LidwatchError):
    """The camera or a pin is missing, stalled or refused."""
