"""Splitting and resampling by person. Frames of one person are never independent samples."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from risorius.arrays import Floats, Ints
from risorius.errors import BadOption


def person_folds(people: ArrayLike, n_folds: int, seed: int = 0) -> Ints:
    """Each row's fold, from 0. People are dealt out at random, whatever the order of the rows."""
    names, codes = np.unique(np.asarray(people), return_inverse=True)
    if not 2 <= n_folds <= len(names):
        raise BadOption(
            f"cannot split {len(names)} people into {n_folds} folds; "
            "there must be 2 folds or more, and a person for each"
        )
    return (np.random.default_rng(seed).permutation(len(names)) % n_folds)[codes]


def interval(
    statistic: Callable[[Ints], ArrayLike],
    people: ArrayLike,
    *,
    n_resamples: int = 200,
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
