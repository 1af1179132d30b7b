"""The cameras and speakers that the system knows of, the likeliest first."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from edge.capture.pi.sensors import import_picamera2
from edge.errors import HardwareError
from edge.unit.settings_file import Changes

WEBCAMS, SOUND_CARDS = Path("/dev/v4l"), Path("/proc/asound")


def cameras() -> Iterator[tuple[str, Changes]]:
    with suppress(HardwareError):
        for number, camera in enumerate(import_picamera2().Picamera2.global_camera_info()):
            if "usb" not in camera.get("Id", ""):
                choice: Changes = {"source": "camera", "camera.number": number}
                yield f"Pi camera {number} ({camera['Model']})", choice
    # /dev/video0 may be another camera after the next boot. A name by ID suits any socket, but
    # the infrared half of a double webcam has only a name by path.
    links = [*sorted(WEBCAMS.glob("by-path/*usb*index0")), *WEBCAMS.glob("by-id/*index0")]
    for link in {link.resolve(): link for link in links}.values():
        yield f"webcam {link.name}", {"source": str(link)}


def speakers() -> list[str]:
    """ALSA's names, since a service cannot reach a desktop's sound server."""
    cards = {stream.parent for stream in SOUND_CARDS.glob("card*/pcm*p")}
    names = [
        (card / "id").read_text().strip()
        for card in sorted(cards, key=lambda card: (not (card / "usbid").exists(), card))
    ]
    # A Pi's HDMI takes only samples that its default device has framed.
    return [f"{'sysdefault' if 'hdmi' in name else 'plughw'}:CARD={name}" for name in names]
