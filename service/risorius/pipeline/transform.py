"""The head's place before an assumed camera, as a matrix."""

import math

import numpy as np

from risorius.arrays import Floats
from risorius.faces.points import LEFT_EYE_CORNERS, RIGHT_EYE_CORNERS
from risorius.faces.pose import normalise_pose

_EYE_SPAN_CM = 6.3
_VERTICAL_FIELD_DEG = 63.0  # As MediaPipe assumes, so that scenes made for it fit.
_EYE_CORNERS = [*LEFT_EYE_CORNERS, *RIGHT_EYE_CORNERS]


def head_transform(landmarks: Floats, size: tuple[int, int]) -> Floats:
    """From the head's space to the camera's: x right, y up, z to the viewer, in centimetres."""
    *angles, eye_span_px = normalise_pose(landmarks, np.empty(landmarks.size, np.float32))
    (cy, sy), (cp, sp), (cr, sr) = ((math.cos(a), math.sin(a)) for a in map(math.radians, angles))
    roll = np.array([[cr, sr, 0], [-sr, cr, 0], [0, 0, 1]])
    pitch = np.array([[1, 0, 0], [0, cp, sp], [0, -sp, cp]])
    yaw = np.array([[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]])
    width, height = size
    focal_px = height / 2 / math.tan(math.radians(_VERTICAL_FIELD_DEG / 2))
    x, y, _ = landmarks[_EYE_CORNERS].mean(axis=0).tolist()
    matrix = np.eye(4)
    matrix[:3, :3] = roll @ pitch @ yaw
    matrix[:3, 3] = x - width / 2, height / 2 - y, -focal_px
    matrix[:3, 3] *= _EYE_SPAN_CM / eye_span_px
    return matrix
