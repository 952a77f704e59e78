"""A stream's place on a worker."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from risorius.server.workers.jobs import Open, WorkerJob
from risorius.server.workers.lane import SlowLane
from risorius.server.workers.slot import Worker
from risorius.server.workers.turns import Share
from risorius.server.workers.weighing import HEAVY_FRAME_S, Weight

T = TypeVar("T")


class Seat:
    """A turn lasts from `take_turn` or the first job until `end_turn`."""

    def __init__(
        self, stream_id: int, worker: Worker, spares: Sequence[Worker], lane: SlowLane
    ) -> None:
        self.stream_id = stream_id
        self._worker, self._spares, self._lane = worker, spares, lane
        self._share = Share()
        self._frame_size = (0, 0)
        self._has_turn = self._is_in_lane = False

    def occupy(self, opening: Callable[[], Open], *, live: bool) -> None:
        """`opening` gives the job that opens the stream on a new process."""
        self._worker.streams[self.stream_id] = self._opening = opening
        if live:
            self._worker.live_streams.add(self.stream_id)

    def vacate(self) -> None:
        self.end_turn()
        self._worker.close_stream(self.stream_id)

    async def take_turn(self) -> None:
        if not self._has_turn:
            await self._worker.turns.take(self._share)
            self._has_turn = True
            await self._worker.wait_until_ready()

    def end_turn(self) -> None:
        if self._has_turn:
            self._worker.turns.end(self._share)
        if self._is_in_lane:
            self._lane.leave(self._worker)
        self._has_turn = self._is_in_lane = False

    async def run(self, job: WorkerJob[T]) -> T:
        if not self._has_turn:
            await self.take_turn()
        return await self._worker.run(job, self._share)

    async def make_room(self, frame: Weight, *, is_whole: bool) -> None:
        """A stream of heavy frames moves to a spare.

        It does so only where the frames change size, as at the start, because it loses its tracks.
        """
        size_before = self._frame_size
        if is_whole:
            self._frame_size = frame.size
        if frame.seconds <= HEAVY_FRAME_S:
            return
        self.end_turn()
        if self._worker not in self._spares and frame.size != size_before:
            self._worker.close_stream(self.stream_id)
            self._worker = min(self._spares, key=lambda spare: len(spare.streams))
            self._worker.adopt_stream(self.stream_id, self._opening)
            self._share = Share()
        await self._lane.enter(frame.memory_bytes, self._worker)
        self._is_in_lane = True
