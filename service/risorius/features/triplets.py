"""Where one landmark lies relative to two others (Nicolle 2016, 6.1)."""

from itertools import combinations

import numpy as np

from risorius.arrays import Floats
from risorius.faces.points import INNER_49
from risorius.jit import kernel

# Feature 2t is the real part of triplet t's ratio, and feature 2t + 1 the imaginary part.
TRIPLETS = np.array(list(combinations(INNER_49.tolist(), 3)), np.int32)
N_TRIPLET_FEATURES = 2 * len(TRIPLETS)

# The inner lips meet, so a denominator can vanish. This is (3% of the eyes' span) squared.
SOFTENING = np.float32(1e-3)


@kernel
def triplet_value(shape: Floats, p1: int, p2: int, p3: int, imaginary: int) -> float:
    """One part of (p1 - p2) / (p3 - p2), points being complex numbers; `shape` is flat."""
    first, apex, third = 3 * p1, 3 * p2, 3 * p3
    ax, ay = shape[first] - shape[apex], shape[first + 1] - shape[apex + 1]
    bx, by = shape[third] - shape[apex], shape[third + 1] - shape[apex + 1]
    part = ay * bx - ax * by if imaginary else ax * bx + ay * by
    value: float = part / (bx * bx + by * by + SOFTENING)
    return value
