"""The base of every table in the settings file."""

import msgspec


class Section(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Bound each field with `msgspec.Meta`; check related ones in `__post_init__`."""
