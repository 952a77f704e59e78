"""What the default encoder gives, and how its outputs relate to each other."""

from collections.abc import Iterable
from itertools import accumulate, pairwise

import numpy as np

from risorius.features.learned import BLURRED, COEFFICIENT, COVERED, GAZE, LEAD
from risorius.temporal.network import AFFECT, EXPRESSIONS
from risorius_training.rendering.actions import AUS, SIDED

FRAME = "frame/"  # Before what one frame alone suggests of affect, which the GRU then reads.
UPPER_AUS = ("AU01", "AU02", "AU04", "AU05", "AU06", "AU07", "AU09", "AU45")
HIDDEN_AUS = {
    "brows": ("AU01", "AU02", "AU04"),
    "eyes": ("AU05", "AU06", "AU07", "AU45"),
    "mouth": tuple(name for name in AUS if name not in UPPER_AUS),
}
_UPPER_SHAPES = ("brow", "eye", "nose", "cheekRaiser", "cheekSquint")
_OPPOSITES = {"_L": "_R", "_R": "_L", "Left": "Right", "Right": "Left"}


class Outputs:
    """Networks learn each output in `units`, which give all about the range of an intensity."""

    def __init__(self, columns: Iterable[str]) -> None:
        """The `columns` of the renders name the head's shapes."""
        groups = [
            (AUS, 1.0),
            ([name + LEAD for name in SIDED], 1.0),
            ([name for name in columns if name.startswith(COEFFICIENT)], 0.2),
            (GAZE, 12.0),
            ((COVERED, BLURRED), 1.0),
            ([FRAME + name for name in AFFECT], 0.2),
            ([FRAME + name for name in EXPRESSIONS], 1.0),
        ]
        self.names = [name for names, _ in groups for name in names]
        self.units = np.array([unit for names, unit in groups for _ in names], np.float32)
        ends = accumulate((len(names) for names, _ in groups), initial=0)
        spans = [slice(*pair) for pair in pairwise(ends)]
        self.aus, self.leads, self.shapes, self.gaze, self.flags, self.affect, self.classes = spans
        # In a mirror, output i is `signs[i]` times output `opposites[i]`.
        self.opposites = self.at(map(_opposite, self.names))
        self.signs = np.ones(len(self.names), np.float32)
        self.signs[self.leads] = self.signs[self.gaze.start] = -1
        self.upper = np.array([_is_upper(name) for name in self.names])

    def at(self, names: Iterable[str]) -> list[int]:
        return [self.names.index(name) for name in names]


def _opposite(name: str) -> str:
    for side, other in _OPPOSITES.items():
        if name.endswith(side):
            return name.removesuffix(side) + other
    return name


def _is_upper(name: str) -> bool:
    return name.removeprefix(COEFFICIENT).startswith((*UPPER_AUS, *_UPPER_SHAPES, *GAZE))
