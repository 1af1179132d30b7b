"""Fits the few numbers of the fatigue decision, and scores them with each person left out."""
