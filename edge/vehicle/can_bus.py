"""A CAN bus, through python-can. Nothing is ever sent on it."""

import logging
import time
from collections.abc import Iterator
from typing import Any

from edge.errors import InputError
from edge.settings.outputs import VehicleSettings
from edge.threads.background import BackgroundPart
from edge.vehicle.j1939 import GROUP_MASK, GROUPS, J1939Reader
from edge.vehicle.readings import Vehicle

try:
    import can
except ImportError as error:
    raise InputError("vehicle.can_channel needs a library: pip install python-can") from error

# An adapter that was reset stays silent until it is opened again.
SILENCE_S = 30.0
# Frames are left to gather. The kernel filters its own; an adapter's fill a small buffer.
KERNEL_GATHER_S, ADAPTER_GATHER_S = 0.25, 0.1
MOST_AT_ONCE = 2000
SLCAN_OPTIONS: dict[str, Any] = {"timeout": 0, "sleep_after_open": 0}

logging.getLogger("can").setLevel(logging.CRITICAL)  # Its complaints would repeat at each try.


class CanBus(BackgroundPart):
    name, flushes = "j1939", False
    errors = (can.CanError, OSError)

    def __init__(self, settings: VehicleSettings, vehicle: Vehicle) -> None:
        if settings.can_interface not in can.VALID_INTERFACES:
            raise InputError(f"vehicle.can_interface: python-can has no {settings.can_interface!r}")
        super().__init__()
        self._settings = settings
        self._reader = J1939Reader(vehicle)
        self._in_kernel = settings.can_interface == "socketcan"
        self.start()

    def work(self) -> None:
        while not self.finishing:
            self._listen()

    def _listen(self) -> None:
        with self._open() as bus:
            self.note_problem(None)
            heard = time.monotonic()
            while not self.finishing and (now := time.monotonic()) - heard < SILENCE_S:
                for frame in _gathered(bus):
                    heard = now
                    if frame.is_extended_id and not frame.is_error_frame:
                        self._reader.read(frame.arbitration_id, bytes(frame.data), now)
                self._reader.report(now)
                self.wait(KERNEL_GATHER_S if self._in_kernel else ADAPTER_GATHER_S)

    def explain(self, error: Exception) -> str:
        return f"{self._settings.can_channel}: {error.__cause__ or error}"

    def _open(self) -> can.BusABC:
        filters: list[can.typechecking.CanFilter] = [
            {"can_id": group << 8, "can_mask": GROUP_MASK << 8, "extended": True}
            for group in GROUPS
        ]
        return can.Bus(
            self._settings.can_channel,
            self._settings.can_interface,
            ignore_config=True,
            bitrate=self._settings.can_bitrate,
            # Elsewhere python-can filters by itself, and a frame dropped looks like a quiet bus.
            can_filters=filters if self._in_kernel else None,
            listen_only=True,
            state=can.BusState.PASSIVE,
            **(SLCAN_OPTIONS if self._settings.can_interface == "slcan" else {}),
        )


def _gathered(bus: can.BusABC) -> Iterator[can.Message]:
    for _ in range(MOST_AT_ONCE):
        try:
            frame = bus.recv(0)
        except (ValueError, LookupError):  # A garbled line from a serial adapter.
            continue
        if frame is None:
            return
        yield frame
