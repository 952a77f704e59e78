"""Frames' times, and picking frames by them."""

import math
from typing import NamedTuple

from risorius.arrays import Image
from risorius.errors import BadOption

USUAL_FPS = 30.0
_TOLERANCE_S = 0.001  # Matroska rounds its timestamps to this.
_RESTART_S = 1.0


class Frame(NamedTuple):
    index: int  # type: ignore[assignment]
    timestamp: float
    image: Image


class Timeline:
    """Turns a stream's own times into seconds from its first frame, which always increase."""

    def __init__(self, fps: float, origin_s: float | None = None) -> None:
        self._step_s, self._origin_s = 1 / fps, origin_s
        self._last_s = -self._step_s

    def place(self, own_s: float | None) -> float:
        """A frame without a usable time follows the last one at the nominal rate."""
        next_s = self._last_s + self._step_s
        if own_s is not None:
            # Recordings that were joined end to end start their clocks again.
            if self._origin_s is None or own_s - self._origin_s < self._last_s - _RESTART_S:
                self._origin_s = own_s - next_s
            if round(own_s - self._origin_s, 6) > self._last_s:
                next_s = own_s - self._origin_s
        self._last_s = abs(round(next_s, 6))
        return self._last_s


class Selection:
    """Picks frames by time: from `start_s`, before `end_s`, and at most `fps` a second."""

    def __init__(
        self, fps: float | None = None, start_s: float = 0.0, end_s: float | None = None
    ) -> None:
        if fps is not None and not 0 < fps < math.inf:
            raise BadOption(f"fps must be above 0, got {fps}")
        if not 0 <= start_s < math.inf:
            raise BadOption(f"the start must be 0 or later, got {start_s}")
        if end_s is not None and not end_s > start_s:
            raise BadOption(f"the end ({end_s} s) must come after the start ({start_s} s)")
        self._fps, self._start_s, self._end_s = fps, start_s, end_s
        self._due_s = start_s

    def is_over(self, timestamp: float) -> bool:
        return self._end_s is not None and timestamp + _TOLERANCE_S >= self._end_s

    def takes(self, timestamp: float) -> bool:
        timestamp += _TOLERANCE_S
        if timestamp < self._due_s:
            return False
        if self._fps is not None:
            ticks = math.floor((timestamp - self._start_s) * self._fps) + 1
            self._due_s = self._start_s + ticks / self._fps
        return True
