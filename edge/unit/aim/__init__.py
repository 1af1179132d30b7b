"""The aiming page: what the monitor sees, served to a phone while the camera is fitted."""
