"""A picture's size and what decoding it will take, without decoding it.

A small file can ask a decoder for minutes of work, and no decoder can be interrupted. So each
format's structure is held to limits first. Only the standard library is imported here.
"""

import re
import struct
from collections.abc import Callable

from risorius.decode.headers import heif, jpeg, plain, tiff
from risorius.decode.headers.header import MAX_PIXELS, Encoded, PictureHeader, check_size, damaged
from risorius.errors import BadPicture, FrameTooLarge, UnsupportedFormat

__all__ = ["MAX_PIXELS", "PictureHeader", "check_size", "read_header"]

_MAX_SIDE = 65_535
_MAX_PASSES = 4  # A HEIC photo holds its tiles, their mosaic, and often depth and gain maps.
_ACCEPTED = "JPEG, PNG, WebP, HEIC, AVIF, BMP or TIFF"
_READERS: dict[str, Callable[[Encoded, bool], PictureHeader]] = {
    "JPEG": jpeg.read,
    "PNG": plain.read_png,
    "WebP": plain.read_webp,
    "BMP": plain.read_bmp,
    "TIFF": tiff.read,
    "AVIF": heif.read_avif,
    "HEIC": heif.read_heic,
}
_SIGNATURE = re.compile(
    rb"(?P<JPEG>\xff\xd8\xff)|(?P<PNG>\x89PNG)|(?P<WebP>RIFF....WEBP)|(?P<BMP>BM)"
    rb"|(?P<TIFF>II[*+]\0|MM\0[*+])|(?P<GIF>GIF8[79]a)"
    rb"|(?P<AVIF>....ftyp(?:m[is]f1(?:....){1,6}?)?avi[fs])"
    rb"|(?P<HEIC>....ftyp(?:hei[cxms]|hev[cx]|m[is]f1))",
    re.DOTALL,
)


def read_header(
    data: Encoded, *, max_pixels: int = MAX_PIXELS, thorough: bool = False
) -> PictureHeader:
    """Raises the `ClientError` that decoding would, where the header shows the fault.

    It takes microseconds, and a few milliseconds at worst, so an event loop may call it.
    `thorough` also walks the rest of the file, as decoding does before it starts.
    """
    kind = _format_of(data)
    try:
        header = _READERS[kind](data, thorough)
    except (struct.error, LookupError):
        raise damaged(kind, "its header is incomplete") from None
    width, height = header.width, header.height
    if width < 1 or height < 1:
        raise damaged(kind, "it has no size")
    check_size(width, height, max_pixels)
    if max(width, height) > _MAX_SIDE:
        raise FrameTooLarge(f"the picture is {width}x{height}; the limit is {_MAX_SIDE:,} a side")
    if header.coded_pixels > max(_MAX_PASSES * width * height, MAX_PIXELS // _MAX_PASSES):
        raise FrameTooLarge(
            f"the {kind} picture is {width}x{height}, but its tiles and layers hold "
            f"{header.coded_pixels:,} pixels; save it again without them"
        )
    return header


def _format_of(data: Encoded) -> str:
    if not data:
        raise BadPicture("the picture is empty (0 bytes)")
    match = _SIGNATURE.match(data)
    if match is None or match.lastgroup is None:
        raise BadPicture(f"this is not a picture: expected {_ACCEPTED}")
    if match.lastgroup == "GIF":
        raise UnsupportedFormat(f"a GIF is read as a video file; as a picture, use {_ACCEPTED}")
    return match.lastgroup
