"""Nadaraya-Watson kernel regression in each target's learned space (Nicolle 2016, equation 1)."""

from typing import NamedTuple

import numpy as np

from risorius.arrays import Floats, Ints
from risorius.features import FRONT_END, N_MEASURES, learned_ids
from risorius.features.candidates import learned_features, select
from risorius.features.learned import fits_descriptor
from risorius.features.triplets import TRIPLETS
from risorius.jit import kernel
from risorius_models.bundle import Bundle, BundleError


class Prediction(NamedTuple):
    values: Floats  # (n_targets,)
    distances: Floats  # Squared, to each target's nearest reference.
    learned: Floats  # The encoder's outputs.
    uncalibrated: Floats | None  # The same without a correction, if they were had on the way.


class Correction(NamedTuple):
    """What calibration does to one person's faces."""

    offset: Floats  # Added to the descriptor.
    gain: Floats | float = 1.0  # With `bias`, applied to the outputs of an encoder with vision.
    bias: Floats | float = 0.0


class Predictor:
    """All of a bundle's regressors, packed so that one call of a kernel runs them."""

    def __init__(self, bundle: Bundle) -> None:
        _check_fits(bundle)
        regressors = list(bundle.regressors.values())
        self._encoder = bundle.encoder
        self._features = np.concatenate([r.features for r in regressors])
        self._mean = np.concatenate([r.mean for r in regressors])
        self._sizes = np.array([(*r.projection.shape, len(r.labels)) for r in regressors])
        self._projections = np.concatenate([(r.projection / r.scale).ravel() for r in regressors])
        self._tables = np.concatenate(
            [_table(r.references, r.labels, r.weights).ravel() for r in regressors]
        )

    def __call__(self, descriptor: Floats, correction: Correction | None = None) -> Prediction:
        seen = descriptor[None]
        shifted = seen if correction is None else seen + correction.offset
        uncalibrated = None
        if correction and self._encoder and not self._encoder.vision:
            learned = learned_features(self._encoder, shifted)
        else:
            learned = learned_features(self._encoder, seen)
            uncalibrated = learned[0]
            if correction:
                learned = learned * correction.gain + correction.bias
        features = select(shifted, learned, self._features, TRIPLETS)[0]
        values, distances = _predict_all(
            features - self._mean, self._sizes, self._projections, self._tables
        )
        return Prediction(values, distances, learned[0], uncalibrated)


def _check_fits(bundle: Bundle) -> None:
    if bundle.front_end != FRONT_END:
        raise BundleError(
            f"the bundle was trained on front end {bundle.front_end!r}; this one is {FRONT_END!r}"
        )
    known = learned_ids(bundle.encoder).stop
    features = [r.features for r in bundle.regressors.values()]
    fits = len(bundle.rest) == N_MEASURES and (
        not bundle.encoder or fits_descriptor(bundle.encoder)
    )
    if not features or not fits:
        raise BundleError(f"a bundle needs targets, and descriptors of {N_MEASURES} measures")
    if any(((ids < 0) | (ids >= known)).any() for ids in features):
        raise BundleError(f"the bundle selects features outside 0 to {known - 1}")


def kernel_regression(
    points: Floats, references: Floats, labels: Floats, weights: Floats
) -> Floats:
    """sum(k * labels) / sum(k) at each point, with k = weights * exp(-|point - references|^2)."""
    table = _table(references, labels, weights)
    return _regress_each(np.ascontiguousarray(points, np.float32), table)


def _table(references: Floats, labels: Floats, weights: Floats) -> Floats:
    """A row for each coordinate, then the labels and the weights, so that loops vectorise."""
    return np.ascontiguousarray(np.vstack([references.T, labels, weights]), np.float32)


@kernel
def exp_negative(x: float) -> float:
    """exp(-x) for x >= 0, to 1e-5 of its value, levelling off at 32. Unlike exp, it vectorises."""
    one = np.float32(1)
    t = np.float32(min(x, np.float32(32))) * np.float32(-1 / 32)  # type: ignore[arg-type]
    e = one
    for order in range(9, 0, -1):
        e = one + e * t * np.float32(1 / order)
    for _ in range(5):
        e = e * e
    return e  # type: ignore[return-value]


@kernel
def _regress(point: Floats, table: Floats) -> tuple[float, float]:
    """The prediction at one point, and its squared distance to the nearest reference."""
    n = table.shape[1]
    squared = np.zeros(n, np.float32)
    for k in range(len(point)):
        row, centre = table[k], min(max(point[k], np.float32(-1e15)), np.float32(1e15))
        for j in range(n):
            squared[j] += (row[j] - centre) ** 2
    # Floats that are not negative sort as their bits do, and a minimum of integers vectorises.
    bits = squared.view(np.int32)
    lowest = bits[0]
    for j in range(n):
        lowest = min(lowest, bits[j])
    nearest = np.int32(lowest).view(np.float32)

    labels, weights = table[len(point)], table[len(point) + 1]
    total = mass = np.float32(0)
    for j in range(n):
        # Shifted so that a face far from every reference cannot give 0 / 0.
        weight = weights[j] * exp_negative(squared[j] - nearest)
        total += weight * labels[j]
        mass += weight
    return float(total / mass), float(nearest)


@kernel
def _regress_each(points: Floats, table: Floats) -> Floats:
    out = np.empty(len(points))
    for i in range(len(points)):
        out[i] = _regress(points[i], table)[0]
    return out


@kernel
def _predict_all(
    features: Floats, sizes: Ints, projections: Floats, tables: Floats
) -> tuple[Floats, Floats]:
    values, distances = np.empty(len(sizes)), np.empty(len(sizes))
    feature_at = projection_at = table_at = 0
    for target in range(len(sizes)):
        r, d, n = sizes[target, 0], sizes[target, 1], sizes[target, 2]
        point = np.zeros(r, np.float32)
        for k in range(r):
            for i in range(d):
                point[k] += projections[projection_at + k * d + i] * features[feature_at + i]
        table = tables[table_at : table_at + (r + 2) * n].reshape(r + 2, n)
        values[target], distances[target] = _regress(point, table)
        feature_at += d
        projection_at += r * d
        table_at += (r + 2) * n
    return values, distances
