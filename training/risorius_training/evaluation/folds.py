"""Splitting by person. Frames of one person are never independent samples."""

import numpy as np
from numpy.typing import ArrayLike

from risorius.arrays import Ints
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
