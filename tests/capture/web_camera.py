"""An HTTP camera on loopback."""

import math
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def web_server(respond):
    handler = type("H", (BaseHTTPRequestHandler,), {"do_GET": respond, "log_message": lambda *_: 0})
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as web:
        threading.Thread(target=web.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{web.server_port}/video.txt"
        finally:
            web.shutdown()


def mjpeg(jpegs, fps, burst_s=0):
    """With `burst_s`, the frames are kept and sent together, as over Wi-Fi that stalls."""

    def respond(request):
        request.send_response(200)
        request.send_header("Content-Type", "multipart/x-mixed-replace; boundary=next")
        request.end_headers()
        began = time.monotonic()
        with suppress(OSError):
            for n, jpeg in enumerate(jpegs):
                due = math.ceil(n / fps / burst_s) * burst_s if burst_s else n / fps
                time.sleep(max(began + due - time.monotonic(), 0))
                head = f"--next\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                request.wfile.write(head.encode() + jpeg + b"\r\n")

    return respond
