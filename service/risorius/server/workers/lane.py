"""Where work goes that would hold up a live stream."""

import asyncio
from collections.abc import Sequence

from risorius.server.workers.slot import Worker


class SlowLane:
    """The workers that have no live stream, and spares to make up for those that have.

    Heavy pictures enter in order of arrival, one to a worker, and only so many bytes at once.
    """

    def __init__(self, workers: Sequence[Worker], spares: Sequence[Worker], n_bytes: int) -> None:
        self._workers, self._spares, self._most_bytes = workers, spares, n_bytes
        self._queue = asyncio.Lock()
        self._job_ended = asyncio.Event()

    async def enter(self, n_bytes: int, worker: Worker | None = None) -> Worker:
        """Wait for `worker`, or for any that suits. The caller must `leave` it."""
        async with self._queue:
            while not (free := self._free(n_bytes, [worker] if worker else self.workers())):
                self._job_ended.clear()
                await self._job_ended.wait()
        free.heavy_bytes = max(n_bytes, 1)
        return free

    def leave(self, worker: Worker) -> None:
        worker.heavy_bytes = 0
        self._job_ended.set()

    def workers(self) -> list[Worker]:
        quiet = [worker for worker in self._workers if worker.is_ready and not worker.live_streams]
        quiet.sort(key=lambda worker: len(worker.streams))
        return [*quiet, *self._spares[len(quiet) :]]

    def _free(self, n_bytes: int, workers: list[Worker]) -> Worker | None:
        in_hand = sum(worker.heavy_bytes for worker in (*self._workers, *self._spares))
        if in_hand and in_hand + n_bytes > self._most_bytes:
            return None
        return next((worker for worker in workers if not worker.heavy_bytes), None)
