"""Frames, each with its time and light."""
