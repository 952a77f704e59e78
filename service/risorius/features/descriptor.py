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

# Saved bundles and baselines depend on this layout and on what fills it.
FRONT_END = "mediapipe-0.10.21-attention/1"

SHAPE = slice(0, 3 * N_LANDMARKS)
HOG = slice(SHAPE.stop, SHAPE.stop + N_PATCHES * PATCH_LENGTH)
HIDDEN = slice(HOG.stop, HOG.stop + 2688)
POSE = slice(HIDDEN.stop, HIDDEN.stop + 3)  # Yaw, pitch, roll, in degrees.
CALIBRATED = POSE.stop  # How much of a baseline has been taken out, from 0 to 1.
DESCRIPTOR_SIZE = CALIBRATED + 1

_INNER_FACE = np.s_[HEIGHT // 4 : 3 * HEIGHT // 4, WIDTH // 4 : 3 * WIDTH // 4]


class Description(NamedTuple):
    descriptor: Floats
    eye_span_px: float
    brightness: float  # Mean grey level of the inner face, out of 255.


def examine(image: Image, face: Face) -> Description:
    descriptor = np.empty(DESCRIPTOR_SIZE, np.float32)
    yaw, pitch, roll, eye_span_px = normalise_pose(face.landmarks, descriptor[SHAPE])
    matrix, patches = alignment(face.landmarks)
    grey = aligned_face(image, matrix)
    hog(grey, patches, descriptor[HOG])
    descriptor[HIDDEN] = face.hidden
    descriptor[POSE.start :] = yaw, pitch, roll, 0
    return Description(descriptor, eye_span_px, cv2.mean(grey[_INNER_FACE])[0])


def describe(image: Image, face: Face) -> Floats:
    return examine(image, face).descriptor


def resting_offset(resting: Floats, rest: Floats, strength: float = 1.0) -> Floats:
    """What to add to a person's descriptors to turn their `resting` one into the usual `rest`."""
    offset = np.asarray(strength * (rest - resting), np.float32)
    offset[..., POSE] = 0
    offset[..., CALIBRATED] = strength
    return offset
