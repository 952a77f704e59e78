"""PNG, WebP and BMP, which state their size at a fixed place."""

import struct

from risorius.decode.headers.header import Encoded, PictureHeader, check_count, damaged
from risorius.decode.headers.tiff import exif_orientation
from risorius.errors import UnsupportedFormat

PNG_BITS_AT = 24
_PNG_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # By colour type.
_PNG_INFLATED = (b"iCCP", b"zTXt", b"iTXt")  # Each may unpack to a megabyte.
_MAX_CHUNKS, _MAX_INFLATED = 70_000, 100  # Some encoders write a chunk for each row.
_WEBP_ANIMATED = 0x02


def read_png(data: Encoded, thorough: bool) -> PictureHeader:
    name, width, height, bits, colours = struct.unpack_from(">4sIIBB", data, 12)
    if name != b"IHDR":
        raise damaged("PNG", "it has no header")
    orientation = _walk_png(data) if thorough else 1
    pixels, channels = width * height, _PNG_CHANNELS[colours]
    cost_ns = pixels * (3 + channels * bits / 4) + 8 * len(data)
    held = 4 * min(channels + (channels == 2), 3) if bits > 8 else 1 if channels == 1 else 4
    return PictureHeader("PNG", width, height, cost_ns / 1e9, pixels * (3 + held), 0, orientation)


def _walk_png(data: Encoded) -> int:
    """Holds the chunks to their limits, and returns the orientation."""
    at, chunks, inflated, exif = 8, 0, 0, slice(0)
    while at + 8 <= len(data):
        length, name = struct.unpack_from(">I4s", data, at)
        if name == b"IEND":
            break
        if name == b"IHDR" and chunks:
            raise damaged("PNG", "it has two headers")
        if name == b"eXIf":
            exif = slice(at + 8, at + 8 + length)
        at, chunks, inflated = at + length + 12, chunks + 1, inflated + (name in _PNG_INFLATED)
        check_count("PNG", chunks, "chunks", _MAX_CHUNKS)
        check_count("PNG", inflated, "compressed notes", _MAX_INFLATED)
    return exif_orientation(data[exif])


def read_webp(data: Encoded, thorough: bool) -> PictureHeader:
    name, flags = struct.unpack_from("4s4xB", data, 12)
    if name == b"VP8X":
        if flags & _WEBP_ANIMATED:
            raise UnsupportedFormat("an animated WebP is not one picture; convert it to a video")
        width, height = (int.from_bytes(data[at : at + 3], "little") + 1 for at in (24, 27))
    elif name == b"VP8L":
        (packed,) = struct.unpack_from("<I", data, 21)
        width, height = (packed & 0x3FFF) + 1, (packed >> 14 & 0x3FFF) + 1
    else:
        width, height = (side & 0x3FFF for side in struct.unpack_from("<HH", data, 26))
    orientation = _walk_webp(data) if thorough else 1
    pixels = width * height
    cost_ns = 6 * pixels + (40 if name == b"VP8 " else 20) * len(data)
    return PictureHeader("WebP", width, height, cost_ns / 1e9, 8 * pixels, 0, orientation)


def _walk_webp(data: Encoded) -> int:
    at, chunks, end = 12, 0, 8 + struct.unpack_from("<I", data, 4)[0]
    if end > len(data):
        raise damaged("WebP", "it is shorter than it says")
    exif = slice(0)
    while at + 8 <= end:
        name, length = struct.unpack_from("<4sI", data, at)
        if name == b"EXIF":
            exif = slice(at + 8, at + 8 + length)
        at, chunks = at + 8 + length + length % 2, chunks + 1
        check_count("WebP", chunks, "chunks", _MAX_CHUNKS)
    return exif_orientation(data[exif])


def read_bmp(data: Encoded, thorough: bool) -> PictureHeader:
    oldest = struct.unpack_from("<I", data, 14)[0] == 12
    width, height = struct.unpack_from("<HH" if oldest else "<ii", data, 18)
    pixels = width * abs(height)  # A negative height means that the top row comes first.
    cost_ns = 4 * pixels + 2 * len(data)
    return PictureHeader("BMP", width, abs(height), cost_ns / 1e9, 7 * pixels)


def is_run_length_bmp(data: Encoded) -> bool:
    return data[14] != 12 and data[30:34] in (b"\1\0\0\0", b"\2\0\0\0")
