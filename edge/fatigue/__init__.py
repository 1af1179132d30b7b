"""Observations in, events out. Pure and driven by timestamps: it never sees a pixel."""

from edge.fatigue.judge import Judge

__all__ = ["Judge"]
