"""The scoring rules. They see only what a monitor said, and the labels."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from edge.office.evaluate.labels import Labels
from edge.office.evaluate.run import CLOSURES, FAULTS, Run, Span

MUST_ALARM_S, ON_TIME_S, MUST_REACH_SLEEP_S, MUST_WARN_S = 1.3, 1.6, 3.3, 3.5
SLEEP_S = 3.0
NEAR_S = 0.5
"""An alert this near a labelled span belongs to it."""
BLINK_WITHIN_S, ROUNDING_S = 0.1, 1e-6


class Measure(StrEnum):
    ON_TIME = "closures alarmed on time"
    REACHED_SLEEP = "long closures that reach sleep"
    LOOK_WARNED = "long looks that raise distracted"
    FALSE_ALARM = "false closure alarms"
    FALSE_SLEEP = "false alarms that reach sleep"
    STRAY_WARNING = "distracted alerts outside labelled looks"


SHARES = (Measure.ON_TIME, Measure.REACHED_SLEEP, Measure.LOOK_WARNED)
"""Each labelled event is right or wrong. The other measures count alerts that should not be."""


class Finding(NamedTuple):
    measure: Measure
    t: float
    """When the labelled span or the needless alert began."""
    wrong: str = ""
    """`missed`, `late` or `false`, or nothing if the monitor was right."""
    detail: str = ""
    delay_s: float | None = None


def findings(run: Run, labels: Labels) -> Iterator[Finding]:
    shut, yawns = labels.sure("shut"), labels.possible("yawn")
    for span in must_alarm(shut, yawns):
        yield _closure(run, span)
    for span in lasting(shut, MUST_REACH_SLEEP_S):
        still = lasting(outside(span, labels.possible("yawn", "busy")), MUST_REACH_SLEEP_S)
        right = reaches_sleep(run, span) or (not still and warned(run, span))
        yield _event(Measure.REACHED_SLEEP, right, "The eyes were shut", span, "sleep alarm")
    for span in lasting(labels.sure("away", "down"), MUST_WARN_S):
        right = warned(run, span)
        yield _event(Measure.LOOK_WARNED, right, "The driver looked away", span, "warning")
    excused = labels.possible("shut", "yawn")
    for t in false_alarms(run, excused):
        yield _needless(Measure.FALSE_ALARM, run, t)
    for t in run.starts("sleep"):
        if not near(t, excused):
            yield _needless(Measure.FALSE_SLEEP, run, t)
    # A closure that is long enough for `sleep` may earn `distracted` in its place.
    looks = labels.possible("away", "down") + lasting(labels.possible("shut"), SLEEP_S - NEAR_S)
    for t in run.starts("distracted"):
        if not near(t, looks):
            yield _needless(Measure.STRAY_WARNING, run, t)


def _closure(run: Run, span: Span) -> Finding:
    start, end = span
    delay = next((t - start for t in run.starts(*CLOSURES) if near(t, [span])), None)
    if delay is None:
        return _event(Measure.ON_TIME, False, "The eyes were shut", span, "new alarm")
    detail = f"The eyes were shut for {end - start:.1f} s. The alarm came after {delay:.2f} s."
    return Finding(Measure.ON_TIME, start, "" if on_time(run, start) else "late", detail, delay)


def _event(measure: Measure, right: bool, what: str, span: Span, alert: str) -> Finding:
    detail = f"{what} for {span[1] - span[0]:.1f} s{'' if right else f', and no {alert} came'}."
    return Finding(measure, span[0], "" if right else "missed", detail)


def _needless(measure: Measure, run: Run, t: float) -> Finding:
    kinds = ("distracted",) if measure is Measure.STRAY_WARNING else CLOSURES
    alert = [alert for alert in run.alerts if alert.start == t and alert.kind in kinds][-1]
    cause = f", with the cause {alert.cause}" if alert.cause else ""
    seconds = min(alert.end, run.seconds) - t
    return Finding(measure, t, "false", f"{alert.kind} sounded for {seconds:.1f} s{cause}.")


def overlap(a: Span, b: Span, slack: float = 0.0) -> bool:
    return a[0] - slack <= b[1] and b[0] <= a[1] + slack


def near(t: float, spans: Iterable[Span]) -> bool:
    return any(overlap((t, t), span, NEAR_S + ROUNDING_S) for span in spans)


def lasting(spans: list[Span], seconds: float) -> list[Span]:
    return [span for span in spans if span[1] - span[0] >= seconds - ROUNDING_S]


def outside(span: Span, others: list[Span]) -> list[Span]:
    """The stretches of the span between the others, which are in order and do not overlap."""
    inside = [t for other in others if overlap(span, other) for t in other]
    edges = [span[0], *inside, span[1]]
    return [(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if a < b]


def must_alarm(shut: list[Span], yawns: list[Span]) -> list[Span]:
    return [s for s in lasting(shut, MUST_ALARM_S) if not any(overlap(s, y) for y in yawns)]


def on_time(run: Run, shut_at: float) -> bool:
    return any(-NEAR_S <= t - shut_at <= ON_TIME_S + ROUNDING_S for t in run.starts(*CLOSURES))


def reaches_sleep(run: Run, shut: Span) -> bool:
    return any(near(t, [shut]) for t in run.starts("sleep"))


def warned(run: Run, span: Span) -> bool:
    """A warning from an earlier look counts if it goes on into this one."""
    warnings = (alert for alert in run.alerts if alert.kind == "distracted")
    return any(a.start <= span[1] + NEAR_S and a.end > span[0] + NEAR_S for a in warnings)


def alarm_or_fault(run: Run, shut_at: float) -> bool:
    """An alarm that came and went while the driver was awake does not count."""
    return any(a.kind in CLOSURES + FAULTS and a.end > shut_at for a in run.alerts)


def alarms(run: Run) -> list[list[float]]:
    """The start of each step of each closure alarm: `sleep` over `microsleep` is one alarm."""
    steps: list[list[float]] = []
    until = -1.0
    for alert in sorted(run.alerts, key=lambda alert: alert.start):
        if alert.kind in CLOSURES:
            if alert.start > until:
                steps.append([])
            steps[-1].append(alert.start)
            until = max(until, alert.end)
    return steps


def false_alarms(run: Run, labelled: list[Span]) -> list[float]:
    """A true alarm that escalates after the eyes have opened turns false."""
    strays = ([t for t in steps if not near(t, labelled)] for steps in alarms(run))
    return [times[0] for times in strays if times]


def match(found: list[Span], labelled: list[Span], slack: float) -> tuple[list[Span], list[Span]]:
    """One match each. Returns the false events, and the missed ones."""
    false, missed = [], sorted(labelled)
    for event in sorted(found):
        if span := next((span for span in missed if overlap(event, span, slack)), None):
            missed.remove(span)
        else:
            false.append(event)
    return false, missed
