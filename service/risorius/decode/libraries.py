"""Pixels from Pillow, OpenCV and libheif as 8-bit BGR, with as few copies as each allows."""

import io
import struct
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL.Image import DecompressionBombError
from PIL.ImageFile import ImageFile

from risorius.arrays import Image
from risorius.decode.headers.header import check_size, damaged
from risorius.errors import ClientError

_BAND_PIXELS = 2**18
_FAULTS = (
    OSError,
    SyntaxError,
    ValueError,
    EOFError,
    LookupError,
    TypeError,
    OverflowError,
    RuntimeError,
    ZeroDivisionError,
    struct.error,
    cv2.error,
    DecompressionBombError,
    UserWarning,  # Raised where warnings are errors.
)


@contextmanager
def blaming_the_picture(kind: str) -> Iterator[None]:
    try:
        yield
    except ClientError:
        raise
    except _FAULTS as error:
        raise damaged(kind, str(error).strip()) from None


@contextmanager
def quiet_opencv() -> Iterator[None]:
    """OpenCV would print its own account of each fault that we raise as an error."""
    logging: Any = getattr(cv2.utils, "logging", cv2)  # OpenCV 4 has these at the top.
    level = logging.setLogLevel(0)
    try:
        yield
    finally:
        logging.setLogLevel(level)


def from_pillow(picture: ImageFile, max_pixels: int) -> Image:
    """Converted a band at a time, so that only Pillow's picture and ours are ever whole."""
    with closing(picture):
        check_size(*picture.size, max_pixels)
        picture.load()  # Also turns a TIFF upright.
        picture.info.pop("transparency", None)
        width, height = picture.size
        image = np.empty((height, width, 3), np.uint8)
        rows = max(_BAND_PIXELS // width, 1)
        for top in range(0, height, rows):
            band = picture.crop((0, top, width, min(top + rows, height)))
            if band.mode in ("1", "L"):
                cv2.cvtColor(np.asarray(band.convert("L")), cv2.COLOR_GRAY2BGR, image[top:][:rows])
            else:
                band = band if band.mode == "RGB" else band.convert("RGB")
                cv2.cvtColor(np.asarray(band), cv2.COLOR_RGB2BGR, image[top:][:rows])
        return image


def with_opencv(data: bytes, flags: int = cv2.IMREAD_COLOR) -> Image:
    with quiet_opencv():
        image = cv2.imdecode(np.frombuffer(data, np.uint8), flags | cv2.IMREAD_IGNORE_ORIENTATION)
    if image is None:
        raise ValueError("its pixels cannot be decoded")
    return image


def with_libheif(data: bytes, max_pixels: int) -> Image:
    """Upright already: HEIC states its turns outside EXIF, and libheif applies them."""
    import pillow_heif  # Its libraries are large, and most runs never meet a HEIC.

    picture = pillow_heif.open_heif(io.BytesIO(data), bgr_mode=True)
    check_size(picture.size[0], picture.size[1], max_pixels)
    pixels = np.atleast_3d(np.asarray(picture))
    if pixels.dtype != np.uint8:
        return from_deep(pixels[..., 0])
    return np.array(pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., [0, 0, 0]], order="C")


def from_deep(samples: NDArray[Any], white: int = 0) -> Image:
    """From 16-bit grey or BGR, where `white` is the largest value that a sample could have.

    Laboratory cameras store 10 or 12 bits in 16 and seldom say so. Taken as 16 bits they would be
    black, so by default the range is the narrowest of the three that holds every sample.
    """
    if not white:
        largest = int(samples.max())
        white = next(top for top in (2**10 - 1, 2**12 - 1, 2**16 - 1) if largest <= top)
    image = cv2.convertScaleAbs(samples, alpha=255 / white)
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image
