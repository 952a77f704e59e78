"""Which part of a live frame to send: the region that the service last asked for, or all."""

from typing import NamedTuple

from risorius.results import Region, Result

_LASTS_S = 0.5  # After that, the faces may be anywhere.


class Cut(NamedTuple):
    region: Region
    shrink: int


class Framing:
    """For a run of frames of one `shape`, on one connection, with no reset or error among them."""

    def __init__(self, shape: tuple[int, ...] = ()) -> None:
        self.shape = shape
        self._cut: Cut | None = None
        self._asked_at = 0.0
        self._owes_whole_frame = False

    def see(self, result: Result) -> None:
        region = result.get("region")
        self._cut = Cut(region, result.get("region_shrink", 1)) if region else None
        self._asked_at = result["timestamp"]
        self._owes_whole_frame |= not region

    def next_cut(self, timestamp: float) -> Cut | None:
        is_owed, self._owes_whole_frame = self._owes_whole_frame, False
        return None if is_owed or timestamp - self._asked_at > _LASTS_S else self._cut
