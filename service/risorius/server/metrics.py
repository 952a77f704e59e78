"""Prometheus metrics. They all live in the parent, so a worker's death loses none."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Literal, get_args

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from risorius.errors import RisoriusError
from risorius.server.workers.jobs import TIMES, Analysed

Interface = Literal["stream", "http"]
Outcome = Literal["result", "dropped", "error"]
RestartReason = Literal["died", "hung"]

_STAGES = ("decode", "landmarks", "features", "regression")
_BATCH = 256
_BUCKETS_MS = (0.1, 0.25, 0.5, 1, 2, 3, 5, 10, 20, 33, 50, 100, 250, 1000, 5000, math.inf)


class _Histograms(Collector):
    """Of each of `TIMES`. They take a batch at once, which the library's own cannot."""

    def __init__(self) -> None:
        self._counts = {name: [0] * len(_BUCKETS_MS) for name in TIMES}
        self._sums_ms = dict.fromkeys(TIMES, 0.0)

    def add(self, name: str, times_ms: Sequence[float]) -> None:
        ordered = sorted(times_ms)
        for index, bound in enumerate(_BUCKETS_MS):
            self._counts[name][index] += bisect_right(ordered, bound)
        self._sums_ms[name] += sum(ordered)

    def collect(self) -> Iterator[HistogramMetricFamily]:
        yield self._family("queue", "Time from a picture's arrival to its analysis.", "queue")
        yield self._family("latency", "Time from a picture's arrival to its result.", "total")
        yield self._family("stage", "Time in each stage of the analysis.", *_STAGES)

    def _family(self, name: str, meaning: str, *parts: str) -> HistogramMetricFamily:
        labels = [name] if len(parts) > 1 else []
        family = HistogramMetricFamily(f"risorius_{name}_seconds", meaning, labels=labels)
        bounds = [floatToGoString(ms / 1000) for ms in _BUCKETS_MS]  # type: ignore[no-untyped-call]
        for part in parts:
            buckets = list(zip(bounds, self._counts[part], strict=True))
            family.add_metric([part] if labels else [], buckets, self._sums_ms[part] / 1000)
        return family


class Metrics:
    def __init__(self) -> None:
        self._uncounted: list[tuple[Interface, int, tuple[float, ...]]] = []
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

        self._histograms = _Histograms()
        self._registry.register(self._histograms)

    def count_frame(self, interface: Interface, outcome: Outcome) -> None:
        self._frames[interface, outcome].inc()

    def count_result(self, interface: Interface, result: Analysed) -> None:
        # Counted in batches: between two frames this code would run cold, several times as slowly.
        self._uncounted.append((interface, len(result.face_ids), result.times_ms))
        if len(self._uncounted) >= _BATCH:
            self._count_results()

    def exposition(self) -> bytes:
        self._count_results()
        return generate_latest(self._registry)

    def _count_results(self) -> None:
        if not self._uncounted:
            return
        interfaces, n_faces, rows = zip(*self._uncounted, strict=True)
        self._uncounted.clear()
        for interface in get_args(Interface):
            self._frames[interface, "result"].inc(interfaces.count(interface))
        self._faces.inc(sum(n_faces))
        times_ms = dict(zip(TIMES, zip(*rows, strict=True), strict=True))
        self._busy.inc((sum(times_ms["total"]) - sum(times_ms["queue"])) / 1000)
        for name, column in times_ms.items():
            self._histograms.add(name, column)

    def count_error(self, error: RisoriusError) -> None:
        self._errors.labels(error.code).inc()

    def count_restart(self, reason: RestartReason) -> None:
        self._restarts[reason].inc()

    def _gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(f"risorius_{name}", meaning, labels, registry=self._registry)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"risorius_{name}", meaning, labels, registry=self._registry)
