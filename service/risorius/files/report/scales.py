"""Axes: the range that a measure is drawn in, and round numbers to mark on it."""

import math
from typing import NamedTuple

import numpy as np

from risorius.arrays import Floats

_TIME_STEPS_S = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1200, 1800, 3600, 14400)


class Scale(NamedTuple):
    """Takes values from `low` to `high` to places from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    def at(self, value: float | Floats) -> Floats:
        share = (np.asarray(value, float) - self.low) / ((self.high - self.low) or 1)
        places: Floats = np.round(self.start + share * (self.end - self.start), 1)
        return places

    def ticks(self, step: float) -> list[float]:
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return [round(n * step, 9) for n in range(first, last + 1)]

    def time_ticks(self, most: int) -> list[float]:
        least = (self.high - self.low) / most
        return self.ticks(next((step for step in _TIME_STEPS_S if step >= least), least))


def round_range(low: float, high: float, most: int) -> tuple[float, float, float]:
    """Round bounds around `low` and `high`, and the step of about `most` ticks between them."""
    least = (high - low) / most
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
    return math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step, step


def points(xs: Floats, ys: Floats) -> str:
    """For an SVG path."""
    return " ".join(map("{:g} {:g}".format, xs.tolist(), ys.tolist()))
