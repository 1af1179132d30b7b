"""A run's events, or a journal, as one page for a fleet manager."""
