"""The parts of a picture that the detectors are shown, to find faces of every size and roll."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from risorius.faces.crop import Square

Size = tuple[int, int]  # Width and height.

# The smallest face that each detector is sure to find, as a share of the side that it is shown.
_SHORT_REACH, _FULL_REACH = 0.1, 0.085
_MIN_EYE_SPAN_PX = 20
_FINEST_TILE_PX = 500  # A face with that eye span is then within reach.
_FINEST_TILES_A_SIDE = 4096 / _FINEST_TILE_PX  # Bounds the work on a picture past 4K.
_WORTH_A_TILE = 1.1
_TILE_STEP = 3  # From one size of tile to the next.
_TILE_OVERLAP = 0.25  # Holds the largest face that the next size misses.
_CLOSE_TILE_SIDES = 4.5  # Of the face that it is for.
_CLOSE_UP_ZOOM = 2.0
_TURNS = (math.pi, math.pi / 2, -math.pi / 2)


class DetectorView(NamedTuple):
    """A `plain` view is the whole picture, upright, where a detection is most often right."""

    square: Square
    short_range: bool = False
    plain: bool = False
    upright_only: bool = False  # In so close a view, any round thing is a face some way up.


def min_eye_span_px(size: Size) -> int:
    """Of the smallest face that a picture of this size is searched for."""
    return round(_MIN_EYE_SPAN_PX * _finest_tile(size) / _FINEST_TILE_PX)


def near(size: Size) -> DetectorView:
    return DetectorView(_whole(size), short_range=True, plain=True)


def far(size: Size) -> DetectorView:
    return DetectorView(_whole(size), plain=True)


def close_up(size: Size) -> DetectorView:
    return DetectorView(_whole(size, zoom_out=_CLOSE_UP_ZOOM), short_range=True, plain=True)


def turned(size: Size) -> list[DetectorView]:
    """The short-range detector copes with a quarter turn, the other with about 35 degrees."""
    sixths = (DetectorView(_whole(size, angle=step * math.pi / 3)) for step in (3, 1, -1, 2, -2))
    return [DetectorView(_whole(size, angle=math.pi), short_range=True), *sixths]


def tiles(size: Size, min_side_px: float = 0.0) -> list[DetectorView]:
    """For the faces too small for `far`, down to `min_side_px`. The largest tiles come first."""
    sides, side = [], _finest_tile(size)
    while side * _WORTH_A_TILE < max(size):
        if min_side_px < _FULL_REACH * min(side * _TILE_STEP, max(size)):
            sides.append(side)
        side *= _TILE_STEP
    return [DetectorView(square) for side in reversed(sides) for square in _cover(size, side)]


def close_tiles(size: Size, side_px: float) -> list[DetectorView]:
    """For faces of about this size that `tiles` miss, as they do small ones without a body."""
    side = max(_CLOSE_TILE_SIDES * side_px, _finest_tile(size) / 2)
    squares = _cover(size, side) if side * _WORTH_A_TILE < max(size) else ()
    return [DetectorView(square, short_range=True, upright_only=True) for square in squares]


def turned_tiles(size: Size) -> list[DetectorView]:
    upright = tiles(size)
    return [DetectorView(view.square._replace(angle=angle)) for angle in _TURNS for view in upright]


def is_near(size: Size, side_px: float) -> bool:
    return side_px >= _SHORT_REACH * max(size)


def down_to(size: Size, min_side_px: float) -> list[DetectorView]:
    """The whole views that find upright faces of this size; `tiles` may be needed too."""
    return [near(size)] if is_near(size, min_side_px) else [near(size), far(size)]


def around(crop: Square, size: Size) -> list[DetectorView]:
    """Where a face was last cropped, if it is too small or too rolled for the plain views."""
    is_plain = crop.side > 1.5 * _FULL_REACH * max(size) and math.cos(crop.angle) > 0.5
    return [] if is_plain else [DetectorView(crop._replace(side=4 * crop.side))]


def _whole(size: Size, zoom_out: float = 1.0, angle: float = 0.0) -> Square:
    width, height = size
    cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
    side = max(width * cos + height * sin, width * sin + height * cos)
    return Square(width / 2, height / 2, side * zoom_out, angle)


def _finest_tile(size: Size) -> float:
    return max(_FINEST_TILE_PX, max(size) / _FINEST_TILES_A_SIDE)


def _cover(size: Size, side: float) -> Iterator[Square]:
    def centres(length: int) -> list[float]:
        steps = math.ceil((length - side) / (side * (1 - _TILE_OVERLAP)))
        spread: list[float] = np.linspace(side / 2, length - side / 2, max(steps, 0) + 1).tolist()
        return spread if steps > 0 else [length / 2]

    return (Square(x, y, side) for y in centres(size[1]) for x in centres(size[0]))
