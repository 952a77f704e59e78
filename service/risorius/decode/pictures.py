"""Encoded pictures: the header is held to the limits, then the fittest library decodes."""

import io
import math
from collections.abc import Callable

import cv2
from PIL.AvifImagePlugin import AvifImageFile
from PIL.BmpImagePlugin import BmpImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.TiffImagePlugin import TiffImageFile

from risorius.arrays import Image
from risorius.decode.headers import MAX_PIXELS, read_header, tiff
from risorius.decode.headers.plain import PNG_BITS_AT, is_run_length_bmp
from risorius.decode.jpeg import decode_jpeg, decode_top
from risorius.decode.libraries import (
    blaming_the_picture,
    from_deep,
    from_pillow,
    with_libheif,
    with_opencv,
)
from risorius.decode.orientation import upright, upright_size
from risorius.decode.window import FramePart, FrameWindow, LazyPicture

_DEEP = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR  # Pillow keeps only a colour's high byte.
_WHITE_IS_ZERO, _RGB = 0, 2


def decode_picture(data: bytes, *, max_pixels: int = MAX_PIXELS) -> Image:
    """The picture as a viewer shows it: upright, 8-bit BGR. Transparency is ignored.

    A picture over `max_pixels`, or built to take long, is refused before any of it is decoded.
    """
    return EncodedPicture(data, max_pixels).whole()


class EncodedPicture(LazyPicture):
    """Only a JPEG is shrunk, and only as far as its sides divide: only there it saves time."""

    encoded: bytes

    def __init__(self, data: bytes, max_pixels: int = MAX_PIXELS) -> None:
        self.encoded, self._max_pixels = data, max_pixels
        header = self._header = read_header(data, max_pixels=max_pixels, thorough=True)
        self._decoded: dict[int, FramePart] = {}
        if header.format == "JPEG":
            self.size = upright_size((header.width, header.height), header.orientation)
        else:  # Some decoders turn a picture themselves.
            self.size = self.shrunk(1).frame_size

    def whole(self) -> Image:
        return self.shrunk(1).image

    def shrunk(self, shrink: int) -> FramePart:
        header = self._header
        is_jpeg = header.format == "JPEG"
        shrink = math.gcd(shrink, header.width, header.height) if is_jpeg else 1
        if shrink not in self._decoded:
            with blaming_the_picture(header.format):
                if is_jpeg:
                    image, granted = decode_jpeg(self.encoded, header, shrink)
                else:
                    image, granted = _DECODERS[header.format](self.encoded, self._max_pixels), 1
            self._decoded[shrink] = FramePart.whole(upright(image, header.orientation), granted)
        return self._decoded[shrink]

    def part(self, window: FrameWindow, shrink: int) -> FramePart:
        """The rows below it are not read, so a damaged JPEG may give a spoiled part."""
        header = self._header
        shrink = math.gcd(shrink, header.width, header.height)
        if header.format == "JPEG" and header.orientation == 1 and shrink not in self._decoded:
            # One row of blocks more, since colours are interpolated from it.
            top = FrameWindow(0, 0, header.width, window.y + window.height + 16)
            if (image := decode_top(self.encoded, header, shrink, top.height)) is not None:
                return FramePart(image, top, shrink, self.size).cut(window)
        return super().part(window, shrink)


def _png(data: bytes, max_pixels: int) -> Image:
    if data[PNG_BITS_AT] > 8:
        return from_deep(with_opencv(data, _DEEP))
    return from_pillow(PngImageFile(io.BytesIO(data)), max_pixels)


def _bmp(data: bytes, max_pixels: int) -> Image:
    if is_run_length_bmp(data):  # Pillow unpacks these in Python, a pixel at a time.
        return with_opencv(data)
    return from_pillow(BmpImageFile(io.BytesIO(data)), max_pixels)


def _tiff(data: bytes, max_pixels: int) -> Image:
    tags = tiff.TiffTags(data)
    bits, colours = tags.get(tiff.BITS, 1), tags.get(tiff.PHOTOMETRIC, 1)
    in_planes = colours == _RGB and tags.get(tiff.PLANAR, 1) != 1
    if bits <= 8 or colours > _RGB or in_planes:
        return from_pillow(TiffImageFile(io.BytesIO(data)), max_pixels)
    # OpenCV turns it upright, and moves packed samples of 10 to 14 bits to the top of 16.
    stated = tags.get(tiff.MAX_SAMPLE) if bits == 16 else 2**16 - 1
    image = from_deep(with_opencv(data, _DEEP), stated if stated > 255 else 0)
    return cv2.bitwise_not(image, image) if colours == _WHITE_IS_ZERO else image


def _avif(data: bytes, max_pixels: int) -> Image:
    picture = AvifImageFile(io.BytesIO(data))
    orientation = tiff.exif_orientation(picture.info.get("exif", b""))  # Set from AVIF's own.
    return upright(from_pillow(picture, max_pixels), orientation)


_DECODERS: dict[str, Callable[[bytes, int], Image]] = {
    "PNG": _png,
    "WebP": lambda data, max_pixels: with_opencv(data),  # Pillow holds five copies.
    "BMP": _bmp,
    "TIFF": _tiff,
    "HEIC": with_libheif,
    "AVIF": _avif,
}
