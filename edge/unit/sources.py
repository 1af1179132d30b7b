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


def need_pictures(name: str) -> None:
    if is_trace(name):
        raise InputError(f"{name}: an eyelid trace has no pictures")


def check_source(name: str) -> None:
    """A missing file may be a mistyped address. After this, a file's name is safe to show."""
    if source_kind(name) != "file":
        return
    if not os.path.isfile(name):  # noqa: PTH113 - Path.is_file raises on a name that is too long
        cause = "not a file" if os.path.exists(name) else "no such file"  # noqa: PTH110
        kinds = "camera, sim, a webcam, an rtsp:// or http:// address, or a file"
        raise InputError(f"{public_name(name)}: {cause}; a source is {kinds}")
    if not os.access(name, os.R_OK):
        raise InputError(f"{name}: permission denied")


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

        return Stream(name, light, settings.pixel_aspect)
    if source_kind(name) == "camera":
        from edge.capture.webcam import Webcam

        return Webcam(name, settings.camera, light, settings.pixel_aspect)
    check_source(name)
    need_pictures(name)
    from edge.capture.recording import Recording, is_recording
    from edge.capture.video import VideoFile

    if is_recording(path := Path(name)):
        return Recording(path)
    return VideoFile(path, light, settings.video_fps, settings.pixel_aspect)
