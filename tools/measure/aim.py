"""What browsers, quick, slow or stalled, do to the frame loop behind the aiming page.

The frames are simulated. The browsers are plain sockets in another process, on loopback.
"""

import argparse
import multiprocessing
import socket
import time
from http.client import HTTPConnection
from multiprocessing.synchronize import Event

import numpy as np

from edge.aim.live import LiveView
from edge.aim.player import play
from edge.aim.server import AimServer
from edge.settings import Settings
from tools.measure.paced_camera import PacedCamera

SLOW_BYTES_PER_S = 10_000
STALLED_BROWSERS = 20


def nobody(_: int) -> None:
    pass


def quick(port: int) -> None:
    connection = HTTPConnection("127.0.0.1", port)
    while True:
        connection.request("GET", "/update")
        connection.getresponse().read()


def slow(port: int) -> None:
    connection = ask_without_reading(port)
    while connection.recv(SLOW_BYTES_PER_S // 10):
        time.sleep(0.1)


def stalled(port: int) -> None:
    _connections = [ask_without_reading(port) for _ in range(STALLED_BROWSERS)]
    time.sleep(3600)


def ask_without_reading(port: int) -> socket.socket:
    """Asks for far more than the sockets' buffers hold, so that the server's writes do block."""
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.connect(("127.0.0.1", port))
    connection.sendall(b"GET /update HTTP/1.1\r\nHost: localhost\r\n\r\n" * 200)
    return connection


BROWSERS = {
    "none": nobody,
    "one, quick": quick,
    f"one at {SLOW_BYTES_PER_S // 1000} kB/s": slow,
    f"{STALLED_BROWSERS} stalled": stalled,
}


def browse(name: str, port: int, ready: Event) -> None:
    ready.set()
    BROWSERS[name](port)


def measure(name: str, camera: PacedCamera) -> str:
    view, processes = LiveView(Settings()), multiprocessing.get_context("spawn")
    began = []
    with AimServer(view, "127.0.0.1", 0, "measure", None) as server:
        ready = processes.Event()
        browser = processes.Process(target=browse, args=(name, server.port, ready))
        browser.start()
        try:
            ready.wait()
            play(
                view,
                stopped=lambda: len(camera.delays_ms) == camera.frame_count - 1,
                started=lambda: began.extend([time.thread_time(), time.process_time()]),
                open_frames=lambda _: camera,
            )
            loop_s, all_s = time.thread_time() - began[0], time.process_time() - began[1]
        finally:
            browser.terminate()
            browser.join()
    median, worst = np.percentile(camera.delays_ms, [50, 99])
    loop_ms, all_ms = (1000 * seconds / camera.frame_count for seconds in (loop_s, all_s))
    return (
        f"| {name} | {median:.2f} | {worst:.2f} | {loop_ms:.2f} | {max(all_ms - loop_ms, 0):.2f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=15)
    camera = PacedCamera(parser.parse_args().seconds)
    print("Milliseconds a frame. Delay is from a frame's arrival to the end of its judging.")
    print("| Browsers | Median delay | 99th percentile | Loop's processor | Server's processor |")
    print("|---|---|---|---|---|")
    for name in BROWSERS:
        print(measure(name, camera), flush=True)


if __name__ == "__main__":
    main()
