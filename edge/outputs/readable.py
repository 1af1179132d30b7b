"""Events in words, for a person at a terminal."""

from click import style

from edge.alert_kinds import CLOSURE_KINDS
from edge.events import Alert, Blink, Event, FrameEvent, Status, Summary, Yawn
from edge.outputs.privacy import without_figures


def _words(value: object) -> str:
    """A cause may come from a file, and must not be able to drive the terminal."""
    text = f"{value:g}" if isinstance(value, float) else str(value)
    text = text.replace("_", " ") if text.isidentifier() else text
    return "".join(letter if letter.isprintable() else " " for letter in text)


class ReadableLines:
    """Gives an event's line. A status has one only when it brings news."""

    def __init__(self) -> None:
        self._status = ""

    def __call__(self, event: Event) -> bytes:
        if not (text := self._text(event)):
            return b""
        minutes, tenths = divmod(round(10 * event.t), 600)
        return f"{minutes:3d}:{tenths / 10:04.1f}  {text}\n".encode(errors="replace")

    def _text(self, event: Event) -> str:
        match event:
            case Alert():
                return _alert(event)
            case Blink() | Yawn():
                return f"{type(event).__name__.lower()}, {event.duration:.2f} s"
            case Status():
                before, self._status = self._status, _status(event)
                return self._status if self._status != before else ""
            case FrameEvent():
                return f"frame {event.index}: {', '.join(e.state for e in event.eyes) or 'no face'}"
            case Summary():
                cost = event.cpu_ms_per_frame
                return f"Ended after {event.frames} frames" + (
                    f", {cost:.2f} ms each" if cost else ""
                )
        return ""


def cause_in_words(alert: Alert) -> str:
    """Its words, or else its first figure."""
    return ", ".join(_details(without_figures(alert.evidence)) or _details(alert.evidence)[:1])


def _details(evidence: dict[str, float | str]) -> list[str]:
    return [
        _words(value)
        if key == "cause"
        else f"{_words(key.removesuffix('_s'))} {_words(value)}" + " s" * key.endswith("_s")
        for key, value in evidence.items()
        if value
    ]


def _alert(alert: Alert) -> str:
    name = _words(alert.kind)
    if alert.phase == "end":
        lasted = "" if alert.duration is None else f" after {alert.duration:.1f} s"
        return "" if alert.continued else f"{name} ended{lasted}"
    details = _details(alert.evidence) + ["muted"] * alert.muted
    title = style(name.upper(), "red" if alert.kind in CLOSURE_KINDS else "yellow", bold=True)
    return f"{title}: {', '.join(details)}" if details else title


def _status(status: Status) -> str:
    if status.state == "standby":
        return "Standing by: the ignition is off"
    text = f"Watching the {status.watching}" if status.watching != "nothing" else "Not watching"
    if status.picture not in (None, "good"):
        text += f": {_words(status.picture)}"
    if status.health and status.health.stuck_outputs:
        text += f"; not working: {', '.join(status.health.stuck_outputs)}"
    return text
