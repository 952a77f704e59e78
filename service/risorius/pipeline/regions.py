"""Frames of which a client sends only a region: what it is asked for, and what it sent."""

import math
from collections.abc import Sequence
from operator import index
from typing import NamedTuple

from risorius.decode.window import FramePart, FrameWindow, LazyPicture
from risorius.errors import BadRegion
from risorius.faces import Tracker

_SHRINKS = (1, 2, 4, 8)


class Wanted(NamedTuple):
    window: FrameWindow
    shrink: int


def wanted_region(tracker: Tracker, size: tuple[int, int], timestamp: float) -> Wanted | None:
    """For the frame after the one at `timestamp`. None asks for all of it."""
    shrink = math.gcd(tracker.shrink_for(max(size)), *size)
    window = tracker.window(timestamp, shrink, remote=True)
    return Wanted(window, shrink) if window and (window[2:] != size or shrink > 1) else None


def place_region(
    picture: LazyPicture, region: Sequence[int], frame_size: tuple[int, int] | None
) -> FramePart:
    """`frame_size` is that of the last whole frame. The picture's size tells its shrink."""
    window = _parse(region)
    if frame_size is None:
        raise BadRegion("a region came before any whole frame; send a whole frame first")
    x, y, width, height = window
    if min(x, y, width - 1, height - 1, frame_size[0] - x - width, frame_size[1] - y - height) < 0:
        raise BadRegion(
            f"the region {list(window)} does not lie within the frame, which is "
            f"{frame_size[0]}x{frame_size[1]}; if its size has changed, send a whole frame"
        )
    shrink = width // picture.size[0]
    if shrink not in _SHRINKS or (picture.size[0] * shrink, picture.size[1] * shrink) != window[2:]:
        raise BadRegion(
            f"the picture is {picture.size[0]}x{picture.size[1]}, but its region is "
            f"{width}x{height}; it should be of that size, or exactly 2, 4 or 8 times smaller"
        )
    return FramePart(picture.whole(), window, shrink, frame_size)


def _parse(region: Sequence[int]) -> FrameWindow:
    try:
        return FrameWindow(*map(index, region))
    except TypeError:
        raise BadRegion(
            f"a region is 4 whole numbers: x, y, width and height; got {region!r:.60}"
        ) from None
