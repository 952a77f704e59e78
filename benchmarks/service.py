"""A real `risorius serve` on loopback, for the length of a measurement."""

import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection

import psutil

RISORIUS = [sys.executable, "-c", "from risorius.cli import main; main()"]
_START_TIMEOUT_S, _PATIENCE_S = 900, 120


@dataclass(frozen=True)
class Service:
    process: psutil.Process
    port: int

    def cpu_s(self):
        """Of the server and its workers, user and system."""
        family = [self.process, *self.process.children(recursive=True)]
        if sys.platform == "linux":  # Each process's own clock, which is finer than psutil's ticks.
            return sum(time.clock_gettime((~member.pid << 3) | 2) for member in family)
        return sum(sum(member.cpu_times()[:2]) for member in family)

    def stream_url(self, query):
        return f"ws://127.0.0.1:{self.port}/v1/stream?{query}"

    def connect(self):
        return HTTPConnection("127.0.0.1", self.port, timeout=_PATIENCE_S)

    def ready_workers(self):
        connection = self.connect()
        with suppress(OSError):
            connection.request("GET", "/metrics")
            for line in connection.getresponse().read().decode().splitlines():
                if line.startswith("risorius_workers_ready "):
                    return float(line.split()[1])
        return 0


@contextmanager
def running_service(workers=1, max_files=None):
    """Yields once every worker is warm. The service inherits this process's cores."""
    flags = f"--host 127.0.0.1 --port 0 --workers {workers} --log-level error".split()
    limited = ["sh", "-c", f'ulimit -n {max_files} && exec "$@"', "sh"] if max_files else []
    with subprocess.Popen([*limited, *RISORIUS, "serve", *flags]) as process:
        try:
            parent, deadline = psutil.Process(process.pid), time.monotonic() + _START_TIMEOUT_S
            while not (service := _listening(parent)) or service.ready_workers() < workers:
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit("error: the service did not start")
                time.sleep(0.05)
            yield service
        finally:
            process.terminate()


def _listening(process):
    ports = [link.laddr.port for link in process.net_connections() if link.status == "LISTEN"]
    return Service(process, ports[0]) if ports else None
