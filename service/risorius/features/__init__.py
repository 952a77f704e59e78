"""From a face to numbers: its descriptor, and the features that regressors select from it."""

from risorius.features.candidates import (
    HOG_IDS,
    TRIPLET_IDS,
    compute_features,
    hog_patch,
    learned_ids,
    triplet_points,
)
from risorius.features.descriptor import (
    DESCRIPTOR_SIZE,
    FRONT_END,
    HIDDEN,
    HOG,
    N_MEASURES,
    PIXELS,
    POSE,
    SHAPE,
    describe,
)
from risorius.features.hog import patch_outlines
from risorius.features.learned import encode

__all__ = [
    "DESCRIPTOR_SIZE",
    "FRONT_END",
    "HIDDEN",
    "HOG",
    "HOG_IDS",
    "N_MEASURES",
    "PIXELS",
    "POSE",
    "SHAPE",
    "TRIPLET_IDS",
    "compute_features",
    "describe",
    "encode",
    "hog_patch",
    "learned_ids",
    "patch_outlines",
    "triplet_points",
]
