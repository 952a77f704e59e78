"""Statistics that may meet an empty group, and their intervals."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata

from risorius.arrays import Floats, Ints
from risorius.intervals import interval
from risorius_training.evaluation import metrics
from risorius_training.reports.sections import Estimate

__all__ = ["Estimate", "auc", "estimate", "pearson", "spearman"]


def auc(higher: Floats, lower: Floats) -> float:
    if not len(higher) or not len(lower):
        return np.nan
    return metrics.auc(np.repeat([1, 0], [len(higher), len(lower)]), np.r_[higher, lower])


def pearson(a: Floats, b: Floats) -> float:
    return metrics.cc(a, b) if len(a) > 1 else np.nan


def spearman(a: Floats, b: Floats) -> float:
    return pearson(rankdata(a), rankdata(b))


def estimate(statistic: Callable[[Ints], list[float]], people: ArrayLike) -> list[Estimate]:
    """Each part of `statistic(rows)`, and last the mean of the parts that are defined."""
    every_row = np.arange(np.size(people))
    defined = np.isfinite(statistic(every_row))
    if not defined.any():
        return [Estimate()] * (len(defined) + 1)

    def with_mean(rows: Ints) -> Floats:
        parts = np.array(statistic(rows))
        return np.append(parts, parts[defined].mean())

    low, high = interval(with_mean, people)
    return [Estimate(*row) for row in np.c_[with_mean(every_row), low, high].tolist()]
