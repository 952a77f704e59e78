"""The pool of workers, and the decisions about who is let in."""

import asyncio
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from enum import Enum, auto
from importlib.metadata import version
from typing import Any, TypeVar, cast

from risorius.cpus import usable_memory_bytes
from risorius.errors import BadOption
from risorius.options import Options
from risorius.protocol import Limits, ModelInfo
from risorius.server.budget import Account, Budget
from risorius.server.errors import NotReady, OutputForbidden, OverCapacity
from risorius.server.metrics import Metrics
from risorius.server.settings import Settings
from risorius.server.workers.jobs import Load
from risorius.server.workers.lane import SlowLane
from risorius.server.workers.seat import Seat
from risorius.server.workers.slot import Worker
from risorius.server.workers.stills import Stills

AnyOptions = TypeVar("AnyOptions", bound=Options)

VERSION = version("risorius")
_AFFECT_OUTPUTS = frozenset({"affect", "expression"})
_CLIENTS_PER_WORKER = 32
_WORKERS_PER_SPARE = 2
_BUFFERED_BYTES_PER_WORKER = 128 * 2**20
_BUFFERED_SHARE_OF_MEMORY = 1 / 8


class Phase(Enum):
    STARTING = auto()
    SERVING = auto()
    DRAINING = auto()


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.metrics = Metrics()
        self.phase = Phase.STARTING
        self._workers = [Worker(settings, self.metrics) for _ in range(settings.workers)]
        self._max_streams = settings.max_streams or _CLIENTS_PER_WORKER * settings.workers
        self._max_requests = settings.max_requests or _CLIENTS_PER_WORKER * settings.workers
        self.max_clients, self.n_requests = self._max_streams + self._max_requests, 0
        # A stream has two accounts: for the picture that is arriving, and for those that have.
        self.budget = Budget(_buffered_bytes(settings), self.max_clients + self._max_streams)
        n_spares = math.ceil(settings.workers / _WORKERS_PER_SPARE)
        self._spares = [Worker(settings, self.metrics) for _ in range(n_spares)]
        self._lane = SlowLane(self._workers, self._spares, self.budget.limit_bytes)
        self.stills = Stills(self._lane, settings.max_pixels)
        self._forbidden = _AFFECT_OUTPUTS if settings.forbid_affect else frozenset()
        self._model: ModelInfo | None = None
        self._stream_ids = itertools.count()
        self.on_drain: set[Callable[[], None]] = set()

        self.metrics.max_streams.set(self._max_streams)
        self.metrics.workers.set(settings.workers)
        self.metrics.max_buffered_bytes.set(self.budget.limit_bytes)
        self.metrics.buffered_bytes.set_function(lambda: self.budget.held_bytes)
        self.metrics.active_streams.set_function(lambda: self.n_streams)
        self.metrics.workers_ready.set_function(lambda: sum(w.is_ready for w in self._workers))

    @property
    def n_streams(self) -> int:
        return sum(len(worker.streams) for worker in (*self._workers, *self._spares))

    @property
    def model(self) -> ModelInfo:
        if self._model is None:
            raise NotReady("the service is starting")
        return self._model

    async def spawn_workers(self) -> None:
        for worker in self._workers:
            await worker.spawn()

    async def warm_up(self) -> Load:
        from risorius_models.bundle import load_bundle  # Brings numpy, so after the spawning.

        # Read once and handed out, so that a replacement runs the same model as the others.
        bundle = await asyncio.to_thread(load_bundle, self.settings.model)
        load = Load(bundle, self.settings.max_pixels)
        info, *_ = await asyncio.gather(*(worker.load(load) for worker in self._workers))
        self._model = model = self._describe(info)
        self.metrics.model.labels(model["id"], model["card"].get("name", ""), VERSION).set(1)
        if self.phase is Phase.STARTING:
            self.phase = Phase.SERVING
        return load

    async def supervise(self, load: Load) -> None:
        await asyncio.gather(
            *(worker.supervise(load) for worker in self._workers),
            *(spare.stand_by(load) for spare in self._spares),
        )

    def begin_drain(self) -> None:
        self.phase = Phase.DRAINING
        for callback in list(self.on_drain):
            callback()

    async def stop_workers(self) -> None:
        await asyncio.gather(*(worker.stop() for worker in (*self._workers, *self._spares)))

    def check_ready(self) -> None:
        if self.phase is Phase.STARTING:
            raise NotReady("the service is starting")
        if self.phase is Phase.DRAINING:
            raise NotReady("the service is shutting down")
        if not any(worker.is_ready for worker in self._workers):
            raise NotReady("the service is replacing its workers")

    def parse_options(self, kind: type[AnyOptions], query: Iterable[tuple[str, str]]) -> AnyOptions:
        values: dict[str, str] = {}
        for name, value in query:
            if name in values and name != "outputs":
                raise BadOption(f"the option {name!r} was given twice")
            values[name] = f"{values[name]},{value}" if name in values else value
        options = kind.parse(values)
        if options.max_faces > (most := self.settings.max_faces):
            raise BadOption(f"max_faces: this service allows {most}, got {options.max_faces}")
        if asked := self._forbidden.intersection(options.outputs):
            raise OutputForbidden(f"this service's operator forbids {' and '.join(sorted(asked))}")
        return options

    def check_room_for_stream(self) -> None:
        self.check_ready()
        if self.n_streams >= self._max_streams:
            raise OverCapacity(f"the service has its limit of {self._max_streams} streams")

    def admit_stream(self) -> Seat:
        """The caller occupies the seat before any `await`."""
        self.check_room_for_stream()
        ready = (worker for worker in self._workers if worker.is_ready)
        worker = min(ready, key=lambda w: (len(w.streams), w.n_stills))
        return Seat(next(self._stream_ids), worker, self._spares, self._lane)

    @contextmanager
    def admit_request(self) -> Iterator[Account]:
        self.check_ready()
        if self.n_requests >= self._max_requests:
            raise OverCapacity(f"the service has its limit of {self._max_requests} requests")
        account = self.budget.account()
        self.n_requests += 1
        try:
            yield account
        finally:
            self.n_requests -= 1
            account.set(0)

    def _describe(self, info: dict[str, Any]) -> ModelInfo:
        limits: Limits = {
            "max_frame_bytes": self.settings.max_frame_bytes,
            "max_pixels": self.settings.max_pixels,
            "max_faces": self.settings.max_faces,
            "idle_timeout_s": self.settings.idle_timeout_s,
        }
        extra = {
            "outputs": [name for name in info["outputs"] if name not in self._forbidden],
            "forbidden_outputs": [name for name in info["outputs"] if name in self._forbidden],
            "version": VERSION,
            "limits": limits,
        }
        return cast(ModelInfo, info | extra)


def _buffered_bytes(settings: Settings) -> int:
    wanted = _BUFFERED_BYTES_PER_WORKER * max(settings.workers, 2)
    affordable = _BUFFERED_SHARE_OF_MEMORY * usable_memory_bytes()
    return settings.max_buffered_bytes or int(min(wanted, affordable))
