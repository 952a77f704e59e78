"""Encoded pictures. Ordinary JPEGs go through simplejpeg, everything else through Pillow."""

import io
import math
import re
import struct
from collections.abc import Callable

import cv2
import numpy as np
import simplejpeg
from PIL import ExifTags, ImageFile
from PIL.BmpImagePlugin import BmpImageFile
from PIL.Image import DecompressionBombError, Exif
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.TiffImagePlugin import TiffImageFile
from PIL.WebPImagePlugin import WebPImageFile

from risorius.arrays import Image
from risorius.errors import BadPicture, ClientError, FrameTooLarge, UnsupportedFormat

MAX_PIXELS = 65_000_000  # Room for a 64-megapixel phone photo.

# The last three are listed so that a folder's HEIC photos are refused by name, not passed over.
PICTURE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".heif", ".avif"}
)

_JPEG_START = b"\xff\xd8\xff"
_READERS: dict[bytes, type[ImageFile.ImageFile]] = {
    _JPEG_START: JpegImageFile,
    rb"\x89PNG": PngImageFile,
    rb"RIFF....WEBP": WebPImageFile,
    rb"BM": BmpImageFile,
    rb"II[*+]\0|MM\0[*+]": TiffImageFile,
}
_REFUSED = {
    rb"....ftypavi[fs]": "AVIF",
    rb"....ftyp(hei[cxms]|hev[cx]|m[is]f1)": "HEIC",
    rb"GIF8[79]a": "GIF",
}
_ACCEPTED = "JPEG, PNG, WebP, BMP or TIFF"
_PILLOW_FAULTS = (
    OSError,
    SyntaxError,
    ValueError,
    EOFError,
    LookupError,
    TypeError,
    OverflowError,
    struct.error,
    DecompressionBombError,
    UserWarning,  # Raised where warnings are errors.
)
# libjpeg's complaints that mean lost pixels. Others, such as the stray bytes that many webcams
# leave between segments, do no harm.
_JPEG_DAMAGE = re.compile("premature end|bad huffman|bad arithmetic|instead of rst", re.IGNORECASE)
# EXIF orientation -> whether to transpose, then the steps along rows and columns.
_TURNS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


def decode_picture(data: bytes, *, max_pixels: int = MAX_PIXELS) -> Image:
    """The picture as a viewer shows it: upright, 8-bit BGR. Transparency is ignored.

    The size is read from the header, so a picture over `max_pixels` costs nothing to refuse.
    """
    return decode_shrunk(data, lambda longer_side: 1, max_pixels=max_pixels)[0]


def decode_shrunk(
    data: bytes, shrink_for: Callable[[int], int], *, max_pixels: int = MAX_PIXELS
) -> tuple[Image, int]:
    """As `decode_picture`, but up to `shrink_for(longer side)` times smaller, and by how much.

    That is 8, 4, 2 or 1. Only a JPEG whose sides it divides is shrunk: only there it saves time.
    """
    is_jpeg = data.startswith(_JPEG_START)
    decoded = _decode_ordinary_jpeg(data, shrink_for, max_pixels) if is_jpeg else None
    return decoded or (_decode_with_pillow(data, max_pixels), 1)


def check_size(width: int, height: int, max_pixels: int) -> None:
    if width * height > max_pixels:
        raise FrameTooLarge(f"the picture is {width}x{height}; the limit is {max_pixels:,} pixels")


def _decode_ordinary_jpeg(
    data: bytes, shrink_for: Callable[[int], int], max_pixels: int
) -> tuple[Image, int] | None:
    try:
        height, width, colours, _ = simplejpeg.decode_jpeg_header(data)
        check_size(width, height, max_pixels)
        if colours in ("CMYK", "YCCK"):
            return None
        shrink = math.gcd(shrink_for(max(width, height)), width, height)
        height, width = height // shrink, width // shrink
        least = {"min_width": width, "min_height": height} if shrink > 1 else {}
        image = simplejpeg.decode_jpeg(data, "BGR", buffer=_misaligned(3 * width * height), **least)
    except ClientError:
        raise
    except (ValueError, KeyError) as error:  # KeyError: a subsampling that simplejpeg cannot name.
        if _JPEG_DAMAGE.search(str(error)):
            raise BadPicture(f"the JPEG picture is cut off or damaged ({error})") from None
        return None
    return _upright(image, _jpeg_exif(data)), shrink


def _misaligned(size: int) -> Image:
    """libjpeg-turbo writes aligned rows past the cache, and we are about to read them."""
    spare = np.empty(size + 4, np.uint8)  # numpy aligns it to 16 bytes.
    return spare[4:]


def _jpeg_exif(data: bytes) -> bytes:
    at = 2
    while at + 4 <= len(data) and data[at] == 0xFF and data[at + 1] != 0xDA:  # DA starts the scan.
        end = at + 2 + (data[at + 2] << 8 | data[at + 3])
        if data[at + 1] == 0xE1 and data.startswith(b"Exif\0", at + 4):
            return data[at + 4 : end]
        at = end
    return b""


def _decode_with_pillow(data: bytes, max_pixels: int) -> Image:
    reader = _choose_reader(data)
    try:
        with reader(io.BytesIO(data)) as picture:
            check_size(*picture.size, max_pixels)
            picture.load()  # Also turns a TIFF upright.
            return _upright(_to_bgr(picture), picture.info.get("exif", b""))
    except ClientError:
        raise
    except _PILLOW_FAULTS as error:
        raise BadPicture(f"the {reader.format} picture is cut off or damaged ({error})") from None


def _choose_reader(data: bytes) -> type[ImageFile.ImageFile]:
    if not data:
        raise BadPicture("the picture is empty (0 bytes)")
    for signature, reader in _READERS.items():
        if re.match(signature, data, re.DOTALL):
            return reader
    for signature, name in _REFUSED.items():
        if re.match(signature, data, re.DOTALL):
            raise UnsupportedFormat(f"{name} pictures are not supported; convert to {_ACCEPTED}")
    raise BadPicture(f"this is not a picture: expected {_ACCEPTED}")


def _to_bgr(picture: ImageFile.ImageFile) -> Image:
    if picture.mode in ("I", "F"):
        raise UnsupportedFormat("32-bit samples are not supported; use 8 or 16 bits a channel")
    if picture.mode.startswith("I;16"):  # Pillow's own conversion clips these at 255.
        grey: Image = (np.asarray(picture) >> 8).astype(np.uint8)
        return cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
    if picture.mode == "RGB":
        return cv2.cvtColor(np.asarray(picture), cv2.COLOR_RGB2BGR)
    return cv2.cvtColor(np.asarray(picture.convert("RGBA")), cv2.COLOR_RGBA2BGR)


def _upright(image: Image, exif: bytes) -> Image:
    turn = _TURNS.get(_orientation(exif)) if exif else None
    if turn is None:
        return image
    transpose, row_step, column_step = turn
    if transpose:
        image = cv2.transpose(image)
    return np.ascontiguousarray(image[::row_step, ::column_step])


def _orientation(exif: bytes) -> int:
    tags = Exif()
    try:
        tags.load(exif)
        return int(tags.get(ExifTags.Base.Orientation, 1))
    except _PILLOW_FAULTS:  # Viewers show a picture with unreadable metadata as it is stored.
        return 1
