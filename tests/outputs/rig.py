"""A broker and a serial host that can misbehave."""

import contextlib
import fcntl
import os
import select
import signal
import sys
import termios

from tools.measure import delivery_rig
from tools.measure.delivery_rig import LOOPBACK, reserve_port, wait_until

TERMINAL_READ_BUFFER = 4095


class Mosquitto(delivery_rig.Mosquitto):
    """`port` is open to all. `guarded_port` has the listener options in `guard`."""

    def __init__(self, folder, options="", guard=""):
        self._guarded = reserve_port()
        self.guarded_port = self._guarded.getsockname()[1]
        listener = f"\nlistener {self.guarded_port} {LOOPBACK}\n{guard}" if guard else ""
        super().__init__(folder, options + listener)

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def __exit__(self, *_):
        super().__exit__()
        self._guarded.close()


class SerialHost(delivery_rig.SerialHost):
    def clog(self):
        """Fill the line, as a minute of the host not reading would."""
        # The kernel fills the far end's buffer in its own time, which would make room again.
        os.write(self.near, b"\n" * TERMINAL_READ_BUFFER)
        wait_until(lambda: self._unread() == TERMINAL_READ_BUFFER)
        os.set_blocking(self.near, False)
        while select.select([], [self.near], [], 0.05)[1]:
            with contextlib.suppress(BlockingIOError):
                os.write(self.near, b"\n" * 256)
        with contextlib.suppress(BlockingIOError):
            while os.write(self.near, b"\n"):
                pass

    def _unread(self):
        return int.from_bytes(fcntl.ioctl(self.far, termios.FIONREAD, bytes(4)), sys.byteorder)
