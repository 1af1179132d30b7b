"""Events out to the driver, the journal and the host."""
