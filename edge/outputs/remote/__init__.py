"""What the office may ask of a unit: a clip, or other alarm settings."""
