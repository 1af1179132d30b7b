"""The vehicle's ignition, from an optional input pin."""

import math
import time
from collections.abc import Callable

from gpiozero import Factory, InputDevice

from edge.capture.pi.pins import claiming, open_pin_factory
from edge.settings.hardware import IgnitionSettings
from edge.threads.background import Part

POLL_S = 0.05


class Ignition(Part):
    """Doubt counts as "on": it takes an unbroken spell of the off level to read as off."""

    name = "ignition"

    def __init__(
        self,
        settings: IgnitionSettings,
        open_pins: Callable[[], Factory] = open_pin_factory,
        now: Callable[[], float] = time.monotonic,
    ) -> None:
        self._off_delay = settings.off_delay_s
        self._now = now
        self._polled = -math.inf
        self._last_on = now()
        self._off_input: InputDevice | None = None
        if settings.pin is not None:
            factory = open_pins()
            with claiming(settings.pin, "the ignition"):
                self._off_input = InputDevice(
                    settings.pin, pull_up=settings.off_level == "low", pin_factory=factory
                )

    @property
    def on(self) -> bool | None:
        """None without a pin. Ask on every frame: that is what samples the pin."""
        if self._off_input is None:
            return None
        now = self._now()
        if now - self._polled >= POLL_S:
            self._polled = now
            if not self.reads_off:
                self._last_on = now
        return self._polled - self._last_on <= self._off_delay

    @property
    def reads_off(self) -> bool:
        """The pin at this moment, with no delay."""
        return self._off_input is not None and self._off_input.is_active

    def finish(self) -> None:
        pin, self._off_input = self._off_input, None
        if pin:
            pin.close()
