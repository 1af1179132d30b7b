"""The background worker and its one retry loop."""
