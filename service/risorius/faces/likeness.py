"""Whether two sightings, seconds apart, show the same face. This is no face recogniser.

A face's look is its colour at fixed landmarks, so expression and small turns hardly change it.
"""

import math

import numpy as np

from risorius.arrays import Floats, Image
from risorius.faces.face import Face
from risorius.jit import kernel

_SKIN = np.arange(0, 468, 3)
_OUTLINE = np.concatenate(
    [
        [10, 338, 297, 332, 284, 251, 389, 356, 454, 323, 361, 288, 397, 365, 379, 378, 400, 377],
        [152, 148, 176, 149, 150, 136, 172, 58, 132, 93, 234, 127, 162, 21, 54, 103, 67, 109],
    ]
)
_POINTS = np.concatenate([_SKIN, _OUTLINE, _OUTLINE])
# The outline is sampled just inside, and just outside for the hair, ears and neck.
_SPREAD = np.repeat([1.0, 0.9, 1.15], [len(_SKIN), len(_OUTLINE), len(_OUTLINE)])
_LOG_OF_FOUR = np.log(np.arange(4 * 255 + 1, dtype=np.float32) / 4 + 16)  # 16 damps dark noise.
_UNCOVERED_SHARE = 0.4
_QUANTILE_TO_MEAN = 1.9  # Their usual ratio between two people.


def look_of(image: Image, face: Face) -> Floats:
    look = np.empty(3 * len(_POINTS), np.float32)
    _sample(image, face.landmarks, *face.box, look)
    return look


@kernel
def unlikeness(a: Floats, b: Floats, enough: float) -> float:
    """The mean absolute difference of two looks, whatever the exposure.

    If their most alike part says less, as when a hand covers the rest, that counts instead.
    A mean below `enough` is returned without sorting for that part.
    """
    change = a - b
    mean = np.abs(change - change.mean()).mean()
    if mean < enough:
        return float(mean)
    sizes = np.sort(np.abs(change - np.median(change)))
    return float(min(mean, _QUANTILE_TO_MEAN * sizes[int(_UNCOVERED_SHARE * len(sizes))]))


@kernel
def _sample(
    image: Image, landmarks: Floats, x: float, y: float, across: float, down: float, look: Floats
) -> None:
    """For each point and channel, the log of the mean of four pixels around it."""
    height, width = image.shape[:2]
    centre_x, centre_y, step = x + across / 2, y + down / 2, max(across, down) / 100
    for i in range(len(_POINTS)):
        x = centre_x + _SPREAD[i] * (landmarks[_POINTS[i], 0] - centre_x)
        y = centre_y + _SPREAD[i] * (landmarks[_POINTS[i], 1] - centre_y)
        left, right = _inside(x - step, width), _inside(x + step, width)
        top, bottom = _inside(y - step, height), _inside(y + step, height)
        for c in range(3):
            above = np.int64(image[top, left, c]) + np.int64(image[top, right, c])
            below = np.int64(image[bottom, left, c]) + np.int64(image[bottom, right, c])
            look[3 * i + c] = _LOG_OF_FOUR[above + below]


@kernel
def _inside(position: float, size: int) -> int:
    return min(max(math.floor(position + 0.5), 0), size - 1)
