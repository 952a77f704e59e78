"""Head pose, and landmarks with the pose taken out."""

import math

import numpy as np

from risorius.arrays import Floats
from risorius.jit import kernel

# Landmarks that expressions barely move: the one on the picture's left, its twin, and where the
# twin lies on a mean frontal face. The unit is the span between the eyes' centres.
_HALF_FACE = [
    (33, 263, 0.724, -0.013, 0.044),
    (133, 362, 0.274, 0.013, -0.044),
    (127, 356, 1.149, 0.104, 0.868),
    (234, 454, 1.138, 0.344, 0.928),
    (162, 389, 1.128, -0.152, 0.715),
    (116, 345, 1.029, 0.285, 0.232),
    (168, 168, 0.0, -0.095, -0.312),
    (197, 197, 0.0, 0.133, -0.477),
    (5, 5, 0.0, 0.353, -0.670),
    (10, 10, 0.0, -0.873, -0.188),
]
RIGID = np.array([index for row in _HALF_FACE for index in row[:2]])
TEMPLATE = np.array([(side * x, y, z) for *_, x, y, z in _HALF_FACE for side in (-1, 1)])
TEMPLATE -= TEMPLATE.mean(axis=0)


@kernel
def normalise_pose(landmarks: Floats, shape: Floats) -> tuple[float, float, float, float]:
    """Fill the flat `shape` with `landmarks` turned, scaled and moved onto the template.

    Returns yaw, pitch and roll in degrees, and the template's unit in pixels. The turn is the
    least-squares one (orthogonal Procrustes); it equals roll after pitch after yaw.
    """
    centre = np.zeros(3)
    covariance = np.zeros((3, 3))
    for i in range(len(RIGID)):
        for row in range(3):
            centre[row] += landmarks[RIGID[i], row] / len(RIGID)
            for column in range(3):
                covariance[row, column] += landmarks[RIGID[i], row] * TEMPLATE[i, column]
    turn = _nearest_rotation(covariance)
    scale = (turn * covariance).sum() / (TEMPLATE * TEMPLATE).sum()
    for i in range(len(landmarks)):
        x, y = landmarks[i, 0] - centre[0], landmarks[i, 1] - centre[1]
        z = landmarks[i, 2] - centre[2]
        for k in range(3):
            shape[3 * i + k] = (turn[0, k] * x + turn[1, k] * y + turn[2, k] * z) / scale
    yaw = math.atan2(turn[2, 0], turn[2, 2])
    pitch = -math.asin(min(max(turn[2, 1], -1.0), 1.0))
    roll = math.atan2(-turn[0, 1], turn[1, 1])
    return math.degrees(yaw), math.degrees(pitch), math.degrees(roll), scale


@kernel
def _nearest_rotation(matrix: Floats) -> Floats:
    """The polar factor, by Newton's X <- (X + X^-T) / 2: numba's SVD would need SciPy."""
    x = matrix / math.sqrt((matrix * matrix).sum())
    cofactors = np.empty((3, 3))
    for _ in range(12):
        for i in range(3):
            for j in range(3):
                a, b, c, d = (i + 1) % 3, (i + 2) % 3, (j + 1) % 3, (j + 2) % 3
                cofactors[i, j] = x[a, c] * x[b, d] - x[a, d] * x[b, c]
        det = x[0, 0] * cofactors[0, 0] + x[0, 1] * cofactors[0, 1] + x[0, 2] * cofactors[0, 2]
        for i in range(3):
            for j in range(3):
                x[i, j] = (x[i, j] + cofactors[i, j] / det) / 2
    return np.asarray(x)
