"""Seeded commands that rebuild the files in `edge/models`."""
