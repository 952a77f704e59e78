"""A JPEG's segments (ITU-T T.81, annex B)."""

import re
import struct
from collections.abc import Iterator

from risorius.decode.headers.header import MAX_PIXELS, Encoded, PictureHeader, check_count, damaged
from risorius.decode.headers.tiff import exif_orientation
from risorius.errors import UnsupportedFormat

PROGRESSIVE, SCAN, END = 0xC2, 0xDA, 0xD9
FRAMES = frozenset({0xC0, 0xC1, PROGRESSIVE})
_OTHER_FRAMES = frozenset({0xC3, 0xC5, 0xC6, 0xC7, 0xC9, 0xCA, 0xCB, 0xCD, 0xCE, 0xCF})
_EXIF = 0xE1
# Not a stuffed byte, a fill byte or a restart: those lie within a scan.
_MARKER = re.compile(rb"\xff[^\x00\x01\xff\xd0-\xd7]")
_MAX_SEGMENTS = 2048
# Each scan is a pass over the whole picture, however few its bytes. Encoders write up to 18.
_USUAL_SCANS, _MAX_SCANS, _MAX_SCANS_AT_FULL_SIZE = 10, 100, 20
_QUICK_SEARCH_BYTES = 2**18


def segments(data: Encoded, search_bytes: int) -> Iterator[tuple[int, int, int]]:
    """Each segment's marker, start and end. At most `search_bytes` between them are crossed."""
    at = 2
    for count in range(1, _MAX_SEGMENTS + 2):
        check_count("JPEG", count, "segments", _MAX_SEGMENTS)
        found = _MARKER.search(data, at, at + search_bytes + 2)
        if found is None:
            return
        start = found.start()
        search_bytes -= start - at
        marker = data[start + 1]
        at = start + 2 + (0 if marker == END else int.from_bytes(data[start + 2 : start + 4]))
        yield marker, start, at
        if marker == END:
            return


def read(data: Encoded, thorough: bool) -> PictureHeader:
    width = height = components = scans = orientation = 0
    layered = False
    for marker, start, end in segments(data, len(data) if thorough else _QUICK_SEARCH_BYTES):
        if marker == SCAN:
            scans += 1
            layered = layered or data[start + 4] < components
            if not layered:  # The decoder takes no second scan.
                break
            fitting = _MAX_SCANS_AT_FULL_SIZE * MAX_PIXELS // max(width * height, 1)
            limit = min(max(fitting, _MAX_SCANS_AT_FULL_SIZE), _MAX_SCANS)
            check_count("JPEG", scans, "scans", limit)
        elif marker in FRAMES and not components:
            bits, height, width, components = struct.unpack_from(">BHHB", data, start + 4)
            layered = marker == PROGRESSIVE
            if bits != 8:
                raise UnsupportedFormat(f"{bits}-bit JPEG is not supported; use 8 bits, or TIFF")
        elif marker in _OTHER_FRAMES:
            raise UnsupportedFormat("arithmetic-coded and lossless JPEG are not supported")
        elif marker == _EXIF and not orientation and data[start + 4 : start + 9] == b"Exif\0":
            orientation = exif_orientation(data[start + 4 : end])
    if not scans:
        raise damaged("JPEG", "it ends within its header")
    pixels = width * height
    passes = max(scans, _USUAL_SCANS) if layered else 0
    cost_ns = pixels * (1.5 + 0.5 * passes) + len(data) * (20 if layered else 7)
    # Turning makes a copy. Until its last scan, a layered picture is held as 16-bit coefficients.
    per_pixel = 3 + max(3 * (orientation > 4), 2 * components * layered + 4 * (components == 4))
    return PictureHeader(
        "JPEG", width, height, cost_ns / 1e9, pixels * per_pixel, orientation=orientation or 1
    )
