"""Commands behind the figures in the docs."""
