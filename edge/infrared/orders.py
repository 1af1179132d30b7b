"""A frame's orders: one array of numbers, which is the cheapest thing to hand to a kernel."""

T, GAP, EXPECTED_SIGN = 0, 1, 2
"""As in `FramePair`."""
IS_PAIRED = 3
EFFORT = 4
"""Multiplies the bounds on work; 1 for video."""
SMALLEST, LARGEST, COAST_S = 5, 6, 7
"""The settings."""
HAS_DRIVER, DRIVER_AGE, DRIVER = 8, 9, 10
"""DRIVER is four numbers, x and y of each eye, as they were DRIVER_AGE seconds ago."""
ORDERS_SIZE = 14
