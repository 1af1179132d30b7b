"""A strict stand-in for picamera2 0.3.38. test_fake_matches_picamera2 holds it to the real one.

It has only what the product uses, and refuses or misbehaves wherever the real one does.
"""

import logging
import threading
from dataclasses import dataclass, field
from types import SimpleNamespace

import numpy as np

STRIDE_ALIGNMENT = 96
PADDING = 0xAA
TUNINGS = {"imx296_mono.json", "imx708_noir.json", "imx219_noir.json", "ov5647_noir.json"}


@dataclass
class Board:
    """What is plugged in, and the state that outlives one Picamera2 object."""

    sensor: object
    clock: object
    held: bool = False
    hangs_on_close: threading.Event | None = None
    opened: list = field(default_factory=list)


def fake_picamera2(board):
    camera_class = type("Picamera2", (Picamera2,), {"_board": board})
    return SimpleNamespace(Picamera2=camera_class, MappedArray=MappedArray)


class CompletedRequest:
    def __init__(self, metadata, buffer):
        self._metadata, self._buffer = metadata, buffer

    def get_metadata(self):
        assert self._buffer is not None, "the request has been released"
        return dict(self._metadata)


class MappedArray:
    def __init__(self, request, stream, reshape=True, write=True):
        assert reshape
        self._buffer = {"main": request._buffer}[stream]

    def __enter__(self):
        return self

    def __exit__(self, exc_type, exc_value, exc_traceback):
        self._buffer = None

    @property
    def array(self):
        return self._buffer


class Picamera2:
    _board: Board

    def __init__(self, camera_num=0, verbose_console=None, tuning=None, allocator=None):
        if camera_num >= len(self.global_camera_info()):
            raise RuntimeError(f"No camera number {camera_num} found")
        if self._board.held:
            raise RuntimeError("Camera __init__ sequence did not complete.")
        self._board.held = True
        self._board.opened.append(self)
        self._model = self._board.sensor.model
        self._tuning = tuning
        self._config = None
        self._controls = {}
        self._started_with = None
        self._open = True
        self.sensor_format = self._model.raw_format
        self.pre_callback = None
        logging.getLogger("picamera2.picamera2").info("Camera now open.")

    @classmethod
    def global_camera_info(cls):
        return [{"Model": cls._board.sensor.model.name, "Num": 0}] if cls._board.sensor else []

    @staticmethod
    def load_tuning_file(tuning_file, dir=None):
        if tuning_file not in TUNINGS:
            raise RuntimeError("Tuning file not found")
        return {"version": 2.0, "algorithms": [{"rpi.contrast": {"ce_enable": 1}}]}

    @staticmethod
    def find_tuning_algo(tuning, name):
        return next(algorithm for algorithm in tuning["algorithms"] if name in algorithm)[name]

    @property
    def camera_properties(self):
        return {"Model": self._model.name} if self._open else {}

    @property
    def camera_controls(self):
        # The limits are the chosen mode's only once it is configured.
        shortest = self._model.shortest_period_us if self._config else 33333
        controls = {
            "FrameDurationLimits": (shortest, 250_000, None),
            "ExposureTime": (15, 66_666, 20_000),
            "AnalogueGain": (1.0, 15.9375, 1.0),
            "AeEnable": (False, True, True),
            "NoiseReductionMode": (0, 4, 0),
            "Sharpness": (0.0, 16.0, 1.0),
        }
        if self._model.raw_format.startswith("S"):
            controls |= {"AwbEnable": (False, True, None), "ColourGains": (0.0, 32.0, None)}
        if self._model.autofocus:
            controls |= {"AfMode": (0, 2, 0), "LensPosition": (0.0, 32.0, 1.0)}
        return controls if self._open else {}

    # There is no create_video_configuration here: its greys run only from 16 to 235.
    def create_preview_configuration(
        self,
        main={},  # noqa: B006 - the real defaults
        lores=None,
        raw={},  # noqa: B006
        transform=None,
        colour_space=None,
        buffer_count=4,
        controls={},  # noqa: B006
        display="main",
        encode="main",
        queue=True,
        sensor={},  # noqa: B006
        use_case="preview",
    ):
        if not self._open:
            raise RuntimeError("Camera not opened")
        assert colour_space is None, "the fake makes only the default, full-range sYCC"
        if set(main) - {"format", "size", "stride", "preserve_ar"}:
            raise ValueError("Bad key in the stream configuration")
        return {
            "main": {"format": "XBGR8888", "size": (640, 480)} | main,
            "buffer_count": buffer_count,
            "sensor": sensor,
            "controls": {"NoiseReductionMode": 3, "FrameDurationLimits": (100, 83333)} | controls,
        }

    def configure(self, camera_config=None):
        if self._started_with:
            raise RuntimeError("Camera must be stopped before configuring")
        if set(camera_config["sensor"]) - {"bit_depth", "output_size"}:
            raise RuntimeError("Unexpected keys in sensor configuration")
        if not isinstance(camera_config["main"]["size"], tuple):
            raise RuntimeError("size in main stream should be (width, height)")
        assert camera_config["main"]["format"] == "YUV420", "the fake makes nothing else"
        assert camera_config["sensor"]["output_size"] == self._model.mode, "nor any other mode"
        self._config = camera_config
        self._controls = dict(camera_config["controls"])

    def camera_configuration(self):
        return self._config

    def set_controls(self, controls):
        advertised = self.camera_controls
        for name, value in controls.items():
            if name not in advertised:
                raise RuntimeError(f"Control {name} is not advertised by libcamera")
            least, most, _ = advertised[name]
            for number in value if isinstance(value, tuple) else (value,):
                assert isinstance(number, type(least)), f"{name} is not {type(least).__name__}"
                assert least <= number <= most, f"{name} = {value} is out of range"
        self._controls |= controls

    def start(self, config=None, show_preview=False):
        assert self._config and config is None and show_preview is False
        self._started_with = dict(self._controls)
        width, height = self._config["main"]["size"]
        stride = -(-width // STRIDE_ALIGNMENT) * STRIDE_ALIGNMENT
        self._buffer = np.full((height * 3 // 2, stride), PADDING, np.uint8)
        clock = self._board.clock
        frames = self._board.sensor.run(
            clock.now(),
            (width, height),
            self._config["buffer_count"],
            self._take_controls,
            self._deliver,
        )
        clock.repeat_punctually(lambda: next(frames) if self._open else None)

    def close(self):
        if self._board.hangs_on_close:
            self._board.hangs_on_close.wait()
        if self._open:
            self._open = self._board.held = False

    def _take_controls(self):
        controls, self._controls = self._controls, {}
        return controls

    def _deliver(self, metadata, pixels):
        height, width = pixels.shape
        self._buffer[:height, :width] = pixels
        request = CompletedRequest(metadata, self._buffer)
        if self.pre_callback:
            self.pre_callback(request)
        # The buffer goes back to the camera, so a view that was kept turns to rubbish.
        request._buffer = None
        self._buffer[:height] = PADDING
