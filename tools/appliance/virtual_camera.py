"""Lets the real picamera2 use libcamera's virtual pipeline. picamera2 imports it last of all.

That pipeline has no raw modes, exposure controls or pacing, wants three planes where a Pi
takes one, and runs on machines with no /dev/dma_heap. Only those are made up for here, and
the pins are gpiozero's mocks.
"""

import mmap
import os
import signal
import time
from contextlib import nullcontext

import libcamera
from gpiozero.pins.mock import MockPin
from picamera2 import CompletedRequest, Picamera2, picamera2
from picamera2.allocators import Allocator

from edge.capture.pi import pins

EXPOSURE_CONTROLS = {"ExposureTime": (20, 30_000, 4000), "AnalogueGain": (1.0, 16.0, 1.0)}
sensor = {"ExposureTime": 4000, "AnalogueGain": 1.0, "FrameDuration": 33_333}
real_controls, real_set = Picamera2.camera_controls.fget, Picamera2.set_controls
real_metadata = CompletedRequest.get_metadata


class MemoryAllocator(Allocator):
    def allocate(self, configuration, use_case):
        (stream,) = configuration
        luma, self.maps = stream.stride * stream.size.height, {}
        for _ in range(stream.buffer_count):
            descriptor = os.memfd_create("frame")
            os.ftruncate(descriptor, stream.frame_size)
            planes = [libcamera.FrameBuffer.Plane() for _ in "YUV"]
            spans = (0, luma), (luma, luma // 4), (luma * 5 // 4, luma // 4)
            for plane, (offset, length) in zip(planes, spans, strict=True):
                plane.fd, plane.offset, plane.length = descriptor, offset, length
            self.maps[libcamera.FrameBuffer(planes)] = mmap.mmap(descriptor, stream.frame_size)
        self.sync = lambda _, buffer, write: Mapped(self.maps[buffer])

    def buffers(self, stream):
        return list(self.maps)


class Mapped(nullcontext):
    def __exit__(self, *_):
        pass


def set_controls(camera, controls):
    sensor.update({name: controls[name] for name in EXPOSURE_CONTROLS if name in controls})
    if "FrameDurationLimits" in controls:
        sensor["FrameDuration"] = controls["FrameDurationLimits"][0]
    real_set(camera, {name: controls[name] for name in controls.keys() - EXPOSURE_CONTROLS})


def get_metadata(request):
    """Holds the frame until the next tick of the sensor's clock, and stamps it with that."""
    # It complains at every frame that plain memory cannot be synchronised. It can be told not to
    # only after its first complaint.
    libcamera.log_set_level("DmaBufAllocator", "FATAL")
    period, now = sensor["FrameDuration"] * 1000, time.monotonic_ns()
    stamp = (now // period + 1) * period
    time.sleep((stamp - now) / 1e9 + 0.001)
    return real_metadata(request) | sensor | {"SensorTimestamp": stamp}


picamera2.DmaAllocator = MemoryAllocator
Picamera2._get_raw_modes = lambda _: [{"format": "R10_CSI2P", "size": (640, 400)}]
Picamera2.camera_controls = property(lambda camera: real_controls(camera) | EXPOSURE_CONTROLS)
Picamera2.set_controls = set_controls
CompletedRequest.get_metadata = get_metadata
pins._lgpio_factory = pins._mock_factory
# A mock pin logs every edge for ever, which would pass for a leak.
MockPin.states = property(lambda _: [], lambda *_: None)
# Handlers run on the main thread, so this hangs the frame loop and leaves the others running.
signal.signal(signal.SIGUSR2, lambda *_: time.sleep(3600))
