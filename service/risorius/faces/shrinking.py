"""How much of a large picture's resolution its faces need.

Decoding a large JPEG costs more than analysing it, and the networks see a face at about 128
pixels whatever its size.
"""

from dataclasses import replace

import numpy as np

from risorius.faces.crop import Box
from risorius.faces.face import Face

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


def rescaled(face: Face, factor: float) -> Face:
    """The face in a picture `factor` times as large. Whole coordinates are pixel centres."""
    shift = (factor - 1) / 2
    x, y, width, height = (factor * value for value in face.box)
    landmarks = face.landmarks * factor + np.array([shift, shift, 0], np.float32)
    return replace(face, landmarks=landmarks, box=Box(x + shift, y + shift, width, height))
