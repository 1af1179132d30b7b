"""What the units' records say: runs, trips, episodes and their totals."""
