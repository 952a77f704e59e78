"""JPEG pixels. A harmless flaw is read past, and a picture with pixels missing is refused.

libjpeg paints what is missing grey and only warns, and only its first warning can be had. So a
file that it complains of is rid of its harmless flaws, and judged again.
"""

import io
import re
from contextlib import suppress

import numpy as np
import simplejpeg
from PIL.JpegImagePlugin import JpegImageFile

from risorius.arrays import Image
from risorius.decode.headers import PictureHeader
from risorius.decode.headers.header import damaged
from risorius.decode.headers.jpeg import END, FRAMES, PROGRESSIVE, SCAN, segments
from risorius.decode.libraries import from_pillow

_DAMAGE = re.compile("premature end|bad huffman|instead of rst|inconsistent prog", re.IGNORECASE)
_COMPLAINTS = (ValueError, KeyError)  # KeyError: a subsampling that simplejpeg cannot name.
_NEEDED = FRAMES | {0xC4, 0xDB, 0xDD, 0xEE}  # Tables, the restart interval, Adobe's colour note.
_START, _END = b"\xff\xd8", b"\xff\xd9"
_READ_AHEAD = bytes(16)
_HOLE = bytes(512)
_WORTH_STOPPING = 0.85  # Of the rows.


def decode_jpeg(data: bytes, header: PictureHeader, shrink: int) -> tuple[Image, int]:
    """The picture as stored, up to `shrink` times smaller, and by how much."""
    with suppress(*_COMPLAINTS):
        return _decode(data, header, shrink), shrink
    tidy, one_scan = _tidied(data)
    try:
        return _decode(tidy + _END, header, shrink), shrink
    except _COMPLAINTS as error:
        # Webcams leave spare bytes after a scan, but so does a stretch that was never written.
        if _DAMAGE.search(str(error)) or ("extraneous" in str(error) and _HOLE in tidy):
            raise damaged("JPEG", error) from None
    # Pillow reads past any warning. It does notice data running out, if no end marker comes first.
    file = io.BytesIO(tidy + (_READ_AHEAD if one_scan else _END))
    return from_pillow(JpegImageFile(file), header.width * header.height), 1


def decode_top(data: bytes, header: PictureHeader, shrink: int, rows: int) -> Image | None:
    """Only the first `rows`, by a header that claims no more. None if that would save nothing.

    Damage shows only at a JPEG's end, so the caller must judge the pixels themselves.
    """
    marker, start, _ = next(each for each in segments(data, len(data)) if each[0] in FRAMES)
    if marker == PROGRESSIVE or rows > _WORTH_STOPPING * header.height or not data.endswith(_END):
        return None
    shorter = b"".join((data[: start + 5], rows.to_bytes(2), data[start + 7 :]))
    with suppress(*_COMPLAINTS):
        return _decode(shorter, header._replace(height=rows), shrink, strict=False)
    return None


def _decode(data: bytes, header: PictureHeader, shrink: int, *, strict: bool = True) -> Image:
    width, height = header.width // shrink, header.height // shrink
    least = {"min_width": width, "min_height": height} if shrink > 1 else {}
    # libjpeg-turbo writes aligned rows past the cache, and we are about to read them.
    misaligned = np.empty(3 * width * height + 4, np.uint8)[4:]
    image: Image = simplejpeg.decode_jpeg(data, "BGR", buffer=misaligned, strict=strict, **least)
    return image


def _tidied(data: bytes) -> tuple[bytes, bool]:
    """Only the tables and scans, with no end marker; and whether one scan holds everything."""
    found = list(segments(data, len(data)))
    following = [start for _, start, _ in found[1:]] + [len(data)]
    kept, scans, frame = [_START], [], b""
    for (marker, start, end), next_start in zip(found, following, strict=True):
        if marker == SCAN:
            # Zeros would decode as pixels, and an interrupted download ends in them.
            coded = data[end:next_start]
            kept += [data[start:end], coded[: len(coded.rstrip(b"\0")) + 4]]
            scans.append(data[start + 5 : end])
        elif marker in _NEEDED:
            kept.append(data[start:end])
            frame = frame or (data[start:end] if marker in FRAMES else b"")
    progressive = frame[1] == PROGRESSIVE
    if not _covers(scans, set(frame[10::3]), progressive, to_last_bit=found[-1][0] != END):
        raise damaged("JPEG", "some of its scans are missing")
    return b"".join(kept), len(scans) == 1 and not progressive


def _covers(scans: list[bytes], channels: set[int], progressive: bool, to_last_bit: bool) -> bool:
    """A scan's header names its channels, its first and last coefficient, and their lowest bit."""
    missing = {(channel, k) for channel in channels for k in range(64)}
    for scan in scans:
        first, last, bits = scan[-3:].rjust(3, b"\0") if progressive else (0, 63, 0)
        if not (to_last_bit and bits & 0x0F):
            missing -= {(channel, k) for channel in scan[:-3:2] for k in range(first, last + 1)}
    return not missing
