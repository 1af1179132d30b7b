"""Opens a Raspberry Pi camera with picamera2 and turns off all that adapts by itself."""

import logging
import os
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from edge.capture.pi.exposure import Exposure
from edge.errors import HardwareError
from edge.settings.hardware import CameraSettings

log = logging.getLogger(__name__)

# Enough to ride out a late callback; each more delays a change of exposure by a frame.
BUFFERS = 6
# Lines are 10 to 30 µs long, so below this the steps are too coarse to meter with.
SHORTEST_EXPOSURE = 50e-6


@dataclass(frozen=True, slots=True)
class Sensor:
    mode: tuple[int, int]
    """The sensor mode to read: the fastest that keeps enough of the view."""
    size: tuple[int, int]
    rolling: bool
    tuning: str | None = None
    """The tuning file to take adaptive contrast out of, if it has any."""


SENSORS = {
    "ov9281": Sensor((640, 400), (640, 400), rolling=False),
    "imx296": Sensor((1456, 1088), (640, 480), rolling=False, tuning="imx296{mono}"),
    "imx708": Sensor((1536, 864), (640, 360), rolling=True, tuning="{model}"),
    "imx219": Sensor((1640, 1232), (640, 480), rolling=True, tuning="imx219_noir"),
    "ov5647": Sensor((640, 480), (640, 480), rolling=True, tuning="ov5647_noir"),
}
# Rolling-shutter timing is right for any sensor, only slower.
UNKNOWN = Sensor((640, 480), (640, 480), rolling=True)


def import_picamera2() -> ModuleType:
    # Both report every step, which would bury the one line that names a fault.
    logging.getLogger("picamera2").setLevel(logging.WARNING)
    os.environ.setdefault("LIBCAMERA_LOG_LEVELS", "*:WARN")
    try:
        import picamera2
    except (ImportError, ValueError) as error:  # ValueError: built for another NumPy.
        if isinstance(error, ModuleNotFoundError) and error.name == "picamera2":
            raise HardwareError(
                "no Pi camera: picamera2 is not installed. On a Raspberry Pi, run `make install` "
                "in the checkout; elsewhere try --source 0 for a webcam, or lidwatch demo"
            ) from error
        raise HardwareError(
            f"picamera2 does not load ({error}): it must come from apt, with apt's NumPy. "
            "The package that `make install` builds uses both"
        ) from error
    return picamera2


class OpenCamera:
    """A configured Picamera2, not yet started, and what its sensor can do."""

    def __init__(self, picamera2: ModuleType, settings: CameraSettings) -> None:
        self._settings = settings
        self.device = _acquire(picamera2, settings.number)
        try:
            self.model: str = self.device.camera_properties["Model"]
            self.sensor = SENSORS.get(self.model.split("_")[0], UNKNOWN)
            if tuning := self._fixed_tuning(picamera2):
                # A tuning is read only as the camera opens, and which one depends on the model.
                self.device.close()
                self.device = _acquire(picamera2, settings.number, tuning)
            self._configure()
        except BaseException:
            self.device.close()
            raise

    @property
    def shortest_period(self) -> float:
        return self.device.camera_controls["FrameDurationLimits"][0] / 1e6

    def exposure_range(self, longest: float) -> tuple[Exposure, Exposure]:
        shortest = max(SHORTEST_EXPOSURE, self.device.camera_controls["ExposureTime"][0] / 1e6)
        least_gain, most_gain, _ = self.device.camera_controls["AnalogueGain"]
        most_gain = max(least_gain, min(most_gain, self._settings.max_gain))
        return Exposure(shortest, least_gain), Exposure(longest, most_gain)

    def expose(self, exposure: Exposure) -> None:
        self.device.set_controls(
            {"ExposureTime": round(exposure.seconds * 1e6), "AnalogueGain": exposure.gain}
        )

    def start(self, period: float, exposure: Exposure) -> None:
        wanted = {
            "FrameDurationLimits": (round(period * 1e6),) * 2,
            "AeEnable": False,
            "AwbEnable": False,
            "ColourGains": (1.0, 1.0),
            # On a Pi 5 any other value blends each frame with the ones before.
            "NoiseReductionMode": 0,
            "Sharpness": 0.0,
            "AfMode": 0,
            "LensPosition": 1 / self._settings.focus_m,
        }
        advertised = self.device.camera_controls
        self.device.set_controls({name: wanted[name] for name in wanted if name in advertised})
        self.expose(exposure)
        try:
            self.device.start()
        except (RuntimeError, OSError) as error:
            raise HardwareError(f"the camera does not start ({error}): check its cable") from error

    def _fixed_tuning(self, picamera2: ModuleType) -> dict[str, Any] | None:
        """Adaptive contrast would give the two frames of a pair different tone curves."""
        if self.sensor.tuning is None:
            return None
        mono = "_mono" if self.device.sensor_format.startswith("R") else ""
        name = self.sensor.tuning.format(model=self.model, mono=mono) + ".json"
        try:
            tuning = picamera2.Picamera2.load_tuning_file(name)
        except RuntimeError:
            log.warning("libcamera has no %s, so adaptive contrast stays on", name)
            return None
        picamera2.Picamera2.find_tuning_algo(tuning, "rpi.contrast")["ce_enable"] = 0
        return tuning

    def _configure(self) -> None:
        try:
            # A video configuration's greys would run only from 16 to 235.
            wanted = self.device.create_preview_configuration(
                main={"format": "YUV420", "size": self._settings.size or self.sensor.size},
                raw=None,
                sensor={"output_size": self.sensor.mode, "bit_depth": 10},
                buffer_count=BUFFERS,
                queue=False,
                display=None,
                encode=None,
            )
            self.device.configure(wanted)
        except (RuntimeError, OSError) as error:
            raise HardwareError(f"the {self.model} camera refuses its set-up: {error}") from error
        if "FrameDurationLimits" not in self.device.camera_controls:
            raise HardwareError(
                f"{self.model} is not a Pi camera; give a USB camera as --source /dev/video0"
            )
        self.size: tuple[int, int] = self.device.camera_configuration()["main"]["size"]


def _acquire(picamera2: ModuleType, number: int, tuning: dict[str, Any] | None = None) -> Any:
    try:
        return picamera2.Picamera2(camera_num=number, tuning=tuning)
    except (RuntimeError, IndexError, OSError) as error:
        if isinstance(error, OSError):
            advice = f"cannot be opened ({error}): add this user to the group video"
        elif number >= len(picamera2.Picamera2.global_camera_info()):
            advice = (
                "was not found: check the ribbon cable, the dtoverlay line in "
                "/boot/firmware/config.txt, and that this user is in the group video"
            )
        else:
            advice = (
                "is in use by another program; if it is the service, "
                "first run: sudo systemctl stop lidwatch"
            )
        raise HardwareError(f"camera {number} {advice}") from error
