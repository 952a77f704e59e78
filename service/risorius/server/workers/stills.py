"""Single pictures, which any worker can take."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

from risorius.server.errors import Abandoned
from risorius.server.workers.jobs import Still
from risorius.server.workers.lane import SlowLane
from risorius.server.workers.slot import Worker
from risorius.server.workers.weighing import HEAVY_STILL_S, weigh

T = TypeVar("T")
IsGone = Callable[[], Awaitable[bool]]

_NO_WAIT_S = 0.002
_DELAY_IN_STILLS = 8  # What a heavy picture, or a start, counts for in choosing a worker.


class Stills:
    """None shares a worker with a live stream: even a small one takes long if it has no face."""

    def __init__(self, lane: SlowLane, max_pixels: int) -> None:
        self._lane, self._max_pixels = lane, max_pixels

    async def run(self, job: Still[T], is_gone: IsGone) -> T:
        """Raises `Abandoned` if the client has left by the time its turn comes."""
        asked = time.perf_counter()
        weights = [weigh(picture, self._max_pixels) for picture in job.pictures]
        is_heavy = sum(weight.seconds for weight in weights) > HEAVY_STILL_S
        heavy_bytes = max(weight.memory_bytes for weight in weights) if is_heavy else 0
        while True:
            async with self._turn(heavy_bytes) as worker:
                if time.perf_counter() - asked > _NO_WAIT_S and await is_gone():
                    raise Abandoned("the client left before its picture's turn")
                if not worker.live_streams:  # One may have come meanwhile.
                    return await worker.run(job, worker.stills_share)

    @asynccontextmanager
    async def _turn(self, heavy_bytes: int) -> AsyncIterator[Worker]:
        lane = self._lane
        worker = await lane.enter(heavy_bytes) if heavy_bytes else min(lane.workers(), key=_load)
        worker.n_stills += 1
        try:
            await worker.turns.take(worker.stills_share)
            try:
                await worker.wait_until_ready()
                yield worker
            finally:
                worker.turns.end(worker.stills_share)
        finally:
            worker.n_stills -= 1
            if heavy_bytes:
                lane.leave(worker)


def _load(worker: Worker) -> int:
    return worker.n_stills + _DELAY_IN_STILLS * (worker.heavy_bytes > 0 or not worker.is_ready)
