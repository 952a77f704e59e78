"""Finding faces in one picture: the detectors propose, the mesh confirms."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

import cv2
import numpy as np

from risorius.arrays import Floats, Image
from risorius.faces import views
from risorius.faces.crop import Box, Square, cut_out
from risorius.faces.detection import FULL_RANGE, SHORT_RANGE, Detection, Detector
from risorius.faces.face import Face
from risorius.jit import kernel
from risorius.runtime import Network, load_network

MESH_SIZE = 192
_KNOWN_FACE_OVERLAP = 0.3
_SAME_FACE_OVERLAP = 0.5
# Clear faces score about 30, and things that only look like faces under 4. A doubtful one is
# looked at again through the crop that its own landmarks give, which is often better.
SURE_PRESENCE = 20.0
_MIN_NEW_PRESENCE = 4.0
_MIN_SOUGHT_PRESENCE = 15.0  # Where many views are tried, more things look like a face in one.
# A face fitted the wrong way up scores under 20, or up to 25 where it is small or the fit leans.
_SURE_SMALL_PRESENCE, _SURE_LEANING_PRESENCE = 26.0, 28.0
_LEANING = math.cos(math.radians(35))
_BETTER_TURNED = 4.0
_TILTED = math.cos(math.radians(15))  # From here on, a detector's box is not the upright one.
_MAX_REFITS = 3
_SETTLED_SIDES, _SETTLED_PLACE, _SETTLED_TURN = 0.06, 0.04, math.cos(math.radians(8))
_PORTRAIT = 1.5  # The side of a usual portrait, in mesh crops.


class FaceFinder:
    """Holds the networks, so one thread at a time may use it."""

    def __init__(self) -> None:
        self._short_range = Detector(SHORT_RANGE)
        self._full_range = Detector(FULL_RANGE)
        self._mesh = load_network("mesh", rounded=True)
        # For a portrait, whose descriptor is the same on every processor. Any other fit starts from
        # an earlier one, and varies with it by more than rounding adds.
        self._exact_mesh = load_network("mesh")

    def find(self, image: Image, max_faces: int = 1, *, thorough: bool = True) -> list[Face]:
        """Up to `max_faces` faces in the plain views of a picture, numbered from 0.

        Unless `thorough`, only those near the camera. A `Tracker` looks further.
        """
        size = size_of(image)
        plain = [views.near(size), views.far(size)] if thorough else [views.near(size)]
        found = list(islice(self.search(image, plain), max_faces))
        if thorough and not found:
            found = list(islice(self.search(image, [views.close_up(size)]), max_faces))
        return found

    def search(
        self,
        image: Image,
        chosen: Iterable[views.DetectorView],
        known: Sequence[Face] = (),
        is_hasty: Callable[[], bool] = lambda: False,
    ) -> Iterator[Face]:
        """The faces in these views beside the `known` ones, numbered on from them.

        While `is_hasty`, a detection in which the mesh sees nothing is not tried other ways up.
        """
        faces = list(known)
        for view in chosen:
            detector = self._short_range if view.short_range else self._full_range
            for detection in detector(image, view.square, eager=not view.plain):
                if any(_is_part_of(detection.box, other) for other in faces):
                    continue
                face = self._confirm(image, detection, view, hasty=is_hasty())
                if face and not is_duplicate(face, faces):
                    face.id = len(faces)
                    faces.append(face)
                    yield face

    def follow(self, image: Image, face: Face) -> Face | None:
        """Where `face` is in `image`, if it is still near."""
        return _fit(self._mesh, image, face.square, face.id)

    def settle(self, image: Image, face: Face) -> Face | None:
        """`face`, fitted again until it asks for about the crop that it was fitted in."""
        for _ in range(_MAX_REFITS):
            again = self.follow(image, face)
            if again is None or _are_alike(again.square, face.square):
                return again
            face = again
        return face

    def refit(self, image: Image, face: Face) -> Face | None:
        """As `follow`, for a fit that may be loose or the wrong way up."""
        return self._right_way_up(image, self.follow(image, face), face.square)

    def _confirm(
        self, image: Image, detection: Detection, view: views.DetectorView, *, hasty: bool
    ) -> Face | None:
        well_framed = view == views.near(size_of(image))
        face = _fit(self._exact_mesh if well_framed else self._mesh, image, detection.square)
        if face and not (well_framed and face.presence > SURE_PRESENCE):
            face = self.settle(image, face)
        if view.upright_only and (face is None or _leans(face)):
            return None
        # Only the short-range detector fires on faces that are upside down.
        if face or (view.short_range and not hasty):
            face = self._right_way_up(image, face, detection.square)
        if face and _is_tilted(face) and views.is_near(size_of(image), face.box.side):
            face = self._as_if_upright(image, face)
        least = _MIN_NEW_PRESENCE if view.plain else _MIN_SOUGHT_PRESENCE
        return face if face and face.presence > least else None

    def _right_way_up(self, image: Image, face: Face | None, square: Square) -> Face | None:
        """`face`, unless `square` holds a much clearer one when it is turned."""
        is_suspect = face and _is_small(face, image) and face.presence < _SURE_SMALL_PRESENCE
        if face and _is_sure(face) and not is_suspect:
            return face
        best = _clearer(face, self._turned(image, face.square if face else square, 2))
        if best and _may_lie_sideways(best, image):
            crop = best.square
            for quarters in (1, -1) if best is face else (2, 1, -1):
                if best and not _is_sure(best):
                    best = _clearer(best, self._turned(image, crop, quarters))
        to_beat = max(_MIN_SOUGHT_PRESENCE, face.presence + _BETTER_TURNED if face else 0)
        return best if best and best.presence > to_beat else face

    def _turned(self, image: Image, crop: Square, quarters: int) -> Face | None:
        face = self._detect_in(image, crop._replace(angle=crop.angle + quarters * math.pi / 2))
        return self.settle(image, face) if face else None

    def _as_if_upright(self, image: Image, face: Face) -> Face:
        """The fit that the picture would get if it were turned to stand the face up."""
        again = self._detect_in(image, face.square)
        return (
            again if again and again.presence > SURE_PRESENCE and _are_level(again, face) else face
        )

    def _detect_in(self, image: Image, crop: Square) -> Face | None:
        for detection in self._short_range(image, crop._replace(side=_PORTRAIT * crop.side)):
            if math.dist(detection.box.centre, (crop.x, crop.y)) < crop.side / 3:
                return _fit(self._mesh, image, detection.square)
        return None


def _fit(mesh: Network, image: Image, square: Square, face_id: int = 0) -> Face | None:
    matrix = square.matrix(MESH_SIZE)
    raw = mesh(cut_out(image, matrix, MESH_SIZE, cv2.BORDER_REPLICATE)[None])
    presence = float(raw["presence"][0])
    if not presence > 0:
        return None
    landmarks, box = _to_picture(raw["landmarks"], matrix)
    return Face(face_id, landmarks, presence, raw["hidden"].copy(), Box(*box))


def size_of(image: Image) -> views.Size:
    return image.shape[1], image.shape[0]


def _leans(face: Face) -> bool:
    return math.cos(face.square.angle) < _LEANING


def _is_tilted(face: Face) -> bool:
    return math.cos(face.square.angle) < _TILTED


def _is_sure(face: Face) -> bool:
    return face.presence > (_SURE_LEANING_PRESENCE if _leans(face) else SURE_PRESENCE)


def _is_small(face: Face, image: Image) -> bool:
    """Whether the detectors may have mistaken its roll."""
    return not views.is_near(size_of(image), face.box.side / 2)


def _may_lie_sideways(face: Face, image: Image) -> bool:
    return face.presence > _MIN_NEW_PRESENCE and (_is_small(face, image) or _leans(face))


def _clearer(face: Face | None, other: Face | None) -> Face | None:
    return other if other and not (face and face.presence >= other.presence) else face


def _are_alike(crop: Square, other: Square) -> bool:
    is_as_large = abs(crop.side - other.side) < _SETTLED_SIDES * other.side
    is_in_place = math.dist(crop[:2], other[:2]) < _SETTLED_PLACE * other.side
    return is_as_large and is_in_place and math.cos(crop.angle - other.angle) > _SETTLED_TURN


def _are_level(face: Face, other: Face) -> bool:
    return math.cos(face.square.angle - other.square.angle) > _LEANING


def _is_part_of(box: Box, face: Face) -> bool:
    """A tile that cuts a face may show a piece of it that passes for a smaller one."""
    is_inside = math.dist(box.centre, face.box.centre) < 0.35 * face.box.side
    return box.overlap(face.box) > _KNOWN_FACE_OVERLAP or (is_inside and box.side < face.box.side)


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
