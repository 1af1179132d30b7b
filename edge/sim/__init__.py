"""A simulated cab, camera and LED rings with ground truth: see docs/internals/simulator.md."""

from edge.sim.cab import SimulatedCab
from edge.sim.drive import demo_drive
from edge.sim.scene import render
from edge.sim.script import Person, Script

__all__ = ["Person", "Script", "SimulatedCab", "demo_drive", "render"]
