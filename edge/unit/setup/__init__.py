"""Finds and tries the camera, the lights and the sound, and works out the settings for them."""

from collections.abc import Callable
from dataclasses import dataclass, field

import msgspec

from edge.errors import HardwareError, InputError
from edge.outputs.sound.alarm import buzzer_expected
from edge.outputs.sound.speaker import play_test_tone
from edge.settings import Settings
from edge.unit.doctor.finding import Finding
from edge.unit.doctor.io_checks import sound_buzzer
from edge.unit.doctor.trial import Trial, judge_pictures, run_trial
from edge.unit.settings_file import Changes, changed
from edge.unit.setup import devices
from edge.unit.sources import open_source

BEEP_S = 0.5
LAMP: Changes = {"leds.drive": "none"}


@dataclass
class Setup:
    """Each step takes what the user has already said is there, or None to find out."""

    stored: Settings | None
    confirm: Callable[[str, bool], bool]
    """Takes a question, and the answer to assume if there is nobody to ask."""
    show: Callable[[Finding], None]
    changes: Changes = field(default_factory=dict)

    def settings(self, trying: Changes | None = None) -> Settings:
        tables = msgspec.to_builtins(self.stored or Settings())
        try:
            return msgspec.convert(changed(tables, self.changes | (trying or {})), Settings)
        except msgspec.ValidationError as error:
            raise InputError(f"the settings do not allow this: {error}") from error

    def choose_camera(self, source: str | None) -> None:
        """A stored camera that still opens is kept."""
        if source is not None:
            self.changes["source"] = source
        elif not (self.stored and self._opens("the camera in the settings", {})):
            found = [camera for camera in devices.cameras() if self._opens(*camera)]
            for name, choice in found:
                if len(found) == 1 or self.confirm(f"Is {name} the driver's camera?", True):
                    self.changes |= choice
                    return
            raise HardwareError(
                "no camera was found for the driver. Switch off, and check both ends of its "
                "cable. For a network camera, give its address with --source"
            )

    def _opens(self, name: str, choice: Changes) -> bool:
        try:
            open_source(self.settings(choice | LAMP)).close()
        except (HardwareError, InputError) as error:
            self.show(Finding("camera", "skip", f"{name} does not open: {error}"))
            return False
        return True

    def choose_lights(self, rings: bool | None) -> None:
        leds, pi_camera = self.settings().leds, self.settings().source == "camera"
        if rings and not pi_camera:
            raise InputError("the rings work only with a Pi camera; leave out --rings")
        trial = None
        # Lights that the sensor or an enable pin switches were set by hand.
        by_hand = pi_camera and rings is None and (leds.drive == "sensor" or leds.enable_pin)
        if not by_hand:
            trial = self._try_rings(rings) if pi_camera and rings is not False else None
            self.changes["leds.drive"] = "gpio" if trial else "none"
        for finding in judge_pictures(trial or run_trial(self.settings(), open_source)):
            self.show(finding)
        kind = "a steady lamp or daylight" if self.settings().leds.drive == "none" else "two rings"
        self.show(Finding("lights", "ok", f"set for {kind}"))

    def _try_rings(self, wired: bool | None) -> Trial | None:
        leds = self.settings().leds
        expected = wired or bool(self.stored and leds.drive == "gpio")
        try:
            trial = run_trial(self.settings({"leds.drive": "gpio"}), open_source)
        except HardwareError:  # Such as a board with no pins. The lamp's trial shows the rest.
            if expected:
                raise
            return None
        if trial.rings_swapped:
            self.changes["leds.on_axis_pin"] = leds.off_axis_pin
            self.changes["leds.off_axis_pin"] = leds.on_axis_pin
        # Daylight hides working rings, and a unit set up without them would be blind at night.
        question = "No light from LED rings was seen. Have you wired the two rings?"
        return trial if wired or trial.rings_show or self.confirm(question, expected) else None

    def choose_sound(self, speaker: bool | None, buzzer: bool | None, in_service: bool) -> None:
        device = self._find_speaker(speaker, in_service) if speaker is not False else None
        buzzes = buzzer is not False and self._hears_buzzer(buzzer)
        if speaker and device is None:
            raise HardwareError("no speaker played the tone. Check that it is plugged in")
        if device is None and not buzzes and (speaker, buzzer) != (False, False):
            raise HardwareError(
                "no sound was heard, so the alarm would be silent. Connect a speaker or a buzzer. "
                "With --yes, give --buzzer for a buzzer, or --speaker for the headphone socket"
            )
        # A bare pin would pass for a buzzer, and hide a speaker that has stopped working.
        self.changes |= {"speaker.enabled": device is not None, "buzzer.enabled": buzzes}
        if device is not None:
            self.changes["speaker.device"] = device or None
            self.show(Finding("speaker", "ok", f"set to {device or 'the default speaker'}"))
        if buzzes:
            self.show(Finding("buzzer", "ok", f"set to GPIO {self.settings().buzzer.pin}"))

    def _find_speaker(self, wanted: bool | None, in_service: bool) -> str | None:
        """Its name, which is empty for the system's default."""
        stored = self.settings().speaker
        first = [stored.device] if stored.device else [] if in_service else [""]
        for name in dict.fromkeys([*first, *devices.speakers()]):
            try:
                called = play_test_tone(self.settings({"speaker.device": name or None}))
            except HardwareError:
                continue
            # A headphone socket plays with nothing in it, and a screen is left on the desk.
            built_in = "Headphones" in name or "hdmi" in name
            likely = stored.enabled is not False and (name in first or not built_in)
            if self.confirm(f"Did you hear a tone from {called}?", wanted or likely):
                return name
        return None

    def _hears_buzzer(self, wired: bool | None) -> bool:
        expected = wired or bool(self.stored and buzzer_expected(self.stored))
        try:
            sound_buzzer(self.settings(), BEEP_S)
        except HardwareError:
            if wired:
                raise
            return False
        return wired or self.confirm("Did you hear a beep from a buzzer?", expected)
