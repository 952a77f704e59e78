"""The half of the pipeline that needs no bundle: from a picture to described faces."""

from dataclasses import dataclass
from time import perf_counter

import numpy as np

from risorius.arrays import Floats, Image
from risorius.decode import MAX_PIXELS, decode_picture
from risorius.errors import BadPicture
from risorius.faces import Face, Tracker
from risorius.features.descriptor import examine
from risorius.flags import picture_flags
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


def observe(
    tracker: Tracker, picture: Picture, frame: int, timestamp: float, max_pixels: int = MAX_PIXELS
) -> Observation:
    started = perf_counter()
    image = _as_image(picture, max_pixels)
    decoded = perf_counter()
    found = tracker.update(image, timestamp)
    tracked = perf_counter()
    faces = [_see(image, face) for face in found]
    stages_s = decoded - started, tracked - decoded, perf_counter() - tracked
    return Observation(frame, timestamp, faces, tracker.remembered, stages_s)


def _as_image(picture: Picture, max_pixels: int) -> Image:
    if isinstance(picture, bytes | bytearray | memoryview):
        return decode_picture(bytes(picture), max_pixels=max_pixels)
    if not isinstance(picture, np.ndarray):
        raise BadPicture(f"expected a BGR array or encoded bytes, got {type(picture).__name__}")
    if picture.dtype != np.uint8 or picture.shape[2:] != (3,) or not picture.size:
        raise BadPicture(
            f"expected a (height, width, 3) uint8 array, got {picture.shape} {picture.dtype}"
        )
    return np.ascontiguousarray(picture)


def _see(image: Image, face: Face) -> SeenFace:
    description = examine(image, face)
    return SeenFace(
        face.id,
        [round(value) for value in face.box],
        round(face.confidence, 3),
        face.landmarks,
        description.descriptor,
        picture_flags(image, face, description),
    )
