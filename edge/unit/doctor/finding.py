"""The outcome of one check."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Finding:
    name: str
    verdict: Literal["ok", "FAIL", "skip"]
    detail: str
    """What was measured and, for a failure, how to mend it."""


def judged(name: str, passed: bool, measured: str, remedy: str) -> Finding:
    if passed:
        return Finding(name, "ok", measured)
    return Finding(name, "FAIL", f"{measured}: {remedy}")
