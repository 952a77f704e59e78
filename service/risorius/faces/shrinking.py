"""How much of a large picture's resolution its faces need.

Decoding a large JPEG costs more than analysing it, and the networks see a face at about 128
pixels whatever its size.
"""

import numpy as np

from risorius.arrays import Floats
from risorius.faces.crop import Box
from risorius.faces.face import Face
from risorius.jit import kernel

MIN_FACE_SIDE = 128  # In a shrunk picture. The mesh's crop is then not enlarged.
_ROOMY_FACE_SIDE = 160  # Needed to shrink further, so that a face near the limit does not flip.
_MIN_SOURCE_SIDE = 1280
_MIN_SEARCHED_SIDE = 900  # The smallest faces that the detectors find are 1/25 of this.


def choose_shrink(longer_side: int, face_sides: list[float], searching: bool, last: int) -> int:
    """8, 4, 2 or 1. Sides are in the source's pixels; `last` is the last picture's shrink."""
    if longer_side < _MIN_SOURCE_SIDE:
        return 1
    for shrink in (8, 4, 2):
        least = shrink * (MIN_FACE_SIDE if shrink <= last else _ROOMY_FACE_SIDE)
        searchable = not searching or longer_side >= shrink * _MIN_SEARCHED_SIDE
        if searchable and all(side >= least for side in face_sides):
            return shrink
    return 1


def rescaled(face: Face, factor: float, x: float = 0.0, y: float = 0.0) -> Face:
    """The face in a picture `factor` times as large, in which the old one's corner is at `x`, `y`.

    Whole coordinates are pixel centres.
    """
    if factor == 1 and not x and not y:
        return face
    x, y = x + (factor - 1) / 2, y + (factor - 1) / 2
    left, top, width, height = face.box
    box = Box(factor * left + x, factor * top + y, factor * width, factor * height)
    landmarks = np.empty_like(face.landmarks)
    _move(face.landmarks, float(factor), x, y, landmarks)
    return Face(face.id, landmarks, face.presence, face.hidden, box)


@kernel
def _move(landmarks: Floats, factor: float, x: float, y: float, moved: Floats) -> None:
    for i in range(len(landmarks)):
        moved[i, 0] = factor * landmarks[i, 0] + x
        moved[i, 1] = factor * landmarks[i, 1] + y
        moved[i, 2] = factor * landmarks[i, 2]
