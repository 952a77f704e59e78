"""Finding faces in one picture: the detectors propose, the mesh confirms."""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from risorius.arrays import Floats, Image
from risorius.faces.crop import Box, Square, cut_out, square_around
from risorius.faces.detection import FULL_RANGE, SHORT_RANGE, Detection, Detector
from risorius.faces.face import Face
from risorius.faces.points import LEFT_EYE_CORNERS, RIGHT_EYE_CORNERS
from risorius.jit import kernel
from risorius.runtime import load_network

MESH_SIZE = 192
_KNOWN_FACE_OVERLAP = 0.3
_SAME_FACE_OVERLAP = 0.5
_CLOSE_UP_ZOOM = 2.0
# Clear faces score about 30, and things that only look like faces under 4. A doubtful one is
# looked at again through the crop that its own landmarks give, which is often better.
_SURE_PRESENCE = 20.0
_MIN_NEW_PRESENCE = 4.0


class FaceFinder:
    """Holds the networks, so one thread at a time may use it."""

    def __init__(self) -> None:
        self._short_range = Detector(SHORT_RANGE)
        self._full_range = Detector(FULL_RANGE)
        self._mesh = load_network("mesh")

    def find(
        self, image: Image, max_faces: int = 1, *, known: Sequence[Face] = (), thorough: bool = True
    ) -> list[Face]:
        """Faces beside the `known` ones, up to `max_faces` in all, numbered from 0.

        Unless `thorough`, small faces and tight close-ups are not looked for.
        """
        found: list[Face] = []
        for detection, well_framed in self._proposals(image, thorough, known, found):
            others = [*known, *found]
            if any(detection.box.overlap(other.box) > _KNOWN_FACE_OVERLAP for other in others):
                continue
            face = self._landmarks(image, detection.square, len(found))
            if face and not (well_framed and face.presence > _SURE_PRESENCE):
                face = self.follow(image, face)
            if face and face.presence > _MIN_NEW_PRESENCE and not is_duplicate(face, others):
                found.append(face)
                if len(others) + 1 >= max_faces:
                    break
        return found

    def follow(self, image: Image, face: Face) -> Face | None:
        """Where `face` is in `image`, if it is still near."""
        eyes = face.landmarks[RIGHT_EYE_CORNERS[0]], face.landmarks[LEFT_EYE_CORNERS[0]]
        return self._landmarks(image, square_around(face.box, *eyes), face.id)

    def _proposals(
        self, image: Image, thorough: bool, known: Sequence[Face], found: Sequence[Face]
    ) -> Iterator[tuple[Detection, bool]]:
        """Detections, cheapest first, each with whether its box frames a face as the mesh likes."""
        yield from ((detection, True) for detection in self._short_range(image))
        if thorough:
            yield from ((detection, False) for detection in self._full_range(image))
        if thorough and not known and not found:
            close_ups = self._short_range(image, zoom_out=_CLOSE_UP_ZOOM)
            yield from ((detection, False) for detection in close_ups)

    def _landmarks(self, image: Image, square: Square, face_id: int) -> Face | None:
        matrix = square.matrix(MESH_SIZE)
        raw = self._mesh(cut_out(image, matrix, MESH_SIZE, cv2.BORDER_REPLICATE)[None])
        presence = float(raw["presence"][0])
        if not presence > 0:
            return None
        landmarks, box = _to_picture(raw["landmarks"], matrix)
        return Face(face_id, landmarks, presence, raw["hidden"].copy(), Box(*box))


def is_duplicate(face: Face, others: Sequence[Face]) -> bool:
    return any(face.box.overlap(other.box) > _SAME_FACE_OVERLAP for other in others)


@kernel
def _to_picture(points: Floats, matrix: Floats) -> tuple[Floats, tuple[float, float, float, float]]:
    """Crop pixels to picture pixels, and the box around them."""
    moved = np.empty((len(points), 3), np.float32)
    scale = math.hypot(matrix[0, 0], matrix[1, 0])
    left = top = math.inf
    right = bottom = -math.inf
    for i in range(len(points)):
        x = matrix[0, 0] * points[i, 0] + matrix[0, 1] * points[i, 1] + matrix[0, 2]
        y = matrix[1, 0] * points[i, 0] + matrix[1, 1] * points[i, 1] + matrix[1, 2]
        moved[i, 0], moved[i, 1], moved[i, 2] = x, y, scale * points[i, 2]
        left, right, top, bottom = min(left, x), max(right, x), min(top, y), max(bottom, y)
    return moved, (left, top, right - left, bottom - top)
