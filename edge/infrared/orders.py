"""A frame's orders: one array of numbers, which is the cheapest thing to hand to a kernel."""

T, GAP, EXPECTED_SIGN, IS_PAIRED, EFFORT, HAS_DRIVER, DRIVER = range(7)
"""DRIVER is four numbers: x and y of each eye. EFFORT is 1 for video."""
SMALLEST, LARGEST, COAST_S, ORDERS_SIZE = range(DRIVER + 4, DRIVER + 8)
