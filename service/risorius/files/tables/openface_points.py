"""OpenFace's 68 points of the face and 56 of the eyes, as weighted sums of the mesh's."""

import numpy as np

from risorius.arrays import Floats
from risorius.faces.points import IBUG_68, N_LANDMARKS

# The mesh's outline from ear to ear. Its points are unevenly spaced, and the scheme's are even:
# these are their places along it, up to the chin, on a mean frontal face.
_OUTLINE = [127, 234, 93, 132, 58, 172, 136, 150, 149, 176, 148, 152]
_OUTLINE += [377, 400, 378, 379, 365, 397, 288, 361, 323, 454, 356]
_TO_THE_CHIN = np.array([0, 1.2, 2.4, 3.5, 4.6, 6.1, 7.7, 9.5, 11])

# Each eye's lids, clockwise from the corner on the picture's left. Every other point is one of
# the 68, and a pair stands for the place halfway between.
_LIDS: list[list[int | tuple[int, int]]] = [
    [33, 161, 160, 159, 158, (157, 173), 133, 154, 153, 145, 144, 163],
    [362, (398, 384), 385, 386, 387, 388, 263, 390, 373, 374, 380, 381],
]
_IRIS_CENTRES = 468, 473  # Each is followed by its rim's right, top, left and bottom.
_PUPIL = 0.4  # Of the iris. The mesh does not see the pupil.
_EIGHTHS = np.arange(8) * np.pi / 4


def _points() -> Floats:
    mesh = np.eye(N_LANDMARKS)
    places = np.r_[_TO_THE_CHIN, 2 * _TO_THE_CHIN[-1] - _TO_THE_CHIN[-2::-1]]
    nearness = np.maximum(1 - np.abs(places[:, None] - np.arange(len(_OUTLINE))), 0)
    parts = [nearness @ mesh[_OUTLINE], mesh[IBUG_68[len(places) :]]]
    for lids, centre in zip(_LIDS, _IRIS_CENTRES, strict=True):
        parts += [
            _ring(mesh[centre : centre + 5], 1, np.pi - _EIGHTHS),
            np.array([mesh[np.atleast_1d(point)].mean(axis=0) for point in lids]),
            _ring(mesh[centre : centre + 5], _PUPIL, 1.25 * np.pi + _EIGHTHS),
        ]
    return np.vstack(parts)


def _ring(iris: Floats, radius: float, angles: Floats) -> Floats:
    """`angles` run anticlockwise from the picture's right."""
    centre, right, top, left, bottom = iris
    rim = np.outer(np.cos(angles), right - left) + np.outer(np.sin(angles), top - bottom)
    ring: Floats = centre + radius * rim / 2
    return ring


_WEIGHTS = _points()
USED: list[int] = np.flatnonzero(_WEIGHTS.any(axis=0)).tolist()  # A fifth of the mesh's points.
POINTS = _WEIGHTS[:, USED]  # (68 + 56, len(USED))
FACE, EYES = slice(0, 68), slice(68, None)
_IRISES = slice(68, 76), slice(96, 104)
# The mean of the face's points, and of each iris's.
CENTRES = np.array([np.eye(len(POINTS))[part].mean(axis=0) for part in (FACE, *_IRISES)])
