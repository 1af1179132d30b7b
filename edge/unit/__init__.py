"""What runs in the cab: the frame loop, its taps, and life under systemd."""
