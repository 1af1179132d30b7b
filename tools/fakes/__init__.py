"""Stand-ins for cameras, for the benchmark."""
