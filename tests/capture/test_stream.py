import io
import json
import queue
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path

import cv2
import numpy as np
import pytest

from edge.capture.decoder import Decoder
from edge.capture.source import public_name
from edge.capture.stream import Lag, Stream
from edge.errors import InputError
from edge.events import Alert
from edge.outputs.taps import Tap
from edge.settings import Settings
from edge.sim import Person, Script, SimulatedCab, write_video
from edge.unit.pipeline import Pipeline
from edge.unit.sources import open_source
from tools.measure.delivery_rig import killed_at_exit, wait_until


@pytest.fixture
def serve_rtsp(tmp_path):
    """A driver who nods off every three seconds, in H.264."""
    find = "import gi; gi.require_version('GstRtspServer', '1.0')"
    if subprocess.run(f'ffmpeg -version && /usr/bin/python3 -c "{find}"', shell=True).returncode:
        pytest.skip("needs FFmpeg and GStreamer's RTSP server")
    script = Script(3, Person().shuts_eyes(1.1, 1.7)).sunlight()
    write_video(tmp_path / "nap.avi", SimulatedCab(script, (320, 240), 20, lighting="steady"), 20)
    encode = "-i nap.avi -pix_fmt yuv420p -preset ultrafast -g 10 a.mp4"
    for step in (encode, "-stream_loop 40 -i a.mp4 -c copy b.mp4"):
        subprocess.run(["ffmpeg", "-v", "error", *step.split()], cwd=tmp_path, check=True)
    with ExitStack() as stack:

        def serve(port):
            command = [
                "/usr/bin/python3",
                Path(__file__).with_name("rtsp_server.py"),
                "b.mp4",
                port,
            ]
            process = subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True)
            return stack.enter_context(killed_at_exit(process)), process.stdout.readline().strip()

        yield serve


class Alerts(Tap):
    def __init__(self):
        self._heard = queue.SimpleQueue()

    def see(self, frame, observation, events):
        for event in events:
            if type(event) is Alert:
                self._heard.put(event)

    def wait_for(self, kind, phase="start"):
        while True:
            alert = self._heard.get(timeout=100)
            if (alert.kind, alert.phase) == (kind, phase):
                return alert


def test_an_rtsp_camera_that_is_killed_gives_a_fault_and_alarms_again_on_its_return(
    serve_rtsp, caplog, monkeypatch, tmp_path
):
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path))
    (server, port), alerts, stdout = serve_rtsp("0"), Alerts(), io.BytesIO()
    settings = Settings(source=f"rtsp://admin:secret@127.0.0.1:{port}/cab")
    pipeline = Pipeline(settings, stdout, taps=[alerts], sound=False)
    (running := threading.Thread(target=pipeline.run)).start()
    try:
        alerts.wait_for("microsleep")
        server.kill()
        fault = alerts.wait_for("hardware_fault")
        serve_rtsp(port)
        alerts.wait_for("hardware_fault", "end")
        alerts.wait_for("microsleep")
    finally:
        pipeline.stop()
        running.join()
    assert fault.evidence["cause"].startswith(f"the camera at rtsp://127.0.0.1:{port} has stopped")
    assert b"secret" not in stdout.getvalue() + caplog.text.encode()
    events = map(json.loads, stdout.getvalue().splitlines())
    statuses = [event["t"] for event in events if event["type"] == "status"]
    assert max(np.diff(statuses)) < 3, "the host hears from the unit throughout"


@contextmanager
def http_camera(respond):
    handler = {"do_GET": respond, "log_message": lambda *_: None}
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), type("H", (BaseHTTPRequestHandler,), handler)
    ) as web:
        threading.Thread(target=web.serve_forever, args=[0.02], daemon=True).start()
        with Stream(f"http://127.0.0.1:{web.server_port}/video.txt") as stream:
            yield stream
        web.shutdown()


def test_a_slow_monitor_gets_an_mjpeg_cameras_newest_frames_and_decodes_no_others(monkeypatch):
    sent, enough = [], threading.Event()
    monkeypatch.setattr(Decoder, "read", None)

    def respond(request):
        request.send_response(200)
        request.send_header("Content-Type", "multipart/x-mixed-replace; boundary=next")
        request.end_headers()
        with suppress(OSError):
            for n in count():
                level = 200 if enough.is_set() else 50
                jpeg = cv2.imencode(".jpg", np.full((48, 64, 3), level, np.uint8))[1].tobytes()
                jpeg = jpeg[:400] if n % 20 == 19 else jpeg  # A damaged one is passed over.
                head = f"--next\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                request.wfile.write(head.encode() + jpeg + b"\r\n")
                sent.append((n, level))
                time.sleep(0.005)

    with http_camera(respond) as stream:
        frames = iter(stream)
        assert next(frames).pixels[0, 0] == 50
        backlog = len(sent) + 100
        wait_until(lambda: len(sent) > backlog)
        enough.set()
        wait_until(lambda: len(sent) > backlog + 100)
        assert next(frames).pixels[0, 0] == 200


def test_a_refused_password_is_a_fault_while_time_goes_on():
    with http_camera(lambda request: request.send_error(403)) as stream:
        assert isinstance(next(stream.watch()), float)
        assert "password" in stream.fault()


def test_a_video_file_on_the_web_never_passes_for_a_camera(tmp_path):
    write_video(tmp_path / "a.avi", SimulatedCab(Script(0.2), (64, 48), 25), 25)

    def respond(request):
        request.send_response(200)
        request.end_headers()
        request.wfile.write((tmp_path / "a.avi").read_bytes())

    with http_camera(respond) as stream, pytest.raises(InputError, match="not a live camera"):
        next(iter(stream))


@pytest.mark.parametrize(("speed", "falls_behind"), [(1, False), (0.9997, False), (0.9, True)])
def test_a_slow_decoder_is_told_from_a_slow_clock_and_a_hiccup(speed, falls_behind):
    lag, times = Lag(), np.arange(0, 20_000, 0.5)
    late = [lag.too_long(t + 1.5 * (t == 100), speed * t) for t in times]
    assert any(late) == falls_behind


@pytest.mark.parametrize("form", ["u:{}@cab:554/a", "cab:554/password={}&n=1", "cab:554?pwd={}"])
def test_no_part_of_a_password_is_shown(form):
    assert public_name("rtsp://" + form.format("QQ")) == "rtsp://cab:554"
    for mark in "@/?#:\n":
        assert "Q" not in public_name("rtsp://" + form.format(f"Q{mark}Q@Q"))


@pytest.mark.parametrize("start", ["rtps://", "rtsp:/", " rtsp://"])
def test_a_mistyped_address_does_not_show_its_password(start):
    with pytest.raises(InputError, match=r"127\.0\.0\.1: no such file") as refusal:
        open_source(Settings(source=f"{start}admin:secret@127.0.0.1/a"))
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("url", ["rtsp://", "http://[", "rtsp://127.0.0.1:port/"])
def test_a_malformed_address_is_refused(url):
    with pytest.raises(InputError, match="not a camera's address"):
        Stream(url)
