"""Judging from its header what decoding a picture will take."""

import math
from typing import NamedTuple

from risorius.decode import read_header
from risorius.decode.headers import jpeg
from risorius.errors import ClientError

HEAVY_STILL_S = 0.02
HEAVY_FRAME_S = 0.05  # Too slow to be video. A 4K JPEG is not.
_PIPE_S_PER_BYTE = 1e-9
_LARGE_BYTES = 2**20
_SURELY_LIGHT_PIXELS = 1920 * 1088  # In a baseline JPEG that is not large.
_BASELINE_FRAME = 0xC0
_LONGEST_HEAD_BYTES = 2**13


class Weight(NamedTuple):
    seconds: float = 0.0
    memory_bytes: int = 0
    size: tuple[int, int] = (0, 0)


def weigh(picture: bytes, max_pixels: int) -> Weight:
    try:
        header = read_header(picture, max_pixels=max_pixels)
    except ClientError:
        if len(picture) > _LARGE_BYTES:
            raise
        return Weight()  # A worker refuses it as quickly, in order with the request's other faults.
    seconds = header.cost_s + _PIPE_S_PER_BYTE * len(picture)
    return Weight(seconds, header.memory_bytes + len(picture), (header.width, header.height))


class FrameScales:
    """Weighs one stream's frames. A camera's JPEGs all begin alike, and are then read only once."""

    def __init__(self, max_pixels: int) -> None:
        self._max_pixels = max_pixels
        self._head, self._weight = b"", Weight()

    def weigh(self, picture: bytes) -> Weight:
        if self._head and len(picture) <= _LARGE_BYTES and picture.startswith(self._head):
            return self._weight
        weight = weigh(picture, self._max_pixels)
        is_light = 0 < math.prod(weight.size) <= _SURELY_LIGHT_PIXELS
        if is_light and len(picture) <= _LARGE_BYTES and picture.startswith(b"\xff\xd8"):
            self._head, self._weight = _head(picture), weight
        return weight


def _head(picture: bytes) -> bytes:
    """A baseline JPEG as far as its size. Empty for any other."""
    for marker, _, end in jpeg.segments(picture, 0):
        if marker in jpeg.FRAMES:
            return (
                picture[:end] if marker == _BASELINE_FRAME and end <= _LONGEST_HEAD_BYTES else b""
            )
    return b""
