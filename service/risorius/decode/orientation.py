"""The eight ways in which a picture can be stored, by their EXIF numbers."""

import cv2

from risorius.arrays import Image
from risorius.decode.window import FrameWindow

_ACROSS, _DOWN, _BOTH = 1, 0, -1  # OpenCV's codes for flipping.
_FLIPS = {2: _ACROSS, 3: _BOTH, 4: _DOWN, 6: _ACROSS, 7: _BOTH, 8: _DOWN}
_TRANSPOSED = (5, 6, 7, 8)
# Whether rows become columns, whether shown x runs backwards, and whether shown y does.
_BY_AXES = {
    (False, False, False): 1,
    (False, True, False): 2,
    (False, True, True): 3,
    (False, False, True): 4,
    (True, False, False): 5,
    (True, True, False): 6,
    (True, True, True): 7,
    (True, False, True): 8,
}


def orientation_of_matrix(a: int, b: int, c: int, d: int) -> int:
    """The nearest to a display matrix, which shows the stored (x, y) at (ax + cy, bx + dy)."""
    if abs(b) + abs(c) > abs(a) + abs(d):
        return _BY_AXES[True, c < 0, b < 0]
    return _BY_AXES[False, a < 0, d < 0]


def upright_size(size: tuple[int, int], orientation: int) -> tuple[int, int]:
    return size[::-1] if orientation in _TRANSPOSED else size


def stored_window(window: FrameWindow, size: tuple[int, int], orientation: int) -> FrameWindow:
    """Where a window of the upright picture, of `size`, lies in the stored one."""
    x, y, width, height = window
    flip = _FLIPS.get(orientation)
    x = size[0] - x - width if flip in (_ACROSS, _BOTH) else x
    y = size[1] - y - height if flip in (_DOWN, _BOTH) else y
    if orientation in _TRANSPOSED:
        return FrameWindow(y, x, height, width)
    return FrameWindow(x, y, width, height)


def upright(image: Image, orientation: int) -> Image:
    """May overwrite `image`."""
    if orientation in _TRANSPOSED:
        image = cv2.transpose(image)
    return cv2.flip(image, _FLIPS[orientation], image) if orientation in _FLIPS else image
