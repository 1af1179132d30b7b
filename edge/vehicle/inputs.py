"""Opens the inputs that the settings name. An input's library is imported only if it is on."""

from collections.abc import Callable
from functools import partial

from edge.errors import LidwatchError
from edge.settings import Settings
from edge.threads.background import BackgroundPart
from edge.threads.parts import Parts
from edge.vehicle.readings import Vehicle

Opener = Callable[[], BackgroundPart]


class VehicleInputs(Parts):
    """Keeps `vehicle` up to date. The serial line and MQTT also report to it, by themselves."""

    def __init__(self, settings: Settings, live: bool, unattended: bool = False) -> None:
        super().__init__(unattended)
        self.vehicle = Vehicle(settings.device.share_position)
        try:
            for name, start in speed_inputs(settings, self.vehicle, wait_for_port=live).items():
                if part := self.attempt(name, start):
                    self.parts.append(part)
            if live and settings.ignition.pin is not None:
                from edge.vehicle.ignition import Ignition

                if ignition := self.attempt("ignition", partial(Ignition, settings.ignition)):
                    self.parts.append(ignition)
                    self.vehicle.ignition = lambda: ignition.on
        except LidwatchError:
            self.close()
            raise


def speed_inputs(settings: Settings, vehicle: Vehicle, wait_for_port: bool) -> dict[str, Opener]:
    """Each starts its input, or raises InputError for a plainly wrong setting."""
    serial, mute_below_kmh = settings.serial, settings.highest_mute_kmh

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
