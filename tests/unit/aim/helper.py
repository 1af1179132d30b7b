from dataclasses import replace
from http.client import HTTPConnection

from edge.events import Status
from edge.observations import Mode
from edge.settings import Settings
from edge.unit.aim.live import LiveView
from edge.unit.pipeline import Pipeline

SIM = Settings(source="sim")


def watched(source, settings=SIM):
    """The last snapshot after the real monitor has judged every frame."""
    view = LiveView(settings, lambda *_: None)
    Pipeline(settings, taps=[view], open_frames=lambda _: source).run()
    return view.snapshot


def verdict(picture, state="ok"):
    return Status(0.0, state, None, None, None, None, Mode.VISIBLE, picture=picture)


class Paused(LiveView):
    """A view that offers one moment over and over, as though frames kept coming."""

    snapshot = property(lambda self: replace(self.moment), lambda *_: None)

    def __init__(self, moment, settings=SIM):
        self.moment, self.seats_set = moment, []
        super().__init__(settings, lambda seat, saved: self.seats_set.append((seat.region, saved)))


def ask(port, path, method="GET", body=None, **headers):
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request(method, path, body, {k.replace("_", "-"): v for k, v in headers.items()})
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()
