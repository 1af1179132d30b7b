"""What the driver hears."""
