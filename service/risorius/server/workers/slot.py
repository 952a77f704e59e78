"""A place in the pool, kept filled: its process is replaced when it dies or hangs."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from risorius.errors import RisoriusError
from risorius.server.errors import WorkerFailed
from risorius.server.logs import log
from risorius.server.metrics import Metrics, RestartReason
from risorius.server.settings import Settings
from risorius.server.workers.jobs import Close, Load, Open, WorkerJob
from risorius.server.workers.process import NotStarted, WorkerProcess
from risorius.server.workers.turns import Share, Turns

T = TypeVar("T")

_START_TIMEOUT_S = 900  # A first start downloads the networks and compiles the kernels.
_REPLACEMENT_TIMEOUT_S = 60
_LONGEST_PAUSE_S = 30
_STANDING_BY_S = 300


class Worker:
    """Callers hold one of its `turns` while they `run` jobs."""

    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self.turns = Turns()
        self.stills_share = Share()  # One for them all, so that many requests count as one client.
        self.n_stills = 0
        self.heavy_bytes = 0  # What decoding the heavy picture in hand takes.
        self.streams: dict[int, Callable[[], Open]] = {}  # How to open each on a new process.
        self.live_streams: set[int] = set()
        self._settings, self._metrics = settings, metrics
        self._ready, self._wanted = asyncio.Event(), asyncio.Event()

    @property
    def is_ready(self) -> bool:
        return self._ready.is_set()

    async def spawn(self) -> None:
        self._process = await WorkerProcess.spawn(self._settings, self._ready.clear)

    async def load(self, job: Load) -> dict[str, Any]:
        try:
            async with asyncio.timeout(_START_TIMEOUT_S):
                info = await self._process.submit(job)
        except TimeoutError:
            raise WorkerFailed(f"a worker did not start within {_START_TIMEOUT_S} s") from None
        except (WorkerFailed, NotStarted):
            status = self._process.exited.result()
            raise WorkerFailed(f"a worker ended with status {status} while starting") from None
        for reopen in self.streams.values():
            self._process.post(reopen())
        if not self._process.exited.done():
            self._ready.set()
        log("worker_ready", pid=self._process.pid)
        return info

    async def wait_until_ready(self) -> None:
        self._wanted.set()
        if not self.is_ready:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._ready.wait(), _REPLACEMENT_TIMEOUT_S)
        if not self.is_ready:
            raise WorkerFailed("the worker failed, and its replacement is not ready yet")

    async def run(self, job: WorkerJob[T], share: Share) -> T:
        while True:
            if not self._ready.is_set():
                await self.wait_until_ready()
            try:
                return await self._process.submit(job, share)
            except NotStarted:
                continue

    def adopt_stream(self, stream_id: int, opening: Callable[[], Open]) -> None:
        self.streams[stream_id] = opening
        if self.is_ready:
            self._process.post(opening())

    def close_stream(self, stream_id: int) -> None:
        del self.streams[stream_id]
        self.live_streams.discard(stream_id)
        if self.is_ready:
            self._process.post(Close(stream_id))

    async def supervise(self, load: Load) -> None:
        while True:
            reason = await self._wait_for_failure()
            self._metrics.count_restart(reason)
            await self._process.kill()
            status = self._process.exited.result()
            log("worker_lost", logging.ERROR, pid=self._process.pid, reason=reason, status=status)
            await self._replace(load)

    async def stand_by(self, load: Load) -> None:
        """As `supervise`, for a spare: it has a process only while it is of use."""
        while True:
            await self._wanted.wait()
            await self._replace(load)
            supervising = asyncio.create_task(self.supervise(load))
            try:
                while self._wanted.is_set() or self.streams or self.n_stills:
                    self._wanted.clear()
                    await asyncio.sleep(_STANDING_BY_S)
            finally:
                supervising.cancel()
            await self.stop()

    async def stop(self) -> None:
        self._ready.clear()
        if hasattr(self, "_process"):
            await self._process.kill()

    async def _wait_for_failure(self) -> RestartReason:
        timeout_s = self._settings.worker_timeout_s
        while (left_s := timeout_s - self._process.busy_s) > 0:
            if (await asyncio.wait([self._process.exited], timeout=left_s))[0]:
                return "died"
        return "hung"

    async def _replace(self, load: Load) -> None:
        pause_s = 0.5
        while True:
            try:
                await self.spawn()
                await self.load(load)
                return
            except (RisoriusError, OSError) as error:
                log("worker_not_started", logging.ERROR, cause=str(error), retry_in_s=pause_s)
            await self._process.kill()
            await asyncio.sleep(pause_s)
            pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)
