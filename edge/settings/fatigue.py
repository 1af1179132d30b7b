"""The times, angles and speeds at which the monitor warns, each beside its reason."""

from itertools import pairwise
from typing import Annotated

from msgspec import Meta

from edge.settings.section import Section

Seconds = Annotated[float, Meta(gt=0, le=600)]
Share = Annotated[float, Meta(gt=0, lt=1)]
Degrees = Annotated[float, Meta(ge=5, le=90)]
FaultSeconds = Annotated[float, Meta(ge=1, le=10)]

RISING = (
    ("microsleep_s", "sleep_s", "unresponsive_s"),
    ("drowsy_off", "drowsy_on"),
    ("long_glance_s", "glances_s", "glances_window_s"),
    ("camera_blocked_s", "driver_unseen_s", "alarm_hold_s"),
)


class FatigueSettings(Section, frozen=True):
    microsleep_s: Seconds = 1.0
    """Eyes that are shut for this long raise `microsleep`. Rested people do not do that."""
    sleep_s: Seconds = 3.0
    """Eyelids that are low for this long always raise `sleep` or `distracted`."""
    unresponsive_s: Seconds = 6.0
    """Eyes that are still shut after this long raise `unresponsive`."""
    slump_s: Seconds = 4.0
    """If the eyes cannot be seen, a head that hangs for this long raises `sleep`."""
    alarm_hold_s: Seconds = 30.0
    """In a stopped vehicle, an alarm ends when the eyes have been hidden for this long."""

    drowsy_on: Share = 0.6
    """The drowsiness score that raises `drowsy`."""
    drowsy_off: Share = 0.4
    """The score that ends it. It is much lower, so that one tired spell gives one alert."""

    away_yaw_deg: Degrees = 30.0
    """A head that is turned further than this to one side is looking away."""
    away_down_deg: Degrees = 20.0
    """The same downward. The instruments need less than this, and a phone in the lap more."""
    away_up_deg: Degrees = 30.0
    """The same upward. It is large, because drivers lean back against the headrest."""
    gaze_yaw_deg: Degrees = 18.0
    """Eyes that turn further than this to one side are looking away, though the head is not."""
    gaze_down_deg: Degrees = 16.0
    """The same downward. It falls to half of this as the eyelids follow the eyes down."""
    long_glance_s: Seconds = 3.0
    """One look away of this length raises `distracted`. A mirror check takes about a second."""
    glances_s: Seconds = 10.0
    """Shorter looks away also raise it, when they add up to this time."""
    glances_window_s: Seconds = 30.0
    """The time within which those looks are added up."""
    escalate_s: Seconds = 3.0
    """`distracted` rises to level 2 if the driver still looks away this long after it starts."""

    camera_blocked_s: FaultSeconds = 5.0
    """A useless picture raises `camera_blocked` after this long. Headlights pass sooner."""
    driver_unseen_s: FaultSeconds = 8.0
    """Hidden eyes raise `driver_unseen` after this long. A drink or a rub takes less."""
    no_blink_s: Seconds = 180.0
    """Eyes that do not blink for this long are not really being read."""
    recovered_s: Seconds = 1.0
    """A fault ends when it has been gone for this long."""
    max_frame_gap_s: Seconds = 0.5
    """A longer wait between two frames counts as time in which the eyes were not seen."""

    mute_below_kmh: Annotated[float, Meta(ge=0, le=130)] = 20.0
    """Under this speed, warnings are silent, but `sleep` still sounds. 0 silences nothing."""

    def __post_init__(self) -> None:
        for names in RISING:
            for lower, higher in pairwise(names):
                if getattr(self, lower) >= getattr(self, higher):
                    raise ValueError(f"`{lower}` must be less than `{higher}`")
