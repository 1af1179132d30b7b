"""What runs at the depot. A unit never imports it."""
