"""A CAN bus, by a serial adapter or through python-can. Nothing is ever sent on it."""

import logging
import time
from collections.abc import Iterator
from contextlib import closing

from edge.errors import InputError
from edge.settings.outputs import VehicleSettings
from edge.threads.background import BackgroundPart
from edge.vehicle.j1939 import GROUP_MASK, GROUPS, J1939Reader
from edge.vehicle.readings import Vehicle
from edge.vehicle.slcan import BITRATES_KBIT, SlcanAdapter

# An adapter that was reset stays silent until it is opened again.
SILENCE_S = 30.0
# Frames are left to gather. The kernel filters its own; an adapter's fill a small buffer.
KERNEL_GATHER_S, ADAPTER_GATHER_S = 0.25, 0.1
MOST_AT_ONCE = 2000


class CanBus(BackgroundPart):
    name, flushes = "j1939", False
    errors, retry_s = (Exception,), 2.0  # Each of python-can's drivers has errors of its own.

    def __init__(self, settings: VehicleSettings, vehicle: Vehicle) -> None:
        self._serial = settings.can_interface == "slcan"
        if not self._serial:
            _check_interface(settings.can_interface)
        elif settings.can_bitrate / 1000 not in BITRATES_KBIT:
            rates = ", ".join(f"{rate}000" for rate in BITRATES_KBIT)
            raise InputError(f"vehicle.can_bitrate must be one of {rates} for a serial adapter")
        super().__init__()
        self._settings, self._reader = settings, J1939Reader(vehicle)
        self.start()

    def work(self) -> None:
        settings = self._settings
        while not self.finishing:
            if self._serial:
                adapter = SlcanAdapter(str(settings.can_channel), settings.can_bitrate, GROUPS)
                with closing(adapter):
                    adapter.open()
                    self._listen(adapter)
            else:
                with closing(PythonCanBus(settings)) as bus:
                    self.note_problem(None)
                    self._listen(bus)

    def explain(self, error: Exception) -> str:
        return f"{self._settings.can_channel}: {error.__cause__ or error}"

    def _listen(self, link: "SlcanAdapter | PythonCanBus") -> None:
        if self._serial and not link.heard:
            self.note_problem(self.explain(OSError("no answer; is it an slcan adapter?")))
        heard, in_kernel = time.monotonic(), self._settings.can_interface == "socketcan"
        while not self.finishing and (now := time.monotonic()) - heard < SILENCE_S:
            for identifier, data in link.frames():
                self._reader.read(identifier, data, now)
            if link.heard:
                heard, link.heard = now, False
                self.note_problem(None)
            self._reader.report(now)
            self.wait(KERNEL_GATHER_S if in_kernel else ADAPTER_GATHER_S)


class PythonCanBus:
    """SocketCAN, or any other of python-can's interfaces."""

    def __init__(self, settings: VehicleSettings) -> None:
        import can

        filters: list[can.typechecking.CanFilter] = [
            {"can_id": group << 8, "can_mask": GROUP_MASK << 8, "extended": True}
            for group in GROUPS
        ]
        self._bus = can.Bus(
            settings.can_channel,
            settings.can_interface,
            ignore_config=True,
            bitrate=settings.can_bitrate,
            # Elsewhere python-can filters by itself, and a frame dropped looks like a quiet bus.
            can_filters=filters if settings.can_interface == "socketcan" else None,
            listen_only=True,
            state=can.BusState.PASSIVE,
        )
        self.heard, self.close = False, self._bus.shutdown

    def frames(self) -> Iterator[tuple[int, bytes]]:
        for _ in range(MOST_AT_ONCE):
            if (frame := self._bus.recv(0)) is None:
                return
            self.heard = True
            if frame.is_extended_id and not frame.is_error_frame:
                yield frame.arbitration_id, bytes(frame.data)


def _check_interface(interface: str) -> None:
    try:
        import can
    except ImportError as error:
        raise InputError("vehicle.can_channel needs a library: pip install python-can") from error
    logging.getLogger("can").setLevel(logging.CRITICAL)  # Its complaints would repeat at each try.
    if interface not in can.VALID_INTERFACES:
        raise InputError(f"vehicle.can_interface: python-can has no {interface!r}")
