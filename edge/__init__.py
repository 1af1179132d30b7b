"""lidwatch: a driver-fatigue monitor for single-board computers."""

__version__ = "0.3.0"
