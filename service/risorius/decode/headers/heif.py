"""HEIC and AVIF, which share a container (ISO/IEC 23008-12).

A file holds items: tiles, the mosaic that they make, thumbnails, depth maps. The largest is the
picture.
"""

import io
import struct
from collections.abc import Iterator

from risorius.decode.headers.av1 import frame_areas
from risorius.decode.headers.header import Encoded, PictureHeader, check_count, damaged
from risorius.errors import UnsupportedFormat

_MAX_BOXES, _MAX_PROPERTIES, _MAX_UNITS = 2048, 32, 8192
_VERSION_BYTES = 4  # A "full box" starts with its version and flags.

_Boxes = dict[bytes, memoryview]


def read_heic(data: Encoded, thorough: bool) -> PictureHeader:
    return _read("HEIC", memoryview(data), thorough, bytes_a_pixel=10)


def read_avif(data: Encoded, thorough: bool) -> PictureHeader:
    return _read("AVIF", memoryview(data), thorough, bytes_a_pixel=13)


def _read(kind: str, data: memoryview, thorough: bool, bytes_a_pixel: int) -> PictureHeader:
    top = _children(kind, data)
    if b"moov" in top and (kind == "AVIF" or b"meta" not in top):
        raise UnsupportedFormat(f"an animated {kind} is not one picture; convert it to a video")
    meta = _children(kind, top[b"meta"][_VERSION_BYTES:])
    items = _properties(kind, _children(kind, meta[b"iprp"]))
    sizes = {
        n: struct.unpack_from(">4xII", has[b"ispe"]) for n, has in items.items() if b"ispe" in has
    }
    width, height = max(sizes.values(), key=lambda size: size[0] * size[1], default=(0, 0))
    areas = {item: across * down for item, (across, down) in sizes.items()}
    if thorough and kind == "AVIF":
        areas |= _true_areas(data, meta, {n for n, has in items.items() if b"av1C" in has})
    parts = _parts(kind, meta[b"iref"]) if b"iref" in meta else []
    # A part is decoded once for each time that it is used.
    coded = max([sum(areas.get(item, 0) for item in parts), *areas.values()])
    cost_ns = 12 * coded + 100 * len(data)
    return PictureHeader(kind, width, height, cost_ns / 1e9, bytes_a_pixel * coded, coded)


def _boxes(kind: str, data: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    at = count = 0
    while at + 8 <= len(data):
        length, name = struct.unpack_from(">I4s", data, at)
        start = at + (16 if length == 1 else 8)
        if length == 1:
            (length,) = struct.unpack_from(">Q", data, at + 8)
        at, count = at + length if length else len(data), count + 1
        check_count(kind, count, "boxes", _MAX_BOXES)
        yield name, data[start:at]


def _children(kind: str, data: memoryview) -> _Boxes:
    """The first box of each name."""
    return dict(reversed(list(_boxes(kind, data))))


def _properties(kind: str, iprp: _Boxes) -> dict[int, _Boxes]:
    """Each item's. `ipco` lists them all, and `ipma` refers to them by their place from 1."""
    listed, ipma = list(_boxes(kind, iprp[b"ipco"])), iprp[b"ipma"]
    version, flags, count = struct.unpack_from(">B2xBI", ipma)
    check_count(kind, count, "parts", _MAX_BOXES)
    head = struct.Struct(">IB" if version else ">HB")
    code, width, mask = ("H", 2, 0x7FFF) if flags & 1 else ("B", 1, 0x7F)
    items, at = {}, 8
    for _ in range(count):
        item, length = head.unpack_from(ipma, at)
        check_count(kind, length, "properties on one part", _MAX_PROPERTIES)
        places = struct.unpack_from(f">{length}{code}", ipma, at + head.size)
        items[item] = dict(listed[(place & mask) - 1] for place in places if place & mask)
        at += head.size + length * width
    return items


def _parts(kind: str, iref: memoryview) -> list[int]:
    """The items that others are put together from."""
    code = "I" if iref[0] else "H"
    head = struct.Struct(f">{code}H")
    parts: list[int] = []
    for name, body in _boxes(kind, iref[_VERSION_BYTES:]):
        if name == b"dimg":
            count = head.unpack_from(body)[1]
            check_count(kind, len(parts) + count, "parts", _MAX_BOXES)
            parts += struct.unpack_from(f">{count}{code}", body, head.size)
    return parts


def _true_areas(data: memoryview, meta: _Boxes, wanted: set[int]) -> dict[int, int]:
    areas, units, length = dict.fromkeys(wanted, 0), 0, 0
    for item, pieces in _locations(data, meta):
        if item in wanted:
            length += sum(map(len, pieces))
            if length > len(data) + 2**20:
                raise damaged("AVIF", "its parts are longer than the file")
            for area in frame_areas(memoryview(b"".join(pieces))):
                areas[item], units = areas[item] + area, units + 1
                check_count("AVIF", units, "coded units", _MAX_UNITS)
    return areas


def _locations(data: memoryview, meta: _Boxes) -> Iterator[tuple[int, list[memoryview]]]:
    """Each item's bytes, from `iloc`, whose fields are as wide as its first ones say."""
    iloc = io.BytesIO(meta[b"iloc"])

    def take(width: int) -> int:
        return int.from_bytes(iloc.read(width))

    version = take(4) >> 24
    (offset_width, length_width), (base_width, index_width) = (divmod(take(1), 16) for _ in "ab")
    id_width = 4 if version == 2 else 2
    count = take(id_width)
    check_count("AVIF", count, "parts", _MAX_BOXES)
    for _ in range(count):
        item = take(id_width)
        store = meta[b"idat"] if version and take(2) & 0x0F else data
        _, base, extents = take(2), take(base_width), take(2)
        check_count("AVIF", extents, "pieces of one part", _MAX_PROPERTIES)
        pieces = []
        for _ in range(extents):
            take(index_width if version else 0)
            pieces.append(store[base + take(offset_width) :][: take(length_width) or None])
        yield item, pieces
