"""Frames' times, and picking frames by them."""

import math
import time
from collections.abc import Generator
from contextlib import closing
from typing import NamedTuple

from risorius.arrays import Image
from risorius.decode.window import LazyPicture
from risorius.errors import BadOption

USUAL_FPS = 30.0
_TOLERANCE_S = 0.001  # Matroska rounds its timestamps to this.
_RESTART_S = 1.0
_MAX_LEAD_S = 10.0  # Further ahead of our clock than this, a camera's has jumped.


class Frame(NamedTuple):
    index: int  # type: ignore[assignment]
    timestamp: float
    image: Image


class LazyFrame(NamedTuple):
    index: int  # type: ignore[assignment]
    timestamp: float
    picture: LazyPicture


def converted(frames: Generator[LazyFrame, None, None]) -> Generator[Frame, None, None]:
    with closing(frames):
        for index, timestamp, picture in frames:
            yield Frame(index, timestamp, picture.whole())


class FrameClock:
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


class LiveClock:
    """Times a network camera's frames in seconds from the first, through lost connections.

    The camera's own times are free of the network's jitter, so they are used where it has any.
    Our clock bridges the gaps between connections.
    """

    def __init__(self) -> None:
        self._zero: float | None = None
        self._offset_s: float | None = None
        self._last_s = -1.0

    def now_s(self) -> float:
        return 0.0 if self._zero is None else time.perf_counter() - self._zero

    def reconnect(self) -> None:
        self._offset_s = None

    def place(self, own_s: float | None) -> float:
        """The time of a frame that has just come."""
        now = time.perf_counter()
        zero = now if self._zero is None else self._zero
        timestamp = now - zero
        if own_s is not None:
            offset_s = self._offset_s
            if offset_s is None or not self._last_s <= own_s + offset_s < timestamp + _MAX_LEAD_S:
                offset_s = self._offset_s = timestamp - own_s
            timestamp = own_s + offset_s
        self._last_s = max(timestamp, self._last_s + 1e-5)
        # The first frames have waited while FFmpeg studied the stream, so ours starts late.
        self._zero = min(zero, now - self._last_s)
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
