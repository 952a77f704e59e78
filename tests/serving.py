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
from pathlib import Path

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
# So that a busy machine, or a process that a test has stopped, trips none of them.
_PATIENT_LIMITS = {f"RISORIUS_{name}_TIMEOUT_S": "600" for name in ("IDLE", "WORKER")}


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


def hooked(folder, code):
    """Variables with which every Python process runs `code` first."""
    (folder / "sitecustomize.py").write_text(code)
    return {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    }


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

    def wait_until_empty(self):
        """Earlier tests' clients have gone, with all that they sent."""
        wait_until(lambda: self.metric("active_streams") == self.metric("buffered_bytes") == 0)

    def wait_until_holding(self, *pictures):
        wait_until(lambda: self.metric("buffered_bytes") == sum(map(len, pictures)))

    @contextmanager
    def workers_stopped(self):
        workers = self.workers
        for worker in workers:
            worker.suspend()
        try:
            yield
        finally:
            for worker in workers:
                worker.resume()

    def skip(self, seconds):
        """Let time pass, for a service with `held_clock`."""
        before = len(self.events("skipped"))
        print(seconds, file=self.process.stdin, flush=True)
        wait_until(lambda: len(self.events("skipped")) > before)

    def skip_until(self, condition, step_s):
        """For a wait that may not have begun yet."""
        return wait_until(lambda: self.skip(step_s) or condition())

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
            return self.process.wait(PATIENCE_S)
        finally:
            with suppress(psutil.NoSuchProcess):
                for member in [*self.workers, self.parent] if self.process.poll() is None else []:
                    member.kill()
            self._reader.join(PATIENCE_S)


@contextmanager
def running_server(*flags, env=None, wait=True, cwd=None, held_clock=False):
    """One worker on a free port, unless `flags` say otherwise.

    With `held_clock`, its time limits are reached only through `Server.skip`.
    """
    program = (
        [sys.executable, "-P", Path(__file__).with_name("held_clock.py")]
        if held_clock
        else RISORIUS
    )
    command = [*program, "serve", "--port", "0", "--workers", "1", *map(str, flags)]
    environment = clean_environment(({} if held_clock else _PATIENT_LIMITS) | (env or {}))
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, cwd=cwd, text=True, **pipes) as process:
        server = Server(process)
        try:
            server.url = server.wait_for("listening")["url"]
            server.port = int(server.url.rpartition(":")[2])
            server.stream_url = f"ws://127.0.0.1:{server.port}/v1/stream"
            if wait:
                server.wait_for("ready")
            # A kept connection would be closed when a test skips time.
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
