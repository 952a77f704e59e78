"""How much two faces' measures resemble each other, whatever the expression and the light.

It tells the few people of one recording apart. It is far too weak to say who somebody is.
"""

from functools import cache
from pathlib import Path

import numpy as np

from risorius.arrays import Floats, Image
from risorius.faces import Face
from risorius.features import HOG, POSE, describe

PROJECTION = Path(__file__).with_name("resemblance.npz")
FEATURES = slice(0, POSE.start)  # Landmarks, HOG and the mesh's activations.

# Two people hardly ever reach this.
SURE = 0.7
# Less will do for a lone face, the more the two pictures differ in pose, light and camera. When
# they hardly do, even two people look somewhat alike, and one person would look just the same.
_PICTURES_ALIKE, _LIKELY = (0.76, 0.85), (0.5, 0.67)


def traits_of(measures: Floats) -> Floats:
    """A unit vector. The dot product of two is their resemblance, up to 1."""
    centre, weights = _projection()
    traits: Floats = np.einsum("ij,j", weights, measures[FEATURES] - centre)  # No BLAS threads.
    return traits / max(float(np.linalg.norm(traits)), 1e-9)


def likely_limit(measures: Floats, other: Floats) -> float:
    """The resemblance from which these are more likely one person's than two people's."""
    a, b = measures[HOG], other[HOG]
    alike = (a * b).sum() / max(np.sqrt((a * a).sum() * (b * b).sum()), 1e-9)
    return float(np.interp(alike, _PICTURES_ALIKE, _LIKELY))


def traits_in(image: Image, face: Face) -> Floats:
    return traits_of(describe(image, face))


@cache
def _projection() -> tuple[Floats, Floats]:
    with np.load(PROJECTION) as saved:
        return saved["centre"], saved["weights"] * saved["steps"]
