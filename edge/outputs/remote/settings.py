"""The settings in force: the unit's own file, with the office's latest change on top."""

import logging
from pathlib import Path

import msgspec
from msgspec.structs import asdict, replace

from edge.outputs.files import write_durably
from edge.outputs.remote.messages import BOUNDS, LOCAL, SettingsChange, out_of_bounds
from edge.settings import Settings
from edge.settings.fatigue import FatigueSettings

log = logging.getLogger(__name__)


def changed(own: Settings, change: SettingsChange) -> Settings:
    """Raises ValueError, with the reason for refusing."""
    if not own.remote.accept_settings:
        raise ValueError("remote.accept_settings is off in this unit's settings file")
    if reason := out_of_bounds(change.values):
        raise ValueError(reason)
    if change.name == LOCAL and change.values:
        raise ValueError(f"the name {LOCAL!r} means the unit's own settings; choose another")
    values = dict(change.values)
    speaker = replace(own.speaker, volume=values.pop("volume", own.speaker.volume))
    fatigue = FatigueSettings(**asdict(own.fatigue) | values)
    if own.privacy.withhold_muted and fatigue.mute_below_kmh < own.fatigue.mute_below_kmh:
        raise ValueError(
            f"this unit withholds what happens under {own.fatigue.mute_below_kmh:g} km/h, "
            "so the office cannot lower mute_below_kmh"
        )
    return replace(own, fatigue=fatigue, speaker=speaker)


class ChangeableSettings:
    def __init__(self, own: Settings, file: Path | None) -> None:
        """An accepted change is kept in `file`, for the starts at which there is no network."""
        self._own, self._file = own, file
        self._saved: SettingsChange | None = None
        self.latest = (LOCAL, own)
        """The name and the settings. It is replaced whole, so any thread may read it."""
        if file and own.remote.accept_settings:
            try:
                self._saved = msgspec.json.decode(file.read_bytes(), type=SettingsChange)
                self.latest = (self._saved.name, changed(own, self._saved))
            except FileNotFoundError:
                pass
            except (OSError, ValueError) as error:
                log.warning("%s: the office's last change is not used (%s)", file, error)

    def values(self) -> dict[str, float]:
        _, settings = self.latest
        known = asdict(settings.fatigue) | {"volume": settings.speaker.volume}
        return {name: known[name] for name in BOUNDS}

    def accept(self, change: SettingsChange) -> None:
        """Raises ValueError, with the reason for refusing."""
        self.latest = (change.name, changed(self._own, change))
        if not self._file or change == self._saved:
            return
        log.info("office: the settings %s are now in force", change.name)
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            write_durably(self._file, msgspec.json.encode(change))
            self._saved = change
        except OSError as error:
            advice = "after a restart, the office's settings return when the unit connects"
            log.warning("%s cannot be written (%s); %s", self._file, error.strerror, advice)
