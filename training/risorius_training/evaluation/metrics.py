"""Scores of a prediction against the truth. Each takes `(truth, prediction)`.

A score that the data leaves undefined, such as a correlation with a constant, is NaN.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import mannwhitneyu, rankdata
from sklearn.metrics import mean_squared_error

from risorius.arrays import Floats, Ints


def _pair(truth: ArrayLike, prediction: ArrayLike) -> tuple[Floats, Floats]:
    first, second = np.asarray(truth, dtype=float), np.asarray(prediction, dtype=float)
    if first.ndim != 1 or first.shape != second.shape or not len(first):
        raise ValueError(
            f"expected two non-empty vectors of one length, got {first.shape} and {second.shape}"
        )
    if not (np.isfinite(first).all() and np.isfinite(second).all()):
        raise ValueError("expected finite values; leave out the samples that are missing")
    return first, second


def _ratio(numerator: float, denominator: float) -> float:
    return float(numerator / denominator) if denominator > 0 else math.nan


def _covariance(columns: ArrayLike) -> Floats:
    """Between columns, divided by n. A constant column gives exact zeros, not rounding error."""
    shifted = np.asarray(columns, dtype=float)
    return np.cov(shifted - shifted[0], rowvar=False, bias=True)


def mse(truth: ArrayLike, prediction: ArrayLike) -> float:
    return float(mean_squared_error(*_pair(truth, prediction)))


def rmse(truth: ArrayLike, prediction: ArrayLike) -> float:
    return math.sqrt(mse(truth, prediction))


def cc(truth: ArrayLike, prediction: ArrayLike) -> float:
    """Pearson's correlation coefficient."""
    covariance = _covariance(np.column_stack(_pair(truth, prediction)))
    return _ratio(covariance[0, 1], math.sqrt(covariance[0, 0] * covariance[1, 1]))


def ccc(truth: ArrayLike, prediction: ArrayLike) -> float:
    """Lin's concordance: 2 cov / (var + var + squared difference of the means)."""
    truth, prediction = _pair(truth, prediction)
    covariance = _covariance(np.column_stack([truth, prediction]))
    return _ratio(2 * covariance[0, 1], covariance.trace() + np.mean(truth - prediction) ** 2)


def icc(truth: ArrayLike, prediction: ArrayLike) -> float:
    """ICC(3,1), with the truth and the prediction as the two judges."""
    return icc_of_ratings(np.column_stack(_pair(truth, prediction)))


def icc_of_ratings(ratings: ArrayLike) -> float:
    """Shrout and Fleiss's ICC(3,1) of a table with a row per target and a column per judge.

    Their (BMS - EMS) / (BMS + (k - 1) EMS) is the judges' mean covariance over their mean variance.
    """
    covariance = _covariance(ratings)
    return _ratio(covariance.sum() - covariance.trace(), (len(covariance) - 1) * covariance.trace())


def auc(truth: ArrayLike, prediction: ArrayLike) -> float:
    """The area under the ROC curve; `truth` is true or false, 1 or 0."""
    truth, prediction = _pair(truth, prediction)
    if not np.isin(truth, (0, 1)).all():
        raise ValueError("the truth of an AUC is 0 or 1; for intensities use r_auc")
    if not np.ptp(truth):
        return math.nan
    # A share of Mann and Whitney's U, which is several times as quick as `roc_auc_score`.
    higher, lower = prediction[truth == 1], prediction[truth == 0]
    wins = mannwhitneyu(higher, lower, method="asymptotic").statistic
    return float(wins / (len(higher) * len(lower)))


def threshold_aucs(
    truth: ArrayLike, prediction: ArrayLike, thresholds: ArrayLike = (0.5, 1.5, 2.5, 3.5, 4.5)
) -> dict[float, float]:
    """The AUC of `truth >= threshold`, for each threshold with samples on both sides."""
    truth, prediction = _pair(truth, prediction)
    areas = {float(t): auc(truth >= t, prediction) for t in np.asarray(thresholds, float)}
    return {threshold: area for threshold, area in areas.items() if not math.isnan(area)}


def r_auc(truth: ArrayLike, prediction: ArrayLike) -> float:
    """Nicolle's regression AUC: the AUC averaged over every threshold in the truth's range.

    The integral is exact for any labels. For whole-numbered intensities it is the mean of
    `threshold_aucs`.
    """
    truth, prediction = _pair(truth, prediction)
    order = np.argsort(-truth)
    gaps = -np.diff(truth[order])  # A threshold in gap i has the i + 1 highest labels above it.
    above = np.arange(1.0, len(truth))
    wins = np.cumsum(rankdata(prediction)[order])[:-1] - above * (above + 1) / 2
    return _ratio(gaps @ (wins / (above * (len(truth) - above))), gaps.sum())


def f1(coded: Floats, read: Floats) -> float:
    """Of two boolean vectors. NaN if nothing is coded: then there is nothing to find."""
    return (
        _ratio(2 * float(np.sum(coded & read)), coded.sum() + read.sum())
        if coded.any()
        else math.nan
    )


def facs_agreement(coded: Floats, read: Floats) -> float:
    """Of two boolean tables (frames, AUs): the FACS manual's index, averaged over the frames.

    It is twice the AUs that both list over all that either lists. Frames with none do not count.
    """
    listed = coded.sum(axis=1) + read.sum(axis=1)
    shares = 2 * (coded & read).sum(axis=1)[listed > 0] / listed[listed > 0]
    return _ratio(shares.sum(), len(shares))


def recalls(truth: Ints, chosen: Ints, n_classes: int) -> Floats:
    """Each class's recall, and last their mean: the balanced accuracy. NaN for an absent class."""
    counts = np.ma.masked_equal(np.bincount(truth, minlength=n_classes), 0)
    shares = np.bincount(truth[truth == chosen], minlength=n_classes) / counts
    return np.append(shares.filled(np.nan), shares.mean())
