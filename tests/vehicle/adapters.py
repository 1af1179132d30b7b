"""Serial CAN adapters on a pseudo-terminal. Each passes frames only once it has been opened."""

from contextlib import contextmanager

OK, REFUSED = b"\r", b"\a"


class Lawicel:
    """The original protocol: every command is answered, and M takes a filter of eight digits."""

    def __init__(self):
        self.mode, self.modes, self.rate = "closed", set(), None

    def obey(self, command):
        closed = self.mode == "closed"
        if command == b"V":
            return b"V1013\r"
        if command == b"C" and not closed:
            self.mode = "closed"
        elif command[:1] == b"S" and closed:
            self.rate = command
        elif command in (b"L", b"O") and closed and self.rate:
            self.mode = "silent" if command == b"L" else "active"
        else:
            return REFUSED
        return OK


class NoListenOnly(Lawicel):
    def obey(self, command):
        return REFUSED if command == b"L" else super().obey(command)


class Canable(Lawicel):
    """As src/slcan.c of normaldotcom/canable-fw: L is unknown, and M1 before O is silent mode."""

    silent = False

    def obey(self, command):
        letter = command[:1]
        if letter == b"V":
            return b"4c6e4ac github.com/normaldotcom/canable-fw.git\r" + self.answer(OK)
        if letter == b"O":
            self.mode = "silent" if self.silent else "active"
        elif letter == b"C":
            self.mode = "closed"
        elif letter == b"S":
            self.rate = command if self.mode == "closed" else self.rate
        elif letter == b"M":
            self.silent = command[1:2] == b"1" if self.mode == "closed" else self.silent
        else:
            return self.answer(REFUSED)
        return self.answer(OK)

    def answer(self, text):
        return text


class QuietCanable(Canable):
    """A build that acknowledges nothing."""

    def answer(self, text):
        return b""


@contextmanager
def plugged_in(adapter, host, repeated, frames):
    taken = 0

    def talk():
        nonlocal taken
        received, answers = host.read(), b""
        while (end := received.find(b"\r", taken)) >= 0:
            answers += adapter.obey(received[taken:end])
            adapter.modes.add(adapter.mode)
            taken = end + 1
        return answers + (frames if adapter.mode != "closed" and adapter.rate == b"S5" else b"")

    with repeated(host.write, talk):
        yield
