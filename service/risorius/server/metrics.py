"""Prometheus metrics. They all live in the parent, so a worker's death loses none."""

from typing import Literal, get_args

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from risorius.errors import RisoriusError
from risorius.results import Latency
from risorius.server.workers.jobs import Analysed

Interface = Literal["stream", "http"]
Outcome = Literal["result", "dropped", "error"]
RestartReason = Literal["died", "hung"]
_Stage = Literal["decode", "landmarks", "features", "regression"]

_BATCH = 32
_BUCKETS_MS = (0.1, 0.25, 0.5, 1, 2, 3, 5, 10, 20, 33, 50, 100, 250, 1000, 5000)


class Metrics:
    def __init__(self) -> None:
        self._uncounted: list[tuple[Interface, int, Latency]] = []
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        self.active_streams = self._gauge("active_streams", "Open streams.")
        self.max_streams = self._gauge("max_streams", "The most streams that are let in.")
        self.buffered_bytes = self._gauge("buffered_bytes", "Bytes held or reserved for pictures.")
        self.max_buffered_bytes = self._gauge("max_buffered_bytes", "The budget for those.")
        self.workers = self._gauge("workers", "Workers that should be running.")
        self.workers_ready = self._gauge("workers_ready", "Workers that are warm.")
        self.model = self._gauge("model_info", "The model in use.", "id", "name", "version")

        frames = self._counter("frames", "Pictures by what became of them.", "interface", "outcome")
        self._frames = {
            (interface, outcome): frames.labels(interface, outcome)
            for interface in get_args(Interface)
            for outcome in get_args(Outcome)
        }
        self._faces = self._counter("faces", "Faces analysed.")
        self._errors = self._counter("errors", "Errors and refusals sent to clients.", "code")
        self._busy = self._counter("worker_busy_seconds", "Time that workers spent on results.")
        restarts = self._counter("worker_restarts", "Workers replaced.", "reason")
        self._restarts = {reason: restarts.labels(reason) for reason in get_args(RestartReason)}

        self._queue = self._histogram("queue", "Time from a picture's arrival to its analysis.")
        self._latency = self._histogram("latency", "Time from a picture's arrival to its result.")
        stages = self._histogram("stage", "Time in each stage of the analysis.", "stage")
        self._stages: dict[_Stage, Histogram] = {s: stages.labels(s) for s in get_args(_Stage)}

    def count_frame(self, interface: Interface, outcome: Outcome) -> None:
        self._frames[interface, outcome].inc()

    def count_result(self, interface: Interface, result: Analysed) -> None:
        # Counted in batches: between two frames this code would run cold, several times as slowly.
        self._uncounted.append((interface, len(result.face_ids), result.latency_ms))
        if len(self._uncounted) >= _BATCH:
            self._count_results()

    def exposition(self) -> bytes:
        self._count_results()
        return generate_latest(self._registry)

    def _count_results(self) -> None:
        for interface, n_faces, latency_ms in self._uncounted:
            self.count_frame(interface, "result")
            self._faces.inc(n_faces)
            self._busy.inc((latency_ms["total"] - latency_ms["queue"]) / 1000)
            self._queue.observe(latency_ms["queue"] / 1000)
            self._latency.observe(latency_ms["total"] / 1000)
            for stage, histogram in self._stages.items():
                histogram.observe(latency_ms[stage] / 1000)
        self._uncounted.clear()

    def count_error(self, error: RisoriusError) -> None:
        self._errors.labels(error.code).inc()

    def count_restart(self, reason: RestartReason) -> None:
        self._restarts[reason].inc()

    def _gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(f"risorius_{name}", meaning, labels, registry=self._registry)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"risorius_{name}", meaning, labels, registry=self._registry)

    def _histogram(self, name: str, meaning: str, *labels: str) -> Histogram:
        buckets = [ms / 1000 for ms in _BUCKETS_MS]
        return Histogram(
            f"risorius_{name}_seconds", meaning, labels, registry=self._registry, buckets=buckets
        )
