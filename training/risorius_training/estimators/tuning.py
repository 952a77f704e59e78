"""Tuning a finished regressor to a few people's labels, without losing what it knows.

The references stay. Each face is moved along the line on which their labels rise, by an amount
that is linear in its features. No move at all is the old regressor, and a ridge penalty, chosen on
people left out, holds the move to what the labels can show.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from sklearn.metrics import pairwise_distances_argmin_min
from sklearn.model_selection import GroupKFold

from risorius.arrays import Floats, Ints
from risorius.pipeline.regression import kernel_regression
from risorius_models.bundle import Regressor
from risorius_training.estimators.targets import project

_MOVES = np.linspace(-1, 1, 41)  # As shares of the labels' range.
_PENALTIES = (1000.0, 200.0, 40.0, 8.0, 1.0)  # For one person; they fall as 1 / people.
_OWN_LEEWAY = 3.0  # Coders differ most in where an AU begins and how fast it rises.
_WELL_SHOWN = 0.5  # A share of a feature's spread.
_FOLDS = 5
_FAR = 2.0  # A squared distance.
_MOST_OUTPOSTS = 200


class TuningInputs(NamedTuple):
    """The features that a model's regressors read, with their spread over all that trained it.

    Their spread in a small corpus would magnify the movements that it happens to lack.
    """

    ids: Ints
    scale: Floats

    @classmethod
    def of(cls, regressors: Iterable[Regressor]) -> "TuningInputs":
        pairs = np.concatenate([np.c_[r.features, r.scale] for r in regressors])
        ids, places = np.unique(pairs[:, 0].astype(np.int32), return_inverse=True)
        np.maximum.at(scale := np.zeros(len(ids)), places, pairs[:, 1])
        return cls(ids, scale)


class Tuned(NamedTuple):
    regressor: Regressor  # The old one itself, unless a move helps people who were left out.
    left_out: Floats  # Each sample's prediction without its person.


def concordance(labels: Floats, predictions: Floats, weights: Floats) -> tuple[float, Floats]:
    """Lin's CCC and its gradient. Unlike squared error, it does not reward timid predictions."""
    shares = weights / weights.sum()
    truth, guess = labels - shares @ labels, predictions - shares @ labels
    total = shares @ (truth**2 + guess**2) + 1e-9
    value = 2 * shares @ (truth * guess) / total
    return float(value), 2 * shares * (truth - value * guess) / total


@dataclass(frozen=True)
class _Problem:
    columns: Floats  # (samples, terms)
    curves: Floats  # (samples, moves): what each sample would read after each move.
    labels: Floats
    weights: Floats

    def rows(self, rows: Ints) -> "_Problem":
        return _Problem(*(array[rows] for array in vars(self).values()))

    def read(self, terms: Floats) -> tuple[Floats, Floats]:
        """The predictions, and their slopes against the move."""
        step = _MOVES[1] - _MOVES[0]
        place = (self.columns @ terms - _MOVES[0]) / step
        inside = place.clip(0, len(_MOVES) - 1 - 1e-9)
        rows, below = np.arange(len(place)), inside.astype(int)
        low = self.curves[rows, below]
        rise = self.curves[rows, below + 1] - low
        return low + (inside - below) * rise, (place == inside) * rise / step

    def solve(self, penalty: float) -> Floats:
        def objective(terms: Floats) -> tuple[float, Floats]:
            predictions, slopes = self.read(terms)
            value, gradient = concordance(self.labels, predictions, self.weights)
            pull = (gradient * slopes) @ self.columns
            return float(penalty * terms @ terms) - value, 2 * penalty * terms - pull

        start, options = np.zeros(self.columns.shape[1]), {"maxiter": 40, "ftol": 1e-5}
        return np.asarray(
            minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x
        )


def tune(
    old: Regressor,
    inputs: TuningInputs,
    values: Floats,
    labels: Floats,
    weights: Floats,
    people: Ints,
) -> Tuned:
    """`values` holds each sample's `inputs`, which include the features of `old`."""
    own = np.searchsorted(inputs.ids, old.features)
    points = project(old, values[:, own])
    rise = _line_of_rise(old)
    curves = np.column_stack([_read(old, points + move * rise) for move in _MOVES])
    unmoved = curves[:, len(_MOVES) // 2]
    n_people = len(np.unique(people))
    if n_people < 2 or not rise.any():
        return Tuned(old, unmoved)

    # The terms of a move, as a matrix over the features: each of them, and the old reading.
    mean = values.mean(axis=0)
    projection = np.zeros((len(old.projection), len(inputs.ids)))
    np.add.at(projection.T, own, (old.projection / old.scale).T)
    reading = rise @ projection / (rise @ rise)
    reading *= _OWN_LEEWAY / (np.linalg.norm(reading * inputs.scale) or 1)
    # What a feature does when it is high cannot be learned from faces in which it never is.
    shown = np.minimum(values.std(axis=0) / inputs.scale / _WELL_SHOWN, 1) ** 2
    mixture = np.column_stack([np.diag(shown / inputs.scale), reading])
    columns = np.column_stack([(values - mean) @ mixture, np.full(len(values), _OWN_LEEWAY)])
    problem = _Problem(columns, curves, labels, weights)

    trials = np.tile(unmoved, (1 + len(_PENALTIES), 1))
    for train, test in GroupKFold(min(_FOLDS, n_people)).split(labels, groups=people):
        training, testing = problem.rows(train), problem.rows(test)
        if np.ptp(training.labels):
            count = len(np.unique(people[train]))
            trials[1:, test] = [testing.read(training.solve(p / count))[0] for p in _PENALTIES]
    if not (chosen := _safest_near_best(trials, labels, weights, people)):
        return Tuned(old, unmoved)

    *terms, bias = problem.solve(_PENALTIES[chosen - 1] / n_people)
    projection += np.outer(rise, mixture @ terms)
    centre = project(old, mean[own]) + _OWN_LEEWAY * bias * rise
    moved = replace(
        old,
        features=inputs.ids,
        mean=mean,
        scale=inputs.scale,
        projection=projection * inputs.scale,
        references=old.references - centre,
    )
    return Tuned(_with_outposts(moved, project(moved, values)), trials[chosen])


def _read(regressor: Regressor, points: Floats) -> Floats:
    return kernel_regression(points, regressor.references, regressor.labels, regressor.weights)


def _line_of_rise(regressor: Regressor) -> Floats:
    """From the references of the lowest label to those of the highest, by least squares."""
    labels = regressor.labels - regressor.labels.mean(dtype=float)
    return np.asarray(np.ptp(labels) * labels @ regressor.references / (labels @ labels or 1))


def _safest_near_best(trials: Floats, labels: Floats, weights: Floats, people: Ints) -> int:
    """The first trial that is within a standard error of the best, by a jackknife over people."""

    def scores(rows: Floats) -> Floats:
        return np.array([concordance(labels[rows], own[rows], weights[rows])[0] for own in trials])

    whole = scores(np.ones(len(labels), bool))
    parts = np.array([scores(people % 30 != part) for part in np.unique(people % 30)])
    lags = parts[:, [whole.argmax()]] - parts
    error = np.sqrt((len(parts) - 1) * lags.var(axis=0))
    return int(np.argmax(whole >= whole.max() - error))


def _with_outposts(regressor: Regressor, points: Floats) -> Regressor:
    """Add faint references where faces were moved past the others, lest they be `unfamiliar`."""
    distances = pairwise_distances_argmin_min(points, regressor.references)[1]
    outposts = np.unique(points[distances**2 > _FAR].round(), axis=0)[:_MOST_OUTPOSTS]
    if not len(outposts):
        return regressor
    return replace(
        regressor,
        references=np.vstack([regressor.references, outposts]),
        labels=np.r_[regressor.labels, _read(regressor, outposts)],
        weights=np.r_[regressor.weights, np.full(len(outposts), regressor.weights.min())],
    )
