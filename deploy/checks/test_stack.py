"""The committed HAProxy and Prometheus configurations, unchanged, in front of real replicas.

Run by `deploy/checks/run stack`, in a network of its own with nothing but loopback.
"""

import json
import os
import re
import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import httpx
import pytest
from docker_dns import answering
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from risorius.client import Client
from serving import PATIENCE_S, clip_jpegs, receive, running_server, wait_until

DOCKER = Path(__file__).parents[2] / "docker"
PROXY = "http://127.0.0.1:8080"
PROMETHEUS = "http://127.0.0.1:9090"
N_STREAMS = 6
MOST_FRAMES = 3000


@contextmanager
def program(*command):
    with subprocess.Popen(list(map(str, command))) as process:
        try:
            yield
        finally:
            process.terminate()


def get(url, **params):
    with suppress(httpx.TransportError):
        return httpx.get(url, params=params, trust_env=False, timeout=PATIENCE_S)


def query(expression):
    answer = get(f"{PROMETHEUS}/api/v1/query", query=expression)
    found = answer.json()["data"]["result"] if answer and answer.is_success else []
    return [float(row["value"][1]) for row in found if row["value"][1] != "NaN"]


def open_stream(**options):
    url = "ws://127.0.0.1:8080/v1/stream"
    return connect(url, proxy=None, open_timeout=PATIENCE_S, close_timeout=1, **options)


@pytest.fixture(scope="module")
def addresses(tmp_path_factory):
    """What DNS gives for the replicas, with HAProxy and Prometheus listening to it."""
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "use deploy/checks/run stack"
    addresses = []
    with (
        answering("backends", addresses),
        program("haproxy", "-db", "-f", DOCKER / "haproxy.cfg"),
        program(
            "prometheus",
            f"--config.file={DOCKER}/prometheus/prometheus.yml",
            f"--storage.tsdb.path={tmp_path_factory.mktemp('prometheus')}",
            "--log.level=warn",
        ),
    ):
        yield addresses


@pytest.fixture(scope="module")
def start_replica(addresses):
    wait_until(lambda: get(PROXY))

    def start(address, max_streams=N_STREAMS):
        flags = "--host", address, "--port", 8000, "--max-streams", max_streams
        replica = stack.enter_context(running_server(*flags))
        addresses.append(address)

        def is_reached():
            httpx.post(f"{PROXY}/v1/analyze", content=b"not a picture", trust_env=False)
            return replica.metric("errors_total", code="bad_picture")

        wait_until(is_reached)
        return replica

    with ExitStack() as stack:
        yield start


class Load:
    """Calibrated lossless streams through the proxy, each at up to 20 frames a second."""

    def __init__(self):
        self.replies = [[] for _ in range(N_STREAMS)]
        self._done = threading.Event()
        self._pool = ThreadPoolExecutor(N_STREAMS)

    def __enter__(self):
        self._streams = [self._pool.submit(self._stream, own) for own in self.replies]
        self.go_on()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._pool.shutdown()

    def _stream(self, replies):
        with Client(PROXY) as client, client.stream(mode="lossless") as stream:
            stream.resting_photo(clip_jpegs()[0])
            replies.extend(stream.map(self._frames()))

    def _frames(self):
        for number in range(MOST_FRAMES):
            if self._done.wait(0.05):
                return
            yield clip_jpegs()[number % len(clip_jpegs())], number / 20

    def go_on(self):
        """Wait for 20 more replies on every stream."""
        goals = [len(own) + 20 for own in self.replies]

        def reached():
            assert not [stream.result() for stream in self._streams if stream.done()]
            return all(len(own) >= goal for own, goal in zip(self.replies, goals, strict=True))

        wait_until(reached)


def test_without_replicas_clients_are_told_to_retry_and_the_alert_is_raised(addresses):
    answer = wait_until(lambda: get(f"{PROXY}/v1/model"))
    assert (answer.status_code, answer.headers["Retry-After"]) == (503, "1")
    assert answer.json()["code"] == "not_ready"
    wait_until(lambda: query('ALERTS{alertname="RisoriusUnavailable"}'))


def test_no_frame_is_lost_when_one_replica_is_killed_and_another_drained(start_replica):
    first, second = start_replica("127.0.0.2"), start_replica("127.0.0.3")
    with Load() as load:
        assert first.metric("active_streams") == second.metric("active_streams") == N_STREAMS / 2
        wait_until(lambda: query('sum(up{job="risorius"})') == [2])
        dashboard = json.loads((DOCKER / "grafana/dashboards/risorius.json").read_text())
        drawn = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
        alerted_on = re.findall(r"risorius_\w+", (DOCKER / "prometheus/alerts.yml").read_text())
        for expression in (*drawn, *alerted_on):
            wait_until(partial(query, expression.replace("$__rate_interval", "20s")))

        for member in (first.parent, *first.workers):
            with suppress(ProcessLookupError):
                os.kill(member.pid, signal.SIGKILL)
        load.go_on()
        assert second.metric("active_streams") == N_STREAMS

        third = start_replica("127.0.0.4")
        assert second.stop() == 0
        load.go_on()
        assert third.metric("active_streams") == N_STREAMS
        assert second.events("draining")[0]["streams"] == N_STREAMS
        assert not second.events("drain_timed_out")
    for replies in load.replies:
        assert [reply["frame"] for reply in replies] == list(range(len(replies)))
        assert all(reply["faces"][0]["calibrated"] for reply in replies)
    print(f"{sum(map(len, load.replies))} frames on {N_STREAMS} streams, each with one result")
    third.stop()


def test_a_full_replica_passes_streams_on_until_all_are_full(start_replica):
    small, large = start_replica("127.0.0.5", 1), start_replica("127.0.0.6", 3)
    with ExitStack() as stack:
        for _ in range(4):
            # With the origin that the proxy's own page would send.
            assert receive(stack.enter_context(open_stream(origin=PROXY)))["type"] == "ready"
        assert (small.metric("active_streams"), large.metric("active_streams")) == (1, 3)
        with pytest.raises(InvalidStatus) as refusal, open_stream():
            pass
    assert refusal.value.response.status_code == 503
    assert "Retry-After" in refusal.value.response.headers
    assert get(f"{PROXY}/metrics").status_code == 404
    picture = clip_jpegs()[0] + bytes(5_000_000)  # Far more than the proxy buffers.
    assert httpx.post(f"{PROXY}/v1/analyze", content=picture, trust_env=False).json()["faces"]
