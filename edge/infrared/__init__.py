"""Eyes from pairs of frames lit on and off the camera's axis (Haro, Flickner and Essa, 2000)."""

from edge.infrared.tracker import (
    InfraredTracker,
    PupilFace,
    PupilView,
    Track,
    difference_picture,
    locate_pupils,
    warm_up,
)

__all__ = [
    "InfraredTracker",
    "PupilFace",
    "PupilView",
    "Track",
    "difference_picture",
    "locate_pupils",
    "warm_up",
]
