"""Network cameras on loopback: MediaMTX for RTSP, and a small server of JPEGs for HTTP."""

import base64
import json
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import cv2
import pytest

PASSWORD = "s3cr@t#pw"
FPS = 20
needs_mediamtx = pytest.mark.skipif(not shutil.which("mediamtx"), reason="needs mediamtx on PATH")


def ticks(stopped):
    """Frame numbers at the camera's rate, for half a minute at most."""
    began = time.perf_counter()
    for number in range(30 * FPS):
        if stopped.wait(max(began + number / FPS - time.perf_counter(), 0)):
            return
        yield number


class RtspCamera:
    """Films `picture(number)`. It can be stopped and started again at the same address."""

    def __init__(self, folder, picture):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self.name = f"rtsp://127.0.0.1:{self._port}/door"
        self.url = self.name.replace("//", f"//viewer:{PASSWORD}@")
        self._picture, self._settings = picture, folder / "mediamtx.yml"
        users = [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": "viewer", "pass": PASSWORD, "permissions": [{"action": "read"}]},
        ]
        settings = dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False) | {
            "rtspAddress": f"127.0.0.1:{self._port}",
            "rtspTransports": ["tcp"],
            "authInternalUsers": users,
            "paths": {"door": {}},
        }
        self._settings.write_text(json.dumps(settings))

    def start(self):
        self._server = subprocess.Popen(
            ["mediamtx", self._settings], stdout=subprocess.PIPE, cwd=self._settings.parent
        )
        assert any(b"[RTSP]" in line for line in self._server.stdout)
        self._stopped, publishing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._publish, args=(publishing,))
        self._thread.start()
        assert publishing.wait(20)

    def stop(self):
        self._stopped.set()
        self._thread.join()
        self._server.kill()
        self._server.wait()
        self._server.stdout.close()

    def _publish(self, publishing):
        with av.open(self.name, "w", "rtsp", {"rtsp_transport": "tcp"}) as container:
            options = {"preset": "ultrafast", "tune": "zerolatency", "g": "4"}
            stream = container.add_stream("libx264", FPS, options)
            stream.codec_context.height, stream.codec_context.width = self._picture(0).shape[:2]
            for number in ticks(self._stopped):
                frame = av.VideoFrame.from_ndarray(self._picture(number), "bgr24")
                frame.pts = number
                container.mux(stream.encode(frame))
                publishing.set()


@contextmanager
def rtsp_camera(folder, picture):
    camera = RtspCamera(folder, picture)
    camera.start()
    try:
        yield camera
    finally:
        camera.stop()


@contextmanager
def http_camera(picture, *, frames_a_connection=None, files=None):
    """Yields its address. /video is Motion JPEG, and `files` maps other paths to their bytes."""
    stopped = threading.Event()
    login = base64.b64encode(f"viewer:{PASSWORD}".encode()).decode()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.headers["Authorization"] != f"Basic {login}":
                self.head(401, {"WWW-Authenticate": 'Basic realm="a"', "Content-Length": 0})
            elif self.path in (files or {}):
                self.head(200, {"Content-Length": len(files[self.path])})
                self.wfile.write(files[self.path])
            else:
                self.head(200, {"Content-Type": "multipart/x-mixed-replace; boundary=next"})
                with suppress(OSError):
                    self.film()

        def head(self, status, headers):
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()

        def film(self):
            for number in ticks(stopped):
                if number == frames_a_connection:
                    return
                if not isinstance(jpeg := picture(number), bytes):
                    jpeg = cv2.imencode(".jpg", jpeg)[1].tobytes()
                part = b"--next\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n"
                self.wfile.write(part % (len(jpeg), jpeg))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"http://viewer:{PASSWORD}@127.0.0.1:{server.server_port}"
        finally:
            stopped.set()
            server.shutdown()
