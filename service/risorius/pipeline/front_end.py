"""The half of the pipeline that needs no bundle: from a picture to described faces."""

from dataclasses import dataclass
from time import perf_counter

import numpy as np

from risorius.arrays import Floats, Image
from risorius.decode import MAX_PIXELS, decode_shrunk
from risorius.errors import BadPicture
from risorius.faces import Face, Tracker
from risorius.faces.choice import choose_face
from risorius.faces.shrinking import MIN_FACE_SIDE, rescaled
from risorius.features.descriptor import examine
from risorius.options import FaceChoice
from risorius.pipeline.flags import picture_flags
from risorius.results import Flag

Picture = Image | bytes | bytearray | memoryview


@dataclass(slots=True)
class SeenFace:
    id: int
    box: list[int]
    confidence: float
    landmarks: Floats
    descriptor: Floats
    flags: list[Flag]


@dataclass(slots=True)
class Observation:
    frame: int
    timestamp: float
    faces: list[SeenFace]
    remembered: frozenset[int]  # Ids that are in this frame or may come back.
    stages_s: tuple[float, float, float]  # Decoding, landmarks, features.
    size: tuple[int, int] = (0, 0)  # The picture's width and height.
    unfollowed: int = 0  # Faces in view beyond `max_faces`.

    def choose(self, choice: FaceChoice) -> int | None:
        """The id of the chosen face, if it is in this frame."""
        return choose_face(choice, {face.id: face.box for face in self.faces}, self.size)


def observe(
    tracker: Tracker,
    picture: Picture,
    frame: int,
    timestamp: float,
    max_pixels: int = MAX_PIXELS,
    *,
    with_hog: bool = True,
) -> Observation:
    decoding_s = 0.0
    started = perf_counter()
    for _ in range(2):  # A face too small for the shrunk picture is known by the second time.
        began = perf_counter()
        image, shrink = _as_image(picture, tracker, max_pixels)
        decoding_s += perf_counter() - began
        found = tracker.update(image, timestamp, shrink)
        if shrink == 1 or all(face.box.side >= MIN_FACE_SIDE for face in found):
            break
    tracked = perf_counter()
    faces = [_see(image, face, shrink, with_hog) for face in found]
    stages_s = decoding_s, tracked - started - decoding_s, perf_counter() - tracked
    size = image.shape[1] * shrink, image.shape[0] * shrink
    return Observation(frame, timestamp, faces, tracker.remembered, stages_s, size)


def _as_image(picture: Picture, tracker: Tracker, max_pixels: int) -> tuple[Image, int]:
    if isinstance(picture, bytes | bytearray | memoryview):
        return decode_shrunk(bytes(picture), tracker.shrink_for, max_pixels=max_pixels)
    if not isinstance(picture, np.ndarray):
        raise BadPicture(f"expected a BGR array or encoded bytes, got {type(picture).__name__}")
    if picture.dtype != np.uint8 or picture.shape[2:] != (3,) or not picture.size:
        raise BadPicture(
            f"expected a (height, width, 3) uint8 array, got {picture.shape} {picture.dtype}"
        )
    return np.ascontiguousarray(picture), 1


def _see(image: Image, face: Face, shrink: int, with_hog: bool) -> SeenFace:
    description = examine(image, face, with_hog=with_hog)
    full_size = face if shrink == 1 else rescaled(face, shrink)
    return SeenFace(
        face.id,
        [round(value) for value in full_size.box],
        round(face.confidence, 3),
        full_size.landmarks,
        description.descriptor,
        picture_flags(image, face, description),
    )
