"""The unit's records, and their way to the disk and the broker."""
