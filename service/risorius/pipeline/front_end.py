"""The half of the pipeline that needs no bundle: from a picture to described faces."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from risorius.arrays import Floats
from risorius.decode import MAX_PIXELS
from risorius.decode.pictures import EncodedPicture
from risorius.decode.window import ArrayPicture, FramePart, LazyPicture, Picture
from risorius.errors import BadPicture
from risorius.faces import Face, Tracker
from risorius.faces.choice import choose_face
from risorius.faces.framing import holds
from risorius.faces.shrinking import MIN_FACE_SIDE, rescaled
from risorius.features.descriptor import POSE, examine
from risorius.options import FaceChoice
from risorius.pipeline.flags import picture_flags
from risorius.pipeline.regions import Wanted, place_region
from risorius.results import Flag

_ENCODED = bytes, bytearray, memoryview
_WORTH_A_WINDOW = 250_000  # Pixels left out. With fewer, a window saves no more than it costs.

# Bundles read the roll, and were trained on heads that lean a little. One that leans further is
# described as upright, which changes nothing else in a descriptor.
_UNSEEN_ROLL_DEG, _ROLL_FADE_DEG = 45.0, 15.0
_ROLL = POSE.start + 2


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
    is_region: bool = False  # Only a region of the frame was sent.
    wanted: Wanted | None = None  # Of the next frame, if a region will do.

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
    region: Sequence[int] | None = None,
) -> Observation:
    """With `region`, the picture shows only that part of the frame."""
    started = perf_counter()
    lazy = _opened(picture, max_pixels)
    if region is None:
        part, found, tracking_s = _track(tracker, lazy, timestamp)
    else:
        part = place_region(lazy, region, tracker.frame_size)
        began = perf_counter()
        found = tracker.follow_region(part, timestamp)
        tracking_s = perf_counter() - began
    tracked = perf_counter()
    faces = [_see(part, face, with_hog, region is not None) for face in found]
    stages_s = tracked - started - tracking_s, tracking_s, perf_counter() - tracked
    return Observation(
        frame,
        timestamp,
        faces,
        tracker.remembered,
        stages_s,
        part.frame_size,
        tracker.unfollowed,
        region is not None,
    )


def _opened(picture: Picture, max_pixels: int) -> LazyPicture:
    if isinstance(picture, np.ndarray):
        if picture.dtype != np.uint8 or picture.shape[2:] != (3,) or not picture.size:
            raise BadPicture(
                f"expected a (height, width, 3) uint8 array, got {picture.shape} {picture.dtype}"
            )
        return ArrayPicture(np.ascontiguousarray(picture))
    if isinstance(picture, _ENCODED):
        return EncodedPicture(bytes(picture), max_pixels)
    if isinstance(picture, LazyPicture):
        return picture
    raise BadPicture(f"expected a BGR array or encoded bytes, got {type(picture).__name__}")


def _track(
    tracker: Tracker, picture: LazyPicture, timestamp: float
) -> tuple[FramePart, list[Face], float]:
    """As little of the picture as will do, the faces in it, and the tracker's seconds.

    An array is cut to the same window as a frame that is decoded, so both give the same numbers.
    """
    width, height = size = picture.size
    shrink, spent_s = tracker.shrink_for(max(size)), 0.0
    window = tracker.window(timestamp, shrink) if size == tracker.frame_size else None
    if window and width * height - window.width * window.height >= _WORTH_A_WINDOW:
        part = picture.part(window, shrink)
        began = perf_counter()
        found = tracker.try_window(part, timestamp)
        spent_s = perf_counter() - began
        if found is not None:
            return part, found, spent_s
    for _ in range(2):  # A face too small for the shrunk picture is known by the second time.
        part = picture.shrunk(shrink)
        began = perf_counter()
        found = tracker.update(part.image, timestamp, part.shrink, picture.whole)
        spent_s += perf_counter() - began
        if part.shrink == 1 or all(face.box.side >= MIN_FACE_SIDE for face in found):
            break
        shrink = tracker.shrink_for(max(size))
    return part, found or [], spent_s


def _see(part: FramePart, face: Face, with_hog: bool, is_region: bool) -> SeenFace:
    description = examine(part.image, face, with_hog=with_hog)
    in_frame = rescaled(face, part.shrink, part.window.x, part.window.y)
    flags = picture_flags(part.frame_size, in_frame, description)
    if is_region and not holds(part, face):
        flags.append("out_of_region")
    descriptor, further_roll_deg = description.descriptor, 0.0
    roll = descriptor.item(_ROLL)
    if (share := (_UNSEEN_ROLL_DEG - abs(roll)) / _ROLL_FADE_DEG) < 1:
        descriptor[_ROLL] = roll * max(share, 0)
        further_roll_deg = roll - descriptor.item(_ROLL)
    return SeenFace(
        face.id,
        list(map(round, in_frame.box)),
        round(face.confidence, 3),
        in_frame.landmarks,
        descriptor,
        flags,
        further_roll_deg,
    )
