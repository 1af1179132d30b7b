"""Opens the inputs that the settings name. An input's library is imported only if it is on."""

from collections.abc import Callable
from functools import partial

from edge.settings import Settings
from edge.threads.background import BackgroundPart
from edge.vehicle.readings import Vehicle

Opener = Callable[[], BackgroundPart]


def speed_inputs(settings: Settings, vehicle: Vehicle, wait_for_port: bool) -> dict[str, Opener]:
    """Each starts its input, or raises InputError for a plainly wrong setting."""
    serial, mute_below_kmh = settings.serial, settings.fatigue.mute_below_kmh

    def speed_port(path: str) -> BackgroundPart:
        from edge.vehicle.nmea_port import NmeaPort, Port

        port = NmeaPort(Port(path, serial.speed_baud, not wait_for_port), vehicle, mute_below_kmh)
        port.start()
        return port

    def j1939(_channel: str) -> BackgroundPart:
        from edge.vehicle.can_bus import CanBus

        return CanBus(settings.vehicle, vehicle)

    def gpsd(address: str) -> BackgroundPart:
        from edge.vehicle.gpsd import Gpsd

        return Gpsd(address, vehicle, mute_below_kmh)

    places = {
        speed_port: serial.speed_port,
        j1939: settings.vehicle.can_channel,
        gpsd: settings.vehicle.gpsd,
    }
    return {start.__name__: partial(start, place) for start, place in places.items() if place}
