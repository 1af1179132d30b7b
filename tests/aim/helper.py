from dataclasses import replace
from http.client import HTTPConnection

from edge.aim.live import LiveView
from edge.monitor import Monitor
from edge.settings import Settings

SIM = Settings(source="sim")


def watched(source, settings=SIM):
    """The view after the real monitor has judged every frame."""
    view, monitor = LiveView(settings), Monitor(settings)
    for frame in source:
        events = monitor.process(frame)
        source.steer(monitor.hint)
        view.show_frame(frame, events, monitor, source.fault())
    return view


class Paused:
    """A view that offers one moment over and over, as though frames kept coming."""

    def __init__(self, snapshot):
        self.moment, self.settings = snapshot, snapshot.settings

    @property
    def snapshot(self):
        return replace(self.moment)


def ask(port, path, method="GET", body=None, **headers):
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request(method, path, body, {k.replace("_", "-"): v for k, v in headers.items()})
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()
