"""What every format's header is reduced to."""

from typing import NamedTuple

from risorius.errors import BadPicture, FrameTooLarge

MAX_PIXELS = 65_000_000  # Room for a 64-megapixel phone photo.

Encoded = bytes | bytearray | memoryview


class PictureHeader(NamedTuple):
    """`width` and `height` are as stored: a picture that is turned upright may swap them."""

    format: str
    width: int
    height: int
    cost_s: float  # CPU time to decode it on a current core, to within a factor of about three.
    memory_bytes: int  # The peak while it is decoded, with the result and without the file.
    coded_pixels: int = 0  # What tiles and layers hold, in the formats that have them.
    orientation: int = 1  # EXIF's, where the decoder leaves the turning to us.


def check_size(width: int, height: int, max_pixels: int) -> None:
    if width * height > max_pixels:
        raise FrameTooLarge(f"the picture is {width}x{height}; the limit is {max_pixels:,} pixels")


def check_count(kind: str, count: int, things: str, limit: int) -> None:
    if count > limit:
        raise FrameTooLarge(
            f"the {kind} picture has over {limit:,} {things}, which would take too long to "
            "decode; save it again with ordinary settings"
        )


def damaged(kind: str, reason: object) -> BadPicture:
    return BadPicture(f"the {kind} picture is cut off or damaged ({reason})")
