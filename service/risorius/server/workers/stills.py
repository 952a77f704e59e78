"""Single pictures, which any worker can take."""

import time
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from risorius.server.errors import Abandoned
from risorius.server.workers.heavy import HeavyLane
from risorius.server.workers.jobs import Still, WorkerJob
from risorius.server.workers.slot import Worker
from risorius.server.workers.weighing import FACE_S, HEAVY_STILL_S, weigh

T = TypeVar("T")
IsGone = Callable[[], Awaitable[bool]]

_NO_WAIT_S = 0.002


class Stills:
    def __init__(self, workers: Sequence[Worker], lane: HeavyLane, max_pixels: int) -> None:
        self._workers, self._lane, self._max_pixels = workers, lane, max_pixels

    async def run(self, job: Still[T], is_gone: IsGone, max_faces: int = 1) -> T:
        """Raises `Abandoned` if the client has left by the time its turn comes."""
        asked = time.perf_counter()
        weights = [weigh(picture, self._max_pixels) for picture in job.pictures]
        if sum(weight.seconds for weight in weights) + FACE_S * max_faces <= HEAVY_STILL_S:
            return await _run(job, min(self._workers, key=_load), asked, is_gone)
        worker = await self._lane.enter(max(weight.memory_bytes for weight in weights))
        try:
            return await _run(job, worker, asked, is_gone)
        finally:
            self._lane.leave(worker)


def _load(worker: Worker) -> tuple[bool, bool, int, int]:
    return not worker.is_ready, worker.heavy_bytes > 0, worker.n_stills, len(worker.streams)


async def _run(job: WorkerJob[T], worker: Worker, asked: float, is_gone: IsGone) -> T:
    worker.n_stills += 1
    try:
        await worker.turns.take(worker.stills_share)
        try:
            await worker.wait_until_ready()
            if time.perf_counter() - asked > _NO_WAIT_S and await is_gone():
                raise Abandoned("the client left before its picture's turn")
            return await worker.run(job, worker.stills_share)
        finally:
            worker.turns.end(worker.stills_share)
    finally:
        worker.n_stills -= 1
