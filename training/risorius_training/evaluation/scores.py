"""Tables of scores over concatenated predictions, as plain JSON values."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from risorius.arrays import Floats, Ints
from risorius_training.corpora import CorpusError
from risorius_training.corpora.corpus import is_au
from risorius_training.corpora.dataset import Dataset
from risorius_training.evaluation import metrics
from risorius_training.evaluation.intervals import interval
from risorius_training.reports.sections import plain

METRICS = {
    "rmse": metrics.rmse,
    "mse": metrics.mse,
    "cc": metrics.cc,
    "icc": metrics.icc,
    "ccc": metrics.ccc,
    "r_auc": metrics.r_auc,
}
TITLES = dict(zip(METRICS, ("RMSE", "MSE", "CC", "ICC(3,1)", "CCC", "r-AUC"), strict=True))


def scored_pairs(labels: Floats, predictions: Floats) -> tuple[Floats, Floats]:
    known = ~np.isnan(labels + predictions)
    return labels[known], predictions[known]


def score_matrix(labels: Floats, predictions: Floats, names: Sequence[str]) -> Floats:
    """(targets + 1, metrics). The last row is the mean over the targets that have a score."""
    table = np.full((labels.shape[1], len(names)), np.nan)
    for row, columns in zip(table, zip(labels.T, predictions.T, strict=True), strict=True):
        truth, prediction = scored_pairs(*columns)
        if len(truth):
            row[:] = [_score(name, truth, prediction) for name in names]
    return np.vstack([table, np.ma.masked_invalid(table).mean(axis=0).filled(np.nan)])


def _score(name: str, truth: Floats, prediction: Floats) -> float:
    if name not in ("rmse", "mse") and np.ptp(truth) == 0:
        return math.nan  # There is nothing to agree with.
    value = METRICS[name](truth, prediction)
    return 0.0 if math.isnan(value) else value  # A constant prediction must not leave the mean.


def estimates(values: Floats, low: Floats, high: Floats) -> list[dict[str, float | None]]:
    keys = "value", "low", "high"
    return [
        dict(zip(keys, map(plain, t), strict=True)) for t in zip(values, low, high, strict=True)
    ]


def score_table(dataset: Dataset, predictions: Floats, seed: int = 0) -> dict[str, Any]:
    """Every metric for every target and for their mean, with 95% intervals over people."""
    scored = ~np.isnan(dataset.corpus.labels + predictions).all(axis=1)
    if not scored.any():
        raise CorpusError("no frame can be scored: a target needs labels from people in two folds")
    labels, predictions = dataset.corpus.labels[scored], predictions[scored]

    def statistic(rows: Ints) -> Floats:
        return score_matrix(labels[rows], predictions[rows], list(METRICS))

    bounds = interval(statistic, dataset.people[scored], seed=seed)
    *per_target, mean = (
        dict(zip(METRICS, estimates(*row), strict=True))
        for row in zip(statistic(np.arange(len(labels))), *bounds, strict=True)
    )
    targets: dict[str, dict[str, Any]] = {}
    for column, (name, scores) in enumerate(zip(dataset.corpus.targets, per_target, strict=True)):
        truth, prediction = scored_pairs(labels[:, column], predictions[:, column])
        if len(truth):
            aucs = metrics.threshold_aucs(truth, prediction) if is_au(name) else {}
            targets[name] = {"frames": len(truth), "active": int(np.count_nonzero(truth))}
            targets[name] |= scores | {"aucs": {str(t): plain(area) for t, area in aucs.items()}}
    people = len(np.unique(dataset.people[scored]))
    return {"people": people, "targets": targets, "mean": mean}
