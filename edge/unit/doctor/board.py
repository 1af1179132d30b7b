"""Checks that need no pictures: pins, the UART, storage, supply and heat."""

from collections.abc import Callable, Iterator
from pathlib import Path

from gpiozero import Factory

from edge.capture.pi.health import BoardHealth
from edge.capture.pi.rings import LedPins
from edge.errors import HardwareError
from edge.settings import Settings
from edge.settings.hardware import UART_PINS
from edge.unit.doctor.finding import Finding, judged
from edge.unit.service.mounts import fstab_options, journal_problem
from edge.vehicle.ignition import Ignition

# A Pi starts to slow itself down at 80 °C.
TOO_HOT_C = 78
HEADER_PORTS = ("/dev/serial0", "/dev/ttyAMA0", "/dev/ttyS0")
CONSOLES = Path("/sys/class/tty/console/active")


def check_pins(settings: Settings, open_pins: Callable[[], Factory]) -> Iterator[Finding]:
    leds = settings.leds.pins if settings.source == "camera" else ()
    jobs = [(pin, "an LED ring") for pin in leds]
    if settings.buzzer.enabled is not False:
        jobs += [(settings.buzzer.pin, "the buzzer")]
        if settings.buzzer.alarm_pin is not None:
            jobs += [(settings.buzzer.alarm_pin, "the alarm line")]
    if settings.ignition.pin is not None:
        jobs += [(settings.ignition.pin, "the ignition")]
    if _header_ports(settings):
        jobs += [(pin, "the serial port") for pin in UART_PINS]
    owners: dict[int, str] = {}
    for pin, job in jobs:
        if owners.setdefault(pin, job) != job:
            clash = f"GPIO {pin} is set for both {owners[pin]} and {job}. Give one another pin"
            yield Finding("pins", "FAIL", clash)
            return

    try:
        if leds:
            LedPins(leds, open_pins()).close()
            yield Finding("pins", "ok", f"GPIO {' and '.join(map(str, leds))} can be switched")
        if settings.ignition.pin is not None:
            ignition = Ignition(settings.ignition, open_pins)
            level = "off" if ignition.reads_off else "on"
            ignition.finish()
            measured = f"GPIO {settings.ignition.pin} reads {level}"
            remedy = "Turn the ignition on. If it is already on, change ignition.off_level"
            yield judged("ignition", level == "on", measured, remedy)
    except HardwareError as error:
        yield Finding("pins", "FAIL", str(error))


def check_uart(settings: Settings, devices: Path) -> Iterator[Finding]:
    """Most of these faults let the port open, with nothing or rubbish on the pins."""
    consoles = CONSOLES.read_text().split() if CONSOLES.exists() else []
    for port in _header_ports(settings):
        device = (devices / Path(port).name).resolve()
        if not device.exists():
            problem = "is off. Add enable_uart=1 to config.txt, or dtparam=uart0=on on a Pi 5"
        elif device.name == "ttyAMA10":
            problem = "is a Pi 5's debug connector. Use /dev/ttyAMA0, with dtparam=uart0=on"
        elif device == (devices / "serial1").resolve():
            problem = "belongs to Bluetooth. Use /dev/serial0"
        elif device.name in consoles:
            problem = "is a login console. Take console=serial0,115200 out of cmdline.txt"
        else:
            yield Finding("uart", "ok", f"{port} is {device.name}, and not a console")
            continue
        yield Finding("uart", "FAIL", f"{port} {problem}")


def _header_ports(settings: Settings) -> list[str]:
    ports = settings.serial.port, settings.serial.speed_port
    return [port for port in HEADER_PORTS if port in ports]


def check_storage(folder: Path) -> Finding:
    if problem := journal_problem(folder):
        return Finding("storage", "FAIL", problem)
    if (options := fstab_options(folder)) and "nofail" not in options:
        remedy = "Add nofail,x-systemd.device-timeout=5s to its options in /etc/fstab"
        return Finding("storage", "FAIL", f"a damaged {folder} would stop the boot. {remedy}")
    return Finding("storage", "ok", f"a power cut will not empty {folder}")


def check_health(health: BoardHealth) -> Iterator[Finding]:
    if (low := health.under_voltage) is None:
        yield Finding("supply", "skip", "this board does not report its voltage")
    else:
        measured = f"the voltage is {'too low' if low else 'high enough'}"
        remedy = "Use a 5.1 V converter that is strong enough, with short, thick wires"
        yield judged("supply", not low, measured, remedy)
    if (heat := health.temperature_c) is None:
        yield Finding("temperature", "skip", "this board does not report its temperature")
    else:
        remedy = "Fit a heat sink, and keep the case out of the sun"
        yield judged("temperature", heat < TOO_HOT_C, f"{heat:.0f} °C", remedy)
