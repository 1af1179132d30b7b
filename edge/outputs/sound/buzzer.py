"""The buzzer and the alarm line, on GPIO pins. They need no network and no disk."""

import contextlib
import math

from gpiozero import DigitalOutputDevice, Factory, PWMOutputDevice

from edge.capture.pi.pins import claiming, open_pin_factory
from edge.errors import HardwareError
from edge.events import AlertKind
from edge.outputs.sound.sounder import Sounder
from edge.settings import Settings


class BuzzerPins:
    """Both pins, at rest when opened and when closed."""

    def __init__(self, everything: Settings, factory: Factory | None) -> None:
        settings = everything.buzzer
        factory = factory or open_pin_factory()
        # The buzzer is opened first, and its beeps must never drive an LED ring.
        others = {*everything.leds.pins, everything.ignition.pin} - {None}
        if shared := others & {settings.pin, settings.alarm_pin}:
            raise HardwareError(
                f"GPIO {shared.pop()} is set for the LEDs or the ignition too; "
                "change buzzer.pin or buzzer.alarm_pin"
            )
        self._passive = settings.passive
        self._line = None
        self._pitch, self._level = 0, False
        sounder = PWMOutputDevice if settings.passive else DigitalOutputDevice
        with contextlib.ExitStack() as undo:
            with claiming(settings.pin, "the buzzer"):
                self._buzzer = undo.enter_context(
                    sounder(settings.pin, active_high=settings.active_high, pin_factory=factory)
                )
            if settings.alarm_pin is not None:
                pin, high = settings.alarm_pin, settings.alarm_active_high
                with claiming(pin, "the alarm line"):
                    self._line = undo.enter_context(
                        DigitalOutputDevice(pin, active_high=high, pin_factory=factory)
                    )
            undo.callback(self.set, 0, False)
            self.close = undo.pop_all().close

    def set(self, pitch: int, level: bool) -> None:
        if pitch != self._pitch:
            if self._passive and pitch:
                self._buzzer.frequency = pitch
            self._buzzer.value = bool(pitch) * (0.5 if self._passive else 1)
            self._pitch = pitch
        if self._line and level != self._level:
            self._line.value = self._level = level


class BuzzerOutput(Sounder):
    name = "buzzer"

    def __init__(self, settings: Settings, factory: Factory | None) -> None:
        """Raises HardwareError."""
        self._pins = BuzzerPins(settings, factory)
        super().__init__(settings.buzzer.alarm_kinds)
        self.start()

    def play(self, kind: AlertKind | None, pitch: int, line: bool) -> float:
        self._pins.set(pitch, line)
        return math.inf

    def join(self, deadline: float) -> None:
        super().join(deadline)
        if not self._thread.is_alive():
            self._pins.close()
