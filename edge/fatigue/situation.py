"""What every rule reads: the limits in force, the vehicle's state, and the scales of time."""

from edge.feedback import VehicleState
from edge.settings.fatigue import FatigueSettings

# Frame times are rounded to the millisecond in files, and imprecise after weeks of uptime.
# Without some slack, a limit that falls exactly on a frame would be met a frame late.
SLACK_S = 0.002
NEVER = float("-inf")
TICK_S = 0.1  # the head and mouth are measured this often, so their rules run no more often
MOMENT_S = 0.25  # a shorter break, by glare or a sweep past the road, interrupts nothing
BLINK_S = 0.5  # lids shut for longer are a long closure: the usual limit in the literature
MEMORY_S = 120  # over which a driver's habits are learnt


class Situation:
    def __init__(self, limits: FatigueSettings) -> None:
        self.follow(limits, VehicleState())

    def follow(self, limits: FatigueSettings, vehicle: VehicleState) -> None:
        self.limits, self.vehicle = limits, vehicle
        self.slow = vehicle.slower_than(limits.mute_below_kmh)
        self.driving = vehicle.moving and not self.slow
        """Each needs a known speed."""
