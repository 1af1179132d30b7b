"""What `lidwatch demo` shows: a line for each thing that happens, and on a terminal a dashboard."""

from collections.abc import Callable, Sequence

import cv2
from rich.console import Console, RenderableType
from rich.live import Live
from rich.panel import Panel
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from edge.alert_kinds import CLOSURE_KINDS
from edge.events import Alert, AlertKind, Blink, Event, Health, Status, Summary
from edge.frames import Frame, Pixels
from edge.observations import EyeState, Observation
from edge.outputs.taps import Tap, joint_state
from edge.outputs.video.drawing import SceneBuilder
from edge.outputs.video.overlay import Scene, gravest_first, mean_openness

EYE_STYLES = {EyeState.OPEN: "green", EyeState.CLOSED: "red", EyeState.UNKNOWN: "yellow"}
REDRAW_SECONDS = 1 / 15
WIDTH = 80
PICTURE_COLUMNS, PICTURE_ROWS = 40, 10
PICTURE_SPAN = 2.1
"""In eye distances."""
SPARKS = "▁▂▃▄▅▆▇█"
SPARK_COUNT = 22


def alert_style(kind: AlertKind) -> str:
    return "bold white on red" if kind in CLOSURE_KINDS else "bold black on yellow"


class Commentary(Tap):
    """The story and the monitor's alerts as they happen, and a summary."""

    def __init__(self, console: Console, caption: Callable[[float], str]) -> None:
        self._console, self._caption = console, caption
        self._last_caption, self._has_speaker = "", True
        self._blinks = 0
        self._raised: list[Alert] = []

    def see(self, frame: Frame | None, observation: Observation, events: Sequence[Event]) -> None:
        if (caption := self._caption(observation.t)) != self._last_caption:
            self._last_caption = caption
            self._line(observation.t, Text(caption))
        self._tell(events)

    def end(self, events: Sequence[Event]) -> None:
        self._tell(events)

    def _tell(self, events: Sequence[Event]) -> None:
        for event in events:
            match event:
                case Blink():
                    self._blinks += 1
                case Alert(phase="start", continued=False):
                    self._raised.append(event)
                    words = Text(f"ALERT: {event.kind}", alert_style(event.kind))
                    self._line(event.t, Text("  ") + words)
                case Alert(continued=False):
                    self._line(event.t, Text(f"  {event.kind} cleared", "dim"))
                case Status(health=Health(stuck_outputs=[_, *_])) if self._has_speaker:
                    self._has_speaker = False
                    self._console.print("There is no speaker, so the alarms cannot be heard.")
                case Summary():
                    self._sum_up(event)

    def _sum_up(self, summary: Summary) -> None:
        alerts = ", ".join(f"{alert.kind} at {alert.t:.1f} s" for alert in self._raised)
        self._console.print(
            f"\nBlinks: {self._blinks}. Alerts: {alerts or 'none'}.\n"
            f"{summary.frames} frames; processor time: {summary.cpu_ms_per_frame:.2f} ms each.\n"
            "Next, try a video of your own: lidwatch run --source VIDEO",
            soft_wrap=True,
        )

    def _line(self, t: float, words: Text) -> None:
        self._console.print(Text.assemble((f"{t:5.1f} s  ", "dim"), words), soft_wrap=True)


def half_blocks(pixels: Pixels) -> Text:
    """A picture in characters, two pixels to each."""
    text = Text(no_wrap=True, overflow="crop")
    greys = [[f"#{level:02x}{level:02x}{level:02x}" for level in row] for row in pixels.tolist()]
    for upper, lower in zip(greys[::2], greys[1::2], strict=True):
        if text:
            text.append("\n")
        for top, bottom in zip(upper, lower, strict=True):
            text.append("▀", f"{top} on {bottom}")
    return text


def sparkline(trace: Sequence[tuple[float, float | None]]) -> Text:
    """The least openness in each stretch of the trace, so that no blink is lost."""
    text = Text()
    step = -(-len(trace) // SPARK_COUNT)
    for start in range(0, len(trace), step):
        known = [openness for _, openness in trace[start : start + step] if openness is not None]
        if known:
            text.append(SPARKS[round(min(*known, 1) * (len(SPARKS) - 1))], "cyan")
        else:
            text.append("?", "yellow")
    return text


class Dashboard(Tap):
    """Shows the driver's eyes and the monitor's state."""

    def __init__(self, console: Console, seconds: float, caption: Callable[[float], str]) -> None:
        self.live = Live(console=console, auto_refresh=False, transient=True)
        self._console, self._seconds, self._caption = console, seconds, caption
        self._scenes = SceneBuilder()
        self._next_redraw = 0.0
        self._view: tuple[float, float, float] | None = None

    def see(self, frame: Frame | None, observation: Observation, events: Sequence[Event]) -> None:
        assert frame
        scene = self._scenes.follow(frame, events, self._caption(frame.t))
        if frame.t < self._next_redraw:
            return
        self._next_redraw = frame.t + REDRAW_SECONDS
        self.live.update(self._panel(scene), refresh=True)

    def _panel(self, scene: Scene) -> Panel:
        alerts = gravest_first(scene.alerts)
        body = Table.grid(padding=(0, 2))
        # With fewer colours or less room the picture would be a smear.
        if self._console.color_system in ("256", "truecolor") and self._has_room():
            body.add_row(half_blocks(self._close_up(scene)), self._readings(scene))
        else:
            body.add_row(self._readings(scene))
        border = "dim" if not alerts else "red" if alerts[0] in CLOSURE_KINDS else "yellow"
        width = min(self._console.width, WIDTH)
        return Panel(body, title=Text(scene.caption, "bold"), border_style=border, width=width)

    def _has_room(self) -> bool:
        console = self._console
        return console.width >= WIDTH and console.height > PICTURE_ROWS + 2 and not console.no_color

    def _close_up(self, scene: Scene) -> Pixels:
        """The picture round where the monitor last placed the eyes."""
        height, width = scene.pixels.shape
        places = [
            complex(e.x, e.y) for e in scene.event.eyes if e.x is not None and e.y is not None
        ]
        if len(places) == 2:
            middle = (places[0] + places[1]) / 2
            self._view = middle.real, middle.imag, PICTURE_SPAN * abs(places[1] - places[0])
        x, y, span = self._view or (width / 2, height / 2, width)
        size = PICTURE_COLUMNS, 2 * PICTURE_ROWS
        crop = cv2.getRectSubPix(
            scene.pixels, (round(span), round(span * size[1] / size[0])), (x, y)
        )
        small = cv2.resize(crop, size, interpolation=cv2.INTER_AREA)
        # Fewer shades keep rich's cache of styles effective.
        return cv2.convertScaleAbs(small, alpha=1.3).astype("uint8") & 0xF8

    def _readings(self, scene: Scene) -> Table:
        event = scene.event
        state, openness = joint_state(event.eyes), mean_openness(event.eyes)
        alerts = [Text(f" {k.upper()} ", alert_style(k)) for k in gravest_first(scene.alerts)]
        rows: list[tuple[str, RenderableType]] = [
            ("eyes", Text(state if event.eyes else "no face", f"bold {EYE_STYLES[state]}")),
            ("openness", "-" if openness is None else f"{openness:.0%}"),
            ("last 6 s", sparkline(scene.trace)),
            ("", ""),
            ("mode", event.mode),
            ("alerts", Text(" ").join(alerts) if alerts else Text("none", "green")),
            ("", ""),
            ("time", f"{event.t:.1f} of {self._seconds:.0f} s"),
            ("", ProgressBar(self._seconds, event.t, SPARK_COUNT, complete_style="cyan")),
        ]
        table = Table.grid(padding=(0, 2))
        table.add_column(style="dim")
        for row in rows:
            table.add_row(*row)
        return table
