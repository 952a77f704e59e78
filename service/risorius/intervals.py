"""Intervals that resample people, as frames and trials of one person are not independent."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from risorius.arrays import Floats, Ints

N_RESAMPLES = 200


def interval(
    statistic: Callable[[Ints], ArrayLike],
    people: ArrayLike,
    *,
    n_resamples: int = N_RESAMPLES,
    seed: int = 0,
) -> tuple[Floats, Floats]:
    """The 95% percentile interval of `statistic(rows)` when people are drawn with replacement.

    Draws that leave the statistic undefined are passed over. With one person the interval is NaN.
    """
    names, codes = np.unique(np.asarray(people), return_inverse=True)
    rows = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    draws = np.random.default_rng(seed).integers(len(names), size=(n_resamples, len(names)))
    values = np.array([statistic(np.concatenate([rows[p] for p in draw])) for draw in draws], float)
    undefined = np.isnan(values).all(axis=0) | (len(names) < 2)
    bounds = np.nanpercentile(np.where(undefined, 0, values), [2.5, 97.5], axis=0)
    low, high = np.where(undefined, np.nan, bounds)
    return low, high
