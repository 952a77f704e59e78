"""The eight ways in which a picture can be stored, by their EXIF numbers."""

import cv2

from risorius.arrays import Image

_ACROSS, _DOWN, _BOTH = 1, 0, -1  # OpenCV's codes for flipping.
_FLIPS = {2: _ACROSS, 3: _BOTH, 4: _DOWN, 6: _ACROSS, 7: _BOTH, 8: _DOWN}
TRANSPOSED = (5, 6, 7, 8)


def upright(image: Image, orientation: int) -> Image:
    """May overwrite `image`."""
    if orientation in TRANSPOSED:
        image = cv2.transpose(image)
    return cv2.flip(image, _FLIPS[orientation], image) if orientation in _FLIPS else image
