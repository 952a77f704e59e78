"""A real `risorius serve` on loopback, and the few things that tests do to one."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from functools import cache
from itertools import islice

import cv2
import httpx
import numpy as np
import psutil
from prometheus_client.parser import text_string_to_metric_families
from websockets.sync.client import connect

from risorius import SAMPLE_CLIP
from risorius.decode import read_video

RISORIUS = [sys.executable, "-c", "from risorius.cli import main; main()"]
PATIENCE_S = 120  # Only a failing test waits this long.


def wait_until(condition, timeout_s=PATIENCE_S):
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition did not come true in time"
        time.sleep(0.05)
    return value


def clean_environment(extra=None):
    """Without the developer's own settings, except where the networks are kept."""
    own = {name for name in os.environ if name.startswith("RISORIUS_")} - {"RISORIUS_NETWORKS_DIR"}
    return {name: value for name, value in os.environ.items() if name not in own} | (extra or {})


def receive(socket):
    return json.loads(socket.recv(PATIENCE_S))


def ask(socket, message):
    """Send a picture, a text or a command, and return the next reply."""
    socket.send(json.dumps(message) if isinstance(message, dict) else message)
    return receive(socket)


def send_frame(socket, picture, timestamp):
    socket.send(json.dumps({"type": "frame", "timestamp": timestamp}))
    socket.send(picture)


def process(socket, picture, timestamp):
    send_frame(socket, picture, timestamp)
    return receive(socket)


class Server:
    def __init__(self, process):
        self.process = process
        self.log = []
        self._reader = threading.Thread(target=lambda: self.log.extend(process.stderr), daemon=True)
        self._reader.start()

    def events(self, name):
        entries = [json.loads(line) for line in list(self.log) if line.startswith("{")]
        return [entry for entry in entries if entry["event"] == name]

    def wait_for(self, event):
        wait_until(lambda: self.events(event) or not self._reader.is_alive(), 900)
        assert self.events(event), "".join(self.log)
        return self.events(event)[0]

    def connect(self, query="", **options):
        """A WebSocket whose first message has not been read."""
        options = {"proxy": None, "max_size": None, "open_timeout": PATIENCE_S} | options
        return connect(f"{self.stream_url}?{query}", close_timeout=1, **options)

    @contextmanager
    def stream(self, query="mode=lossless", **options):
        with self.connect(query, **options) as socket:
            assert (first := receive(socket))["type"] == "ready", first
            yield socket

    def metric(self, name, **labels):
        """The sum of the samples of `risorius_<name>` that have these labels."""
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        return sum(
            sample.value
            for family in families
            for sample in family.samples
            if sample.name == f"risorius_{name}" and labels.items() <= sample.labels.items()
        )

    @property
    def parent(self):
        return psutil.Process(self.process.pid)

    @property
    def workers(self):
        return self.parent.children()

    def stop(self):
        """Returns the exit status."""
        self.process.terminate()
        try:
            return self.process.wait(30)
        finally:
            with suppress(psutil.NoSuchProcess):
                for member in [*self.workers, self.parent] if self.process.poll() is None else []:
                    member.kill()
            self._reader.join(30)


@contextmanager
def running_server(*flags, env=None, wait=True, cwd=None):
    """One worker on a free port, unless `flags` say otherwise."""
    command = [*RISORIUS, "serve", "--port", "0", "--workers", "1", *map(str, flags)]
    environment = clean_environment(env)
    with subprocess.Popen(
        command, env=environment, cwd=cwd, stderr=subprocess.PIPE, text=True
    ) as process:
        server = Server(process)
        try:
            server.url = server.wait_for("listening")["url"]
            server.port = int(server.url.rpartition(":")[2])
            server.stream_url = f"ws://127.0.0.1:{server.port}/v1/stream"
            if wait:
                server.wait_for("ready")
            # A kept connection could be reused just as the service closes it for being idle.
            limits = httpx.Limits(max_keepalive_connections=0)
            with httpx.Client(
                base_url=server.url, trust_env=False, timeout=PATIENCE_S, limits=limits
            ) as http:
                server.http = http
                yield server
        finally:
            server.stop()


@cache
def clip_jpegs():
    """Every fourth of the sample clip's first frames, at half size."""
    images = [frame.image for frame in islice(read_video(SAMPLE_CLIP), 0, 48, 4)]
    halves = (cv2.resize(image, (320, 240), interpolation=cv2.INTER_AREA) for image in images)
    return [cv2.imencode(".jpg", image)[1].tobytes() for image in halves]


def blank_png(side=32):
    return cv2.imencode(".png", np.zeros((side, side), np.uint8))[1].tobytes()
