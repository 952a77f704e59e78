"""The half of the pipeline that needs no bundle: from a picture to described faces."""

from dataclasses import dataclass
from functools import partial
from time import perf_counter

import numpy as np

from risorius.arrays import Floats, Image
from risorius.decode import MAX_PIXELS, decode_picture, decode_shrunk
from risorius.errors import BadPicture
from risorius.faces import Face, Tracker
from risorius.faces.choice import choose_face
from risorius.faces.shrinking import MIN_FACE_SIDE, rescaled
from risorius.features.descriptor import POSE, examine
from risorius.options import FaceChoice
from risorius.pipeline.flags import picture_flags
from risorius.results import Flag

Picture = Image | bytes | bytearray | memoryview

# Bundles read the roll, and were trained on heads that lean a little. One that leans further is
# described as upright, which changes nothing else in a descriptor.
_UNSEEN_ROLL_DEG, _ROLL_FADE_DEG = 45.0, 15.0


@dataclass(slots=True)
class SeenFace:
    id: int
    box: list[int]
    confidence: float
    landmarks: Floats
    descriptor: Floats
    flags: list[Flag]
    further_roll_deg: float = 0.0  # Beyond the descriptor's.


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
        source = partial(_at_full_size, picture, max_pixels)
        found = tracker.update(image, timestamp, shrink, source)
        if shrink == 1 or all(face.box.side >= MIN_FACE_SIDE for face in found):
            break
    tracked = perf_counter()
    faces = [_see(image, face, shrink, with_hog) for face in found]
    stages_s = decoding_s, tracked - started - decoding_s, perf_counter() - tracked
    size = image.shape[1] * shrink, image.shape[0] * shrink
    return Observation(
        frame, timestamp, faces, tracker.remembered, stages_s, size, tracker.unfollowed
    )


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


def _at_full_size(picture: Picture, max_pixels: int) -> Image:
    return decode_picture(bytes(picture), max_pixels=max_pixels)


def _see(image: Image, face: Face, shrink: int, with_hog: bool) -> SeenFace:
    description = examine(image, face, with_hog=with_hog)
    full_size = face if shrink == 1 else rescaled(face, shrink)
    pose = description.descriptor[POSE]
    roll = float(pose[2])
    pose[2] = roll * min(max((_UNSEEN_ROLL_DEG - abs(roll)) / _ROLL_FADE_DEG, 0), 1)
    return SeenFace(
        face.id,
        [round(value) for value in full_size.box],
        round(face.confidence, 3),
        full_size.landmarks,
        description.descriptor,
        picture_flags(image, face, description),
        roll - float(pose[2]),
    )
