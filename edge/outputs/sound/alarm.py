"""What the driver hears. It stands apart from the other outputs, so that none can delay it."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

from edge.errors import HardwareError
from edge.events import Alert, Event
from edge.outputs.sound.sounder import Sounder
from edge.settings import Settings
from edge.threads.parts import Parts

if TYPE_CHECKING:
    from gpiozero import Factory

log = logging.getLogger(__name__)

NO_SOUND = "the alarm cannot be heard: no speaker or buzzer is working"


def buzzer_expected(settings: Settings) -> bool:
    """Whether its absence is a fault. With a webcam it is used if there, and not missed if not."""
    enabled = settings.buzzer.enabled
    return settings.source == "camera" if enabled is None else enabled


def speaker_expected(settings: Settings) -> bool:
    """A pin opens whether or not a buzzer is on it, so only an expected buzzer can stand in."""
    enabled = settings.speaker.enabled
    return not buzzer_expected(settings) if enabled is None else enabled


EXPECTED = {"buzzer": buzzer_expected, "speaker": speaker_expected}


class Alarm(Parts):
    """Where the settings are silent, a `live` run uses whichever of the two it finds."""

    def __init__(
        self,
        settings: Settings,
        live: bool,
        pins: "Factory | None" = None,
        unattended: bool = False,
    ) -> None:
        super().__init__()
        self._sounders: list[Sounder] = []
        self._wanted: list[str] = []
        self._settings = settings
        self._said: str | None = None
        if live if settings.speaker.enabled is None else settings.speaker.enabled:
            from edge.outputs.sound.speaker import SpeakerOutput

            self._wanted.append("speaker")
            self._sounders.append(SpeakerOutput(settings.speaker, unattended))
        if live if settings.buzzer.enabled is None else settings.buzzer.enabled:
            from edge.outputs.sound.buzzer import BuzzerOutput

            self._wanted.append("buzzer")
            try:
                self._sounders.insert(0, BuzzerOutput(settings, pins))
            except HardwareError as error:
                if buzzer_expected(settings):
                    log.warning("buzzer: %s", error)
        self.parts += self._sounders

    def send(self, events: Sequence[Event]) -> None:
        for event in events:
            if type(event) is Alert:
                for sounder in self._sounders:
                    sounder.send(event)

    def set_volume(self, volume: float) -> None:
        for sounder in self._sounders:
            sounder.set_volume(volume)

    def stuck(self) -> tuple[str, ...]:
        return tuple(name for name in self._silent() if EXPECTED[name](self._settings))

    def fault(self) -> str | None:
        """Why the driver might not hear an alarm. It is logged when it changes."""
        silent, fault = self._silent(), None
        if silent and silent == self._wanted:
            fault = NO_SOUND
        elif stuck := self.stuck():
            fault = f"the {stuck[0]} is not working"
        if fault and fault != self._said:
            log.warning("%s", fault)
        self._said = fault
        return fault

    def _silent(self) -> list[str]:
        working = {sounder.name for sounder in self._sounders if not sounder.stuck()}
        return [name for name in self._wanted if name not in working]
