"""A network camera on loopback, at its own pace. MediaPipe gets the same pictures at once."""

import io
import json
import subprocess
import threading
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import cycle, islice

import av
import psutil

import risorius
from benchmarks.service import RISORIUS, running_service
from benchmarks.speed import contestants
from benchmarks.speed.contestants import beside, take_turns, warm_analyzer
from benchmarks.speed.films import encoded, filmed
from benchmarks.speed.media import FPS

_SETTLING_S = 1.0  # Not timed: the burst after connecting, and the first search.


def network_cameras(media, oracle):
    """`stream` counts the command, the service and its worker."""
    yield (
        "Camera: ms a frame (ratio)",
        "`analyze`",
        "Frames a second",
        "`stream`",
        "Frames a second",
    )
    with running_service() as service:
        for name, size, coded in (
            ("Motion JPEG, 640x480", (640, 480), _motion_jpeg),
            ("Motion JPEG, 1080p", (1920, 1080), _motion_jpeg),
            ("H.264, 1080p", (1920, 1080), _h264),
        ):
            clip = media.second.one_face(*size)[0]
            kind, parts, theirs_ms = coded(clip, oracle)
            cells = []
            for reader in (_analyzed, partial(_streamed, service)):
                with _camera(kind, parts) as url, closing(reader(url)) as marks:
                    ms, fps = _steady(marks, clip.frames)
                cells += beside(ms, theirs_ms), f"{fps:.0f}"
            yield name, *cells


def _steady(marks, count):
    """CPU ms a frame, and frames a second, from each result's time and the CPU seconds so far."""
    timed = list(islice((mark for mark in marks if mark[0] >= _SETTLING_S), count + 1))
    (first_s, began), (last_s, ended) = timed[0], timed[-1]
    return 1e3 * (ended - began) / (len(timed) - 1), (len(timed) - 1) / (last_s - first_s)


def _analyzed(url):
    """The camera's own thread is counted too; it only copies bytes."""
    for result in risorius.analyze(url, analyzer=warm_analyzer()):
        yield result["timestamp"], time.process_time()


def _streamed(service, url):
    line = [*RISORIUS, "stream", url, "--url", f"http://127.0.0.1:{service.port}"]
    with psutil.Popen(line, stdout=subprocess.PIPE) as command:
        client = replace(service, process=command)  # For its clock.
        try:
            for reply in map(json.loads, command.stdout):
                if reply["type"] == "result":
                    yield reply["timestamp"], client.cpu_s() + service.cpu_s()
        finally:
            command.kill()


def _motion_jpeg(clip, oracle):
    part = b"--next\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n"
    parts = [part % (len(jpeg), jpeg) for jpeg in clip.pictures + clip.pictures[::-1]]
    [(theirs_ms, _)] = take_turns([clip], partial(contestants.mediapipe, oracle))
    return "multipart/x-mixed-replace; boundary=next", parts, theirs_ms


def _h264(clip, oracle):
    """Each frame's part of a bare stream, which can be played round and round."""
    data = encoded((*clip.pictures, *clip.pictures[::-1]), "h264")
    with av.open(io.BytesIO(data)) as container:
        parts = [bytes(packet) for packet in container.demux() if packet.size]
    with filmed([clip], 2 * clip.frames) as films:
        [(theirs_ms, _)] = take_turns(films, partial(contestants.mediapipe_video, oracle))
    return "video/h264", parts, theirs_ms


@contextmanager
def _camera(kind, parts):
    """Yields its address."""
    stopped = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.end_headers()
            began = time.perf_counter()
            with suppress(OSError):
                for number, part in enumerate(cycle(parts)):
                    if stopped.wait(began + number / FPS - time.perf_counter()):
                        return
                    self.wfile.write(part)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.1,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/video"
        finally:
            stopped.set()
            server.shutdown()
