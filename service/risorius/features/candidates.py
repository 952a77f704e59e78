"""The numbered features that a regressor may select: triplets, then HOG, then learned ones."""

from collections.abc import Sequence

import numpy as np

from risorius.arrays import Floats, Ints
from risorius.features.descriptor import HOG
from risorius.features.hog import PATCH_LENGTH
from risorius.features.learned import encode
from risorius.features.triplets import N_TRIPLET_FEATURES, TRIPLETS, triplet_value
from risorius.jit import kernel
from risorius_models.bundle import Encoder

TRIPLET_IDS = range(N_TRIPLET_FEATURES)
HOG_IDS = range(TRIPLET_IDS.stop, TRIPLET_IDS.stop + HOG.stop - HOG.start)

_FIRST_HOG, _FIRST_LEARNED, _HOG_AT = HOG_IDS.start, HOG_IDS.stop, HOG.start


def learned_ids(encoder: Encoder | None) -> range:
    return range(HOG_IDS.stop, HOG_IDS.stop + (len(encoder.outputs) if encoder else 0))


def triplet_points(feature: int) -> tuple[int, int, int]:
    first, apex, third = TRIPLETS[feature // 2].tolist()
    return first, apex, third


def hog_patch(feature: int) -> int:
    return (feature - HOG_IDS.start) // PATCH_LENGTH


def compute_features(
    descriptors: Floats, ids: Ints | Sequence[int], encoder: Encoder | None = None
) -> Floats:
    """The features `ids`, and no others, of each descriptor: (n, len(ids))."""
    ids = np.ascontiguousarray(ids, np.int32)
    if len(ids) and not 0 <= ids.min() <= ids.max() < learned_ids(encoder).stop:
        raise ValueError(f"feature ids should be from 0 to {learned_ids(encoder).stop - 1}")
    descriptors = np.ascontiguousarray(descriptors, np.float32)
    needed = encoder if len(ids) and ids.max() >= HOG_IDS.stop else None
    return select(descriptors, learned_features(needed, descriptors), ids, TRIPLETS)


def learned_features(encoder: Encoder | None, descriptors: Floats) -> Floats:
    return encode(encoder, descriptors) if encoder else np.empty((len(descriptors), 0), np.float32)


@kernel
def select(descriptors: Floats, learned: Floats, ids: Ints, triplets: Ints) -> Floats:
    out = np.empty((len(descriptors), len(ids)), np.float32)
    for row in range(len(descriptors)):
        descriptor = descriptors[row]
        for i, feature in enumerate(ids):
            if feature < _FIRST_HOG:
                t = feature // 2
                first, apex, third = triplets[t, 0], triplets[t, 1], triplets[t, 2]
                out[row, i] = triplet_value(descriptor, first, apex, third, feature % 2)
            elif feature < _FIRST_LEARNED:
                out[row, i] = descriptor[_HOG_AT + feature - _FIRST_HOG]
            else:
                out[row, i] = learned[row, feature - _FIRST_LEARNED]
    return out
