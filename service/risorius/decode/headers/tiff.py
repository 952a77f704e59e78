"""The first directory of a TIFF or BigTIFF file, which is also how EXIF is laid out."""

import re
import struct

from risorius.decode.headers.header import Encoded, PictureHeader, check_count, damaged
from risorius.errors import UnsupportedFormat

BITS, PHOTOMETRIC, MAX_SAMPLE, PLANAR = 258, 262, 281, 284
_WIDTH, _HEIGHT, _COMPRESSION, _ORIENTATION, _SAMPLES = 256, 257, 259, 274, 277
_STRIP_OFFSETS, _STRIP_BYTES, _TILE_OFFSETS, _TILE_BYTES = 273, 279, 324, 325
_TILE_WIDTH, _TILE_HEIGHT, _SAMPLE_FORMAT = 322, 323, 339
_INTEGERS = {1: "B", 3: "H", 4: "I", 6: "b", 8: "h", 9: "i", 16: "Q", 17: "q"}
_MAX_TAGS, _MAX_STRIPS, _MAX_SAMPLES = 1024, 65_536, 5
_RAW, _JPEG = 1, (6, 7)
# The frame header of a progressive or arithmetic JPEG, which TIFF forbids and decoders accept.
_SLOW_JPEG = re.compile(rb"\xff[\xc2\xc9\xca]\x00[\x0b\x0e\x11\x14]\x08")


class TiffTags:
    """The integer tags. Values are read on demand, as a tag may hold millions."""

    def __init__(self, data: Encoded) -> None:
        self._data = data
        self._order = order = "<" if data[:2] == b"II" else ">"
        big = struct.unpack_from(order + "H", data, 2)[0] == 43
        word, room, counter = ("Q", 8, "Q") if big else ("I", 4, "H")
        (at,) = struct.unpack_from(order + word, data, room)
        (count,) = struct.unpack_from(order + counter, data, min(at, len(data)))
        check_count("TIFF", count, "tags", _MAX_TAGS)
        at += struct.calcsize(counter)
        self._entries: dict[int, tuple[str, int, int]] = {}
        self.repeats = False
        for _ in range(count):
            tag, kind, length, offset = struct.unpack_from(f"{order}HH{word}{word}", data, at)
            at += 4 + 2 * room
            if code := _INTEGERS.get(kind):
                inline = length * struct.calcsize(code) <= room
                self.repeats |= tag in self._entries
                self._entries[tag] = code, length, at - room if inline else min(offset, len(data))

    def count(self, tag: int) -> int:
        return self._entries[tag][1] if tag in self._entries else 0

    def values(self, tag: int, most: int) -> tuple[int, ...]:
        code, length, at = self._entries.get(tag, ("B", 0, 0))
        return struct.unpack_from(f"{self._order}{min(length, most)}{code}", self._data, at)

    def get(self, tag: int, default: int = 0) -> int:
        return (*self.values(tag, 1), default)[0]


def exif_orientation(exif: Encoded) -> int:
    try:
        return TiffTags(exif[6:] if exif[:4] == b"Exif" else exif).get(_ORIENTATION, 1)
    except (struct.error, ValueError):  # Viewers show such a picture as it is stored.
        return 1


def read(data: Encoded, thorough: bool) -> PictureHeader:
    tags = TiffTags(data)
    width, height, bits = tags.get(_WIDTH), tags.get(_HEIGHT), tags.get(BITS, 1)
    samples, compression = tags.get(_SAMPLES, 1), tags.get(_COMPRESSION, _RAW)
    if tags.repeats:  # Decoders differ on which of the two counts.
        raise damaged("TIFF", "a tag is given twice")
    if bits > 16 or (bits > 8 and tags.get(_SAMPLE_FORMAT, 1) != 1):
        raise UnsupportedFormat(
            "32-bit, signed and floating-point samples are not supported; use up to 16 bits"
        )
    check_count("TIFF", samples, "channels", _MAX_SAMPLES)
    strips = tags.count(_STRIP_OFFSETS) + tags.count(_TILE_OFFSETS)
    check_count("TIFF", strips, "strips or tiles", _MAX_STRIPS)
    if thorough:
        _check_strips(data, tags, compression)
    across, down = tags.get(_TILE_WIDTH) or width, tags.get(_TILE_HEIGHT) or height
    coded = (width + -width % max(across, 1)) * (height + -height % max(down, 1))
    stored = coded * samples * (2 if bits > 8 else 1)
    cost_ns = 4 * coded + 2 * stored + 10_000 * strips + (compression != _RAW) * 10 * len(data)
    # The decoder's picture, a strip as large as that at worst, and the result.
    memory = 2 * stored + 4 * coded
    return PictureHeader("TIFF", width, height, cost_ns / 1e9, memory, coded)


def _check_strips(data: Encoded, tags: TiffTags, compression: int) -> None:
    if compression == _RAW:
        return
    lengths = tags.values(_STRIP_BYTES, _MAX_STRIPS) + tags.values(_TILE_BYTES, _MAX_STRIPS)
    if sum(map(abs, lengths)) > 2 * len(data):  # Else one long strip could be decoded many times.
        raise damaged("TIFF", "its strips are longer than the file")
    if compression in _JPEG and _SLOW_JPEG.search(data):
        raise UnsupportedFormat("progressive JPEG within a TIFF is not supported")
