"""Everything that is kept of a face. All features are computed from it, whatever the bundle."""

from typing import NamedTuple

import cv2
import numpy as np

from risorius.arrays import Floats, Image
from risorius.faces import Face
from risorius.faces.points import N_LANDMARKS
from risorius.faces.pose import normalise_pose
from risorius.features.hog import (
    HEIGHT,
    N_PATCHES,
    PATCH_LENGTH,
    WIDTH,
    aligned_face,
    alignment,
    hog,
)
from risorius.features.proportions import stretch_of

# Saved bundles and baselines depend on this layout and on what fills it.
FRONT_END = "mediapipe-0.10.21-attention/1"

SHAPE = slice(0, 3 * N_LANDMARKS)
HOG = slice(SHAPE.stop, SHAPE.stop + N_PATCHES * PATCH_LENGTH)
HIDDEN = slice(HOG.stop, HOG.stop + 2688)
POSE = slice(HIDDEN.stop, HIDDEN.stop + 3)  # Yaw, pitch, roll, in degrees.
CALIBRATED = POSE.stop  # How much of a baseline has been taken out, from 0 to 1.
N_MEASURES = CALIBRATED + 1  # All of the above, which is what baselines and a bundle's rest hold.
PIXELS = slice(N_MEASURES, N_MEASURES + HEIGHT * WIDTH)  # The grey face with its eyes level.
DESCRIPTOR_SIZE = PIXELS.stop

INNER_FACE = np.s_[HEIGHT // 4 : 3 * HEIGHT // 4, WIDTH // 4 : 3 * WIDTH // 4]


class Description(NamedTuple):
    descriptor: Floats
    eye_span_px: float
    brightness: float  # Mean grey level of the inner face, out of 255.


def examine(image: Image, face: Face, *, with_hog: bool = True) -> Description:
    """Unless `with_hog`, that part is zeros, and `measures` can still make up for it."""
    descriptor = np.empty(DESCRIPTOR_SIZE, np.float32)
    yaw, pitch, roll, eye_span_px = normalise_pose(face.landmarks, descriptor[SHAPE])
    matrix, patches = alignment(face.landmarks, stretch_of(descriptor[SHAPE]))
    grey = aligned_face(image, matrix)
    if with_hog:
        hog(grey, patches, descriptor[HOG])
    else:
        descriptor[HOG] = 0
    descriptor[HIDDEN] = face.hidden
    descriptor[POSE.start : N_MEASURES] = yaw, pitch, roll, 0
    descriptor[PIXELS] = grey.ravel()
    return Description(descriptor, eye_span_px, cv2.mean(grey[INNER_FACE])[0])


def describe(image: Image, face: Face) -> Floats:
    return examine(image, face).descriptor


def measures(descriptor: Floats, landmarks: Floats) -> Floats:
    """A descriptor without its pixels, and with its HOG in any case."""
    kept = descriptor[:N_MEASURES].copy()
    if not kept[HOG].any():
        grey = descriptor[PIXELS].astype(np.uint8).reshape(HEIGHT, WIDTH)
        hog(grey, alignment(landmarks, stretch_of(kept[SHAPE]))[1], kept[HOG])
    return kept


def resting_offset(resting: Floats, rest: Floats, strength: float = 1.0) -> Floats:
    """What to add to descriptors to turn a person's `resting` measures into the usual `rest`."""
    offset = np.zeros(DESCRIPTOR_SIZE, np.float32)
    offset[: POSE.start] = strength * (rest - resting)[: POSE.start]
    offset[CALIBRATED] = strength
    return offset
