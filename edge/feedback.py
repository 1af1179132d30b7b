"""The two values that flow against the pictures: a hint for the camera, the vehicle's state."""

from dataclasses import dataclass

from edge.frames import EyePoints, Light

STOPPED_KMH, MOVING_KMH = 2.0, 5.0
"""A parked satellite receiver wanders by less than the first, and never reports the second."""


@dataclass(slots=True)  # Not frozen, which would slow the making of one for each frame.
class CaptureHint:
    eyes: EyePoints | None = None
    """Where the driver's face is, for metering."""
    alternate: bool = True
    """Whether bright and dark frames are wanted. If not, fill light, with a probe now and then."""
    standby: bool = False
    """The ignition is off: no light at all."""
    seen_light: Light | None = None
    """BRIGHT or DARK when the pupils in the frame just judged showed which it was."""


@dataclass(frozen=True, slots=True)
class VehicleState:
    """None is "not known"; whoever supplies a value withdraws it once it is stale."""

    speed_kmh: float | None = None
    ignition: bool | None = None
    utc: str | None = None
    """ISO 8601, from the satellite receiver."""
    position: tuple[float, float] | None = None
    """Latitude and longitude in degrees."""
    speed_source: str | None = None
    driver_id: str | None = None

    def slower_than(self, kmh: float) -> bool:
        """An unknown speed is not slow."""
        return self.speed_kmh is not None and abs(self.speed_kmh) < kmh

    @property
    def stopped(self) -> bool:
        return self.slower_than(STOPPED_KMH)

    @property
    def moving(self) -> bool:
        """Known to be. With no speed, a vehicle is neither this nor stopped."""
        return abs(self.speed_kmh or 0.0) >= MOVING_KMH
