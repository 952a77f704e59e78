"""Whether a picture has been stretched, as 16:9 is when it is stored as 4:3.

A face that is drawn out reads as raised brows and wide eyes. Its landmarks as a whole tell of the
stretch, whatever the expression.
"""

import math
from functools import cache
from pathlib import Path

import numpy as np

from risorius.arrays import Floats

SLOPES = Path(__file__).with_name("proportions.npy")  # One for each value of a shape, and a bias.

# As natural logarithms. In pictures with square pixels, 95 faces in 100 seem stretched by less than
# the first. From there on more and more is undone, and all of it from the second.
_NATURAL, _CERTAIN = 0.13, 0.26


def stretch_of(shape: Floats) -> float:
    """How many times too long for its width a face is, by its landmarks without the pose."""
    slopes, bias = _slopes()
    seeming = float(slopes @ shape) + bias
    beyond = max(abs(seeming) - _NATURAL, 0) * _CERTAIN / (_CERTAIN - _NATURAL)
    return math.exp(math.copysign(min(beyond, abs(seeming)), seeming))


@cache
def _slopes() -> tuple[Floats, float]:
    saved = np.load(SLOPES)
    return saved[:-1], float(saved[-1])
