"""Every output behind one `send`."""

import time
from typing import BinaryIO, Self

from msgspec.structs import replace

from edge.events import Alert, Event, FrameEvent, SourceKind
from edge.feedback import VehicleState
from edge.outputs.lines import EveryLine, LiveLines
from edge.outputs.output import Output
from edge.outputs.vehicle import Vehicle
from edge.settings import Settings

FLUSH_LIMIT_S = 5.0


class Outputs:
    def __init__(
        self, lines: Output, others: list[Output], vehicle: Vehicle, live: bool, frames: bool
    ) -> None:
        self._lines = lines
        # The buzzer comes first, and standard output, which may wait or raise, last.
        self._all = [*others, lines]
        self._live = live
        self._frames = frames
        self._vehicle = vehicle

    def send(self, events: list[Event]) -> None:
        """With a file or the simulator, a closed pipe raises BrokenPipeError, once."""
        for event in events:
            if type(event) is not FrameEvent:
                self._broadcast(event)
            elif self._frames:
                self._lines.send(event)

    def vehicle(self) -> VehicleState:
        return self._vehicle.state()

    def stuck(self) -> tuple[str, ...]:
        return tuple(output.name for output in self._all if output.stuck())

    def close(self) -> None:
        """Flush every output at once, for at most FLUSH_LIMIT_S. Closing twice is harmless."""
        closing, self._all = self._all, []
        deadline = time.monotonic() + FLUSH_LIMIT_S
        for output in closing:
            output.finish()
        for output in closing:
            output.join(deadline)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _broadcast(self, event: Event) -> None:
        if isinstance(event, Alert):
            event = self._with_vehicle(event)
        for output in self._all:
            output.send(event)
        if not self._live and isinstance(event, Alert):
            for output in self._all:
                output.catch_up()

    def _with_vehicle(self, alert: Alert) -> Alert:
        """Faults raised outside the fatigue rules come without the speed, time and place."""
        if alert.speed_kmh is not None or alert.utc is not None:
            return alert
        state = self.vehicle()
        return replace(alert, speed_kmh=state.speed_kmh, utc=state.utc, position=state.position)


def open_outputs(settings: Settings, source: SourceKind, stdout: BinaryIO, frames: bool) -> Outputs:
    live = source == "camera"
    lines = LiveLines(stdout) if live else EveryLine(stdout)
    return Outputs(lines, [], Vehicle(settings.device.share_position), live, frames)
