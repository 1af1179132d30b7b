"""What the networks might say of a face whose eyes are 60 pixels apart."""

from msgspec.structs import replace

from edge.nets.eye_state import EyeReading
from edge.nets.head_pose import Head

LEFT, RIGHT = 100 + 100j, 160 + 100j
HEAD = Head(LEFT, RIGHT, 60 + 0j, variance=4.0, score=8.0)
OPEN = EyeReading(LEFT, 0.5, gap=0.1, shut=-6.0, unreadable=0.01, looking_down=0.0, level=100.0)
SHUT = replace(OPEN, gap=0.0, shut=6.0)
UNREADABLE = replace(SHUT, unreadable=0.95)
