"""Whose job a worker gets next: that of the client who has had the least of its time."""

import asyncio
from dataclasses import dataclass

# Two, so that the next job is already in the pipe when the process finishes one.
_MOST_IN_HAND = 2
_TOLERATED_LEAD_S = 0.005


@dataclass(eq=False, slots=True)
class Share:
    """A client's claim on one worker's time."""

    spent_s: float = 0.0
    last_job_s: float = 0.0

    def charge(self, seconds: float) -> None:
        self.spent_s += seconds
        self.last_job_s = seconds


class Turns:
    """Start-time fair queueing. A client that was away has saved nothing up."""

    def __init__(self) -> None:
        self._clock_s = 0.0
        self._holders: list[Share] = []
        self._waiting: dict[asyncio.Future[None], Share] = {}

    async def take(self, share: Share) -> None:
        share.spent_s = max(share.spent_s, self._clock_s)
        if not self._waiting and self._may_join(share):
            self._grant(share)
            return
        turn = asyncio.get_running_loop().create_future()
        self._waiting[turn] = share
        self._hand_out()
        try:
            await turn
        except asyncio.CancelledError:
            if self._waiting.pop(turn, None) is None and not turn.cancelled():
                self.end(share)
            raise

    def end(self, share: Share) -> None:
        self._holders.remove(share)
        if self._waiting:  # Not at once: a client with more to do asks again first.
            asyncio.get_running_loop().call_soon(self._hand_out)

    def _hand_out(self) -> None:
        while self._waiting:
            turn, share = min(self._waiting.items(), key=lambda waiter: waiter[1].spent_s)
            if not self._may_join(share):
                return
            del self._waiting[turn]
            if not turn.cancelled():
                self._grant(share)
                turn.set_result(None)

    def _may_join(self, share: Share) -> bool:
        """Without the second test, two clients would alternate whatever their jobs cost."""
        return len(self._holders) < _MOST_IN_HAND and all(
            share.spent_s <= holder.spent_s + holder.last_job_s + _TOLERATED_LEAD_S
            for holder in self._holders
        )

    def _grant(self, share: Share) -> None:
        self._holders.append(share)
        self._clock_s = max(self._clock_s, min(holder.spent_s for holder in self._holders))
