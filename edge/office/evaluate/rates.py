"""Shares and rates in words, each with its count and its 95% confidence interval."""

import math
import statistics

from edge.office.evaluate.rules import AWAITED, Finding, Measure

Z = 1.96


def share_interval(count: int, total: int) -> tuple[float, float]:
    """Wilson's, which stays sound for few cases and for shares near 0 or 1."""
    middle = count + Z**2 / 2
    reach = Z * math.sqrt(count * (total - count) / total + Z**2 / 4)
    return max(0.0, middle - reach) / (total + Z**2), (middle + reach) / (total + Z**2)


def count_interval(count: int) -> tuple[float, float]:
    """Byar's approximation to the exact limits for the mean of a Poisson count."""

    def limit(n: int, z: float) -> float:
        return n * (1 - 1 / (9 * n) + z / (3 * math.sqrt(n))) ** 3 if n else 0.0

    return limit(count, -Z), limit(count + 1, Z)


def rates(found: list[Finding], hours: float) -> list[tuple[str, str, str, str]]:
    """For each measure: its name, count, rate and interval."""
    rows = []
    for measure in Measure:
        own = [finding for finding in found if finding.measure is measure]
        count, right = len(own), sum(not finding.wrong for finding in own)
        if measure not in AWAITED:
            low, high = (limit / hours for limit in count_interval(count))
            cells = str(count), f"{count / hours:.1f} an hour", f"{low:.1f} to {high:.1f}"
        elif own:
            low, high = share_interval(right, count)
            cells = f"{right} of {count}", f"{right / count:.0%}", f"{low:.0%} to {high:.0%}"
        else:
            cells = "none labelled", "", ""
        rows.append((measure.capitalize(), *cells))
    return rows


def delays(found: list[Finding], measure: Measure, of_what: str) -> str:
    seconds = [f.delay_s for f in found if f.measure is measure and f.delay_s is not None]
    if not seconds:
        return ""
    usual, longest = statistics.median(seconds), max(seconds)
    return f"The median delay of {of_what} was {usual:.2f} s, and the longest was {longest:.2f} s."
