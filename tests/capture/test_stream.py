import io
import json
import math
import os
import queue
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from itertools import chain, count, cycle
from pathlib import Path

import cv2
import numpy as np
import pytest

from edge.capture.decoder import Decoder
from edge.capture.picture_check import PictureCheck
from edge.capture.pixel_shape import NO_STRETCH
from edge.capture.stream import (
    KEY_FRAME_S,
    OPTIONS_VARIABLE,
    Arrival,
    Stream,
    StreamClock,
    timed_evenly,
)
from edge.errors import InputError
from edge.events import Alert
from edge.frames import Frame, Light
from edge.monitor import Monitor, warm_up
from edge.outputs.taps import Tap
from edge.settings import Settings
from edge.unit.pipeline import Pipeline
from tests.capture.web_camera import mjpeg, web_server
from tests.sim.staging import Person, Script, SimulatedCab, write_video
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
    with web_server(respond) as url, Stream(url) as stream:
        yield stream


def jpeg(level, shape=(48, 64)):
    return cv2.imencode(".jpg", np.full((*shape, 3), level, np.uint8))[1].tobytes()


def test_a_slow_monitor_gets_an_mjpeg_cameras_newest_frames_and_decodes_no_others(monkeypatch):
    sent, enough = [], threading.Event()
    monkeypatch.setattr(Decoder, "read", None)

    def pictures():
        for n in count():
            sent.append(n)
            yield jpeg(200 if enough.is_set() else 50)[: 400 if n % 20 == 19 else None]

    with http_camera(mjpeg(pictures(), fps=200)) as stream:
        frames = iter(stream)
        assert next(frames).pixels[0, 0] == 50
        backlog = len(sent) + 100
        wait_until(lambda: len(sent) > backlog)
        enough.set()
        wait_until(lambda: len(sent) > backlog + 150)
        assert next(frames).pixels[0, 0] == 200


def test_a_sleeper_whose_frames_come_in_bursts_is_alarmed():
    script = Script(3, Person().shuts_eyes(1, 5)).sunlight()
    cab = SimulatedCab(script, (320, 240), 20, lighting="steady")
    jpegs = [cv2.imencode(".jpg", frame.pixels)[1].tobytes() for frame in cab]
    warm_up()
    with web_server(mjpeg(chain(jpegs, cycle(jpegs[30:])), fps=20, burst_s=1)) as url:
        pipeline = Pipeline(Settings(source=url), taps=[alerts := Alerts()], sound=False)
        (running := threading.Thread(target=pipeline.run)).start()
        try:
            alerts.wait_for("microsleep")
        finally:
            pipeline.stop()
            running.join()


def test_a_burst_is_spread_over_its_stall_but_a_few_frames_are_not_stretched():
    def times(frames):
        return [t for t, _ in timed_evenly([Arrival(11, None, b"")] * frames, last=10)]

    assert times(30) == pytest.approx(10 + np.arange(1, 31) / 30)
    assert times(3) == pytest.approx([10.75, 10.875, 11])


def test_a_burst_with_stamps_keeps_the_cameras_own_times():
    clock = StreamClock()
    taken = [clock.taken(100 + math.ceil(n / 30), 7 + n / 30) for n in range(91)]
    assert taken == pytest.approx(100 + np.arange(91) / 30, abs=0.005)


@pytest.mark.parametrize("jump", [-3600, -2, 2, 3600])
@pytest.mark.parametrize("lasts", [1, math.inf], ids=["one stamp", "for good"])
def test_a_jump_in_the_cameras_stamps_moves_no_frame_and_is_no_fault(jump, lasts):
    clock = StreamClock()
    for n in range(300):
        taken = clock.taken(n / 30, 5000 + n / 30 + jump * (0 <= n - 60 < lasts))
        assert taken == pytest.approx(n / 30) and not clock.falls_behind


def test_no_flipped_bit_in_a_jpegs_header_gives_a_wrong_size_or_an_error():
    good, check = jpeg(90), PictureCheck("a camera")
    for bit in range(8 * good.index(b"\xff\xda")):
        damaged = bytearray(good)
        damaged[bit // 8] ^= 1 << bit % 8
        assert check.usable(good, NO_STRETCH) is not None and check.fault is None
        pixels = check.usable(bytes(damaged), NO_STRETCH)
        assert pixels is None or pixels.shape == (48, 64)
    assert [check.usable(jpeg(90, (64, 96)), NO_STRETCH) is None for _ in range(4)] == [1, 1, 0, 0]


@pytest.mark.parametrize(
    ("bad", "cause"), [(jpeg(90)[:400], "damaged pictures"), (jpeg(90, (16, 16)), "16x16")]
)
def test_a_stream_of_useless_pictures_is_a_fault_until_good_ones_come(bad, cause, monkeypatch):
    monkeypatch.setattr("edge.capture.stream.LONGEST_STALL_S", 0.1)
    showing = [jpeg(90)]
    with http_camera(mjpeg((showing[0] for _ in count()), fps=100)) as stream:
        frames = stream.watch()
        next(frames)
        showing[0] = bad
        assert cause in next(filter(None, (stream.fault() for _ in frames)))
        showing[0] = jpeg(90)
        assert isinstance(next(frame for frame in frames if not stream.fault()), Frame)


def test_a_refused_password_is_a_fault_while_time_goes_on(monkeypatch):
    monkeypatch.setattr("edge.capture.stream.LONGEST_STALL_S", 0.1)
    with http_camera(lambda request: request.send_error(403)) as stream:
        assert isinstance(next(stream.watch()), float)
        assert "password" in stream.fault()


def test_a_closed_camera_leaves_no_options_behind_for_video_files():
    with http_camera(mjpeg(cycle([jpeg(90)]), fps=100)) as stream:
        next(iter(stream))
    assert OPTIONS_VARIABLE not in os.environ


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
    clock, late = StreamClock(), []
    for t in np.arange(0, 20_000, 0.5):
        clock.taken(t + 1.5 * (t == 100), speed * t)
        late.append(clock.falls_behind)
    assert any(late) == falls_behind


def test_the_last_frames_of_a_stalled_camera_are_not_blamed_on_its_resolution():
    clock = StreamClock()
    for now, stamp in [(n / 30, n / 30) for n in range(90)] + [(6, 3.0), (9, 3.033), (12, 3.067)]:
        clock.taken(now, stamp)
        assert not clock.falls_behind


def test_a_camera_that_stalls_is_not_given_the_time_that_a_key_frame_gets(monkeypatch):
    monkeypatch.setattr("edge.capture.stream.LONGEST_STALL_S", 0.1)

    def pictures():
        yield from [jpeg(90)] * 10
        noticed.wait(KEY_FRAME_S - 5)
        yield from [jpeg(90)] * 1000

    noticed = threading.Event()
    with http_camera(mjpeg(pictures(), fps=100)) as stream:
        for seen in stream.watch():
            if stream.fault() or (isinstance(seen, Frame) and seen.index > 10):
                break
        noticed.set()
        assert "has stopped sending" in stream.fault()


@pytest.mark.parametrize("light", [Light.STEADY, Light.ALTERNATING, Light.INTERLACED])
def test_a_camera_may_change_its_size_under_the_monitor(light):
    pixels = next(iter(SimulatedCab(Script(1, Person()), (320, 240), 30))).pixels
    sizes = [(320, 240), (33, 32), (320, 240), (641, 481), (32, 2000), (2000, 33), (320, 240)]
    monitor = Monitor()
    for index in range(6 * len(sizes)):
        monitor.process(Frame(cv2.resize(pixels, sizes[index // 6]), index / 5, index, light))
    assert monitor.finish()[-1].frames == 6 * len(sizes)
