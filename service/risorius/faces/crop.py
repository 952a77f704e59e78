"""The square that a network looks at, and boxes around faces."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from risorius.arrays import Floats, Image

_MARGIN = 1.5


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def side(self) -> float:
        return max(self.width, self.height)

    def sides_to(self, other: "Box") -> float:
        """How far off the other's centre is, in its sides."""
        return math.dist(self.centre, other.centre) / other.side

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        if not -self.width < self.x - other.x < other.width:  # As for most pairs in a gallery.
            return 0.0
        width = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        height = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        if width <= 0 or height <= 0:
            return 0.0
        shared = width * height
        return shared / (self.width * self.height + other.width * other.height - shared)


class Square(NamedTuple):
    """Centre and side in pixels, turned clockwise by `angle` radians."""

    x: float
    y: float
    side: float
    angle: float = 0.0

    def matrix(self, size: int) -> Floats:
        """The (2, 3) map from the pixels of a crop `size` wide to the picture's."""
        cos = math.cos(self.angle) * self.side / size
        sin = math.sin(self.angle) * self.side / size
        half = size / 2
        return np.array(
            [[cos, -sin, self.x - half * (cos - sin)], [sin, cos, self.y - half * (sin + cos)]]
        )


def square_around(box: Box, right_eye: Floats, left_eye: Floats) -> Square:
    """The one rule by which faces are cropped for the mesh: a wide square with the eyes level."""
    angle = math.atan2(left_eye[1] - right_eye[1], left_eye[0] - right_eye[0])
    return Square(*box.centre, _MARGIN * box.side, angle)


def cut_out(image: Image, matrix: Floats, size: int, border: int) -> Image:
    """The (size, size, 3) crop whose pixel (x, y) lies at `matrix @ (x, y, 1)` in `image`."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, matrix, (size, size), flags=flags, borderMode=border)
