"""Whether two sightings, seconds apart, show the same face. This is no face recogniser.

A face's look is its colour at fixed landmarks, so expression and small turns hardly change it.
"""

import math

import numpy as np

from risorius.arrays import Floats, Image, Ints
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
    step = face.box.side / 100
    return _sample(image, face.landmarks, _POINTS, _SPREAD, *face.box.centre, step, _LOG_OF_FOUR)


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
    image: Image,
    landmarks: Floats,
    points: Ints,
    spread: Floats,
    centre_x: float,
    centre_y: float,
    step: float,
    log_of_four: Floats,
) -> Floats:
    """For each point and channel, the log of the mean of four pixels `step` to each side."""
    height, width = image.shape[:2]
    look = np.empty(3 * len(points), np.float32)
    for i in range(len(points)):
        x = centre_x + spread[i] * (landmarks[points[i], 0] - centre_x)
        y = centre_y + spread[i] * (landmarks[points[i], 1] - centre_y)
        left, right = _inside(x - step, width), _inside(x + step, width)
        top, bottom = _inside(y - step, height), _inside(y + step, height)
        for c in range(3):
            above = np.int64(image[top, left, c]) + np.int64(image[top, right, c])
            below = np.int64(image[bottom, left, c]) + np.int64(image[bottom, right, c])
            look[3 * i + c] = log_of_four[above + below]
    return look


@kernel
def _inside(position: float, size: int) -> int:
    return min(max(math.floor(position + 0.5), 0), size - 1)
