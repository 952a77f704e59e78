"""A causal filter that steadies small changes and lets large ones through at once."""

import math

import numpy as np

from risorius.arrays import Floats
from risorius.jit import kernel

TIME_CONSTANT_S = 0.25


class Smoother:
    """Smooths one vector over time. A change of `jump` is halfway between noise and movement."""

    def __init__(self, jump: float) -> None:
        self._jump = jump
        self._state: Floats | None = None
        self._timestamp = 0.0

    def __call__(self, values: Floats, timestamp: float) -> Floats:
        if self._state is None:
            self._state = values.astype(np.float64)
        else:
            _step(self._state, values, timestamp - self._timestamp, self._jump)
        self._timestamp = timestamp
        return self._state


@kernel
def _step(state: Floats, values: Floats, elapsed_s: float, jump: float) -> None:
    """Close the share 1 - exp(-elapsed / tau) / (1 + (change / jump)^4) of each change."""
    kept = math.exp(-elapsed_s / TIME_CONSTANT_S)
    for i in range(len(state)):
        change = values[i] - state[i]
        state[i] += change * (1 - kept / (1 + (change / jump) ** 4))
