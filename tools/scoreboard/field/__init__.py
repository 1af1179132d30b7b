"""Faults from the field, staged on real video: one at a time, and in random pairs."""
