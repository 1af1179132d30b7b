"""Events out to the driver and the host; the vehicle's state in."""
