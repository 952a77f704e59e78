"""Judging from its header what decoding a picture will take."""

from typing import NamedTuple

from risorius.decode import read_header
from risorius.errors import ClientError

HEAVY_STILL_S = 0.02
HEAVY_FRAME_S = 0.05  # Too slow to be video. A 4K JPEG is not.
_PIPE_S_PER_BYTE = 1e-9
_LARGE_BYTES = 2**20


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
