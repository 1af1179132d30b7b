"""The scoring rules. They see only what a monitor said, and the labels."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from edge.office.evaluate.labels import Labels
from edge.office.evaluate.run import CLOSURES, FAULTS, Alert, Run, Span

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


AWAITED = {
    Measure.ON_TIME: "new alarm",
    Measure.REACHED_SLEEP: "sleep alarm",
    Measure.LOOK_WARNED: "warning",
}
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
        found = _event(Measure.ON_TIME, span, first_alert(run, span, *CLOSURES))
        yield found if found.wrong or on_time(run, span[0]) else found._replace(wrong="late")
    for span in lasting(shut, MUST_REACH_SLEEP_S):
        still = lasting(outside(span, labels.possible("yawn", "busy")), MUST_REACH_SLEEP_S)
        alert = first_alert(run, span, "sleep")
        if alert is None and not still:
            alert = first_warning(run, span)
        yield _event(Measure.REACHED_SLEEP, span, alert)
    for span in lasting(labels.sure("away", "down"), MUST_WARN_S):
        yield _event(Measure.LOOK_WARNED, span, first_warning(run, span))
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


def _event(measure: Measure, span: Span, alert: Alert | None) -> Finding:
    start, end = span
    what = "The driver looked away" if measure is Measure.LOOK_WARNED else "The eyes were shut"
    what += f" for {end - start:.1f} s"
    if alert is None:
        return Finding(measure, start, "missed", f"{what}, and no {AWAITED[measure]} came.")
    delay = alert.start - start
    return Finding(measure, start, "", f"{what}, and {alert.kind} came after {delay:.2f} s.", delay)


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


def first_alert(run: Run, span: Span, *kinds: str) -> Alert | None:
    return next((a for a in run.alerts if a.kind in kinds and near(a.start, [span])), None)


def reaches_sleep(run: Run, shut: Span) -> bool:
    return first_alert(run, shut, "sleep") is not None


def first_warning(run: Run, span: Span) -> Alert | None:
    """A warning from an earlier look counts if it goes on into this one, and has no delay."""
    for alert in run.alerts:
        during = alert.start <= span[1] + NEAR_S and alert.end > span[0] + NEAR_S
        if alert.kind == "distracted" and during:
            return alert._replace(start=max(alert.start, span[0]))
    return None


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
