"""Stand-ins for cameras, which the benchmark and the tests share."""
