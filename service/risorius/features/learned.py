"""Learned features: the outputs of a bundle's networks over the descriptor."""

import hashlib
import weakref

import numpy as np

from risorius.arrays import Floats
from risorius.features.dense import DenseLayers
from risorius.features.descriptor import HOG, N_MEASURES, PIXELS
from risorius.features.vision import VisionBranch, fits_pixels
from risorius_models.bundle import Encoder

# Names of the outputs that are served as they are, and not only as features.
COEFFICIENT = "coefficient/"
LEAD = "_lead"  # After an AU's name: its left intensity less its right.
GAZE = ("gaze_yaw", "gaze_pitch")
COVERED, BLURRED = "covered", "blurred"

_ready: weakref.WeakKeyDictionary[Encoder, tuple[DenseLayers, VisionBranch | None]] = (
    weakref.WeakKeyDictionary()
)


def encode(encoder: Encoder, descriptors: Floats) -> Floats:
    """(n, DESCRIPTOR_SIZE) to (n, len(encoder.outputs))."""
    if encoder not in _ready:
        branch = VisionBranch(encoder.vision) if encoder.vision else None
        _ready[encoder] = DenseLayers(encoder.weights, encoder.biases), branch
    layers, vision = _ready[encoder]
    descriptors = np.asarray(descriptors, np.float32)
    if vision is None:
        return layers(np.ascontiguousarray(descriptors[:, :N_MEASURES]))
    values = layers(without_hog(descriptors))
    values += vision(descriptors[:, PIXELS])
    return values


def without_hog(descriptors: Floats) -> Floats:
    """The measures that an encoder with `vision` reads."""
    return np.concatenate((descriptors[:, : HOG.start], descriptors[:, HOG.stop : N_MEASURES]), 1)


def fits_descriptor(encoder: Encoder) -> bool:
    if encoder.vision is None:
        return len(encoder.weights[0]) == N_MEASURES
    n_read = N_MEASURES - (HOG.stop - HOG.start)
    return len(encoder.weights[0]) == n_read and fits_pixels(encoder.vision)


def fingerprint(encoder: Encoder | None) -> str | None:
    """Any retraining moves the biases, and they are quick to hash."""
    if encoder is None:
        return None
    biases = encoder.biases + (encoder.vision.biases if encoder.vision else ())
    return hashlib.sha256(np.concatenate(biases).tobytes()).hexdigest()[:12]
