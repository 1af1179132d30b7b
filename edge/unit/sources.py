"""Which source a name stands for."""

import os
from pathlib import Path

from edge.capture.source import FrameSource, is_stream, public_name, source_kind
from edge.errors import InputError
from edge.frames import Light
from edge.settings import Settings


def is_trace(name: str) -> bool:
    named_so = name.lower().removesuffix(".gz").endswith((".csv", ".tsv", ".txt"))
    return named_so and not is_stream(name)


def open_source(settings: Settings) -> FrameSource:
    """Only the chosen source's libraries are imported."""
    name, light = settings.source, Light(settings.lighting)
    if name == "camera":
        from edge.capture.pi.camera import open_pi_camera

        return open_pi_camera(settings)
    if name == "sim":
        from edge.sim import SimulatedCab, demo_drive

        return SimulatedCab(demo_drive())
    if is_stream(name):
        from edge.capture.stream import Stream

        return Stream(name, light)
    if source_kind(name) == "camera":
        from edge.capture.webcam import Webcam

        return Webcam(name, settings.camera, light)
    if is_trace(name):
        raise InputError(f"{name}: an eyelid trace has no pictures")
    from edge.capture.recording import Recording, is_recording
    from edge.capture.video import VideoFile

    path = Path(name)
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a name that is too long
        cause = "not a file" if os.path.exists(path) else "no such file"  # noqa: PTH110
        kinds = "camera, sim, a webcam, an rtsp:// or http:// URL, or a file"
        raise InputError(f"{public_name(name)}: {cause}; a source is {kinds}")
    if not os.access(path, os.R_OK):
        raise InputError(f"{name}: permission denied")
    return Recording(path) if is_recording(path) else VideoFile(path, light, settings.video_fps)
