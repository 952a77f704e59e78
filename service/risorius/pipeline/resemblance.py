"""How much two faces' measures resemble each other, whatever the expression and the light.

It tells the few people of one recording apart. It is far too weak to say who somebody is.
"""

from functools import cache
from pathlib import Path

import numpy as np

from risorius.arrays import Floats, Image
from risorius.faces import Face
from risorius.features import POSE, describe

PROJECTION = Path(__file__).with_name("resemblance.npz")
FEATURES = slice(0, POSE.start)  # Landmarks, HOG and the mesh's activations.


def traits_of(measures: Floats) -> Floats:
    """A unit vector. The dot product of two is their resemblance, up to 1."""
    centre, weights = _projection()
    traits: Floats = np.einsum("ij,j", weights, measures[FEATURES] - centre)  # No BLAS threads.
    return traits / max(float(np.linalg.norm(traits)), 1e-9)


def traits_in(image: Image, face: Face) -> Floats:
    return traits_of(describe(image, face))


@cache
def _projection() -> tuple[Floats, Floats]:
    with np.load(PROJECTION) as saved:
        return saved["centre"], saved["weights"] * saved["steps"]
