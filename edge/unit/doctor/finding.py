"""The outcome of one check."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    name: str
    verdict: Literal["ok", "FAIL", "skip"]
    detail: str
    """What was measured and, for a failure, what to do about it."""


def judged(name: str, passed: bool, measured: str, remedy: str) -> Finding:
    detail = measured if passed else f"{measured}. {remedy}"
    return Finding(name, "ok" if passed else "FAIL", detail)
