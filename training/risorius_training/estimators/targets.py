"""From face descriptors and one target's labels to a regressor that a bundle can hold."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from risorius.arrays import Floats, Ints
from risorius.features import compute_features, learned_ids
from risorius.pipeline.regression import kernel_regression
from risorius_models.bundle import Encoder, Regressor
from risorius_training.estimators.irkr import IRKR
from risorius_training.estimators.mlkr import LassoMLKR
from risorius_training.estimators.selection import FeatureTable

_CHUNK = 1024  # Frames predicted at a time.


class Descriptors(Protocol):
    """An array, or a store on disk from which rows can be picked."""

    def __len__(self) -> int: ...
    def __getitem__(self, rows: Ints, /) -> Floats: ...


def draw_rows(labels: Floats, n_samples: int, seed: int) -> tuple[Ints, Floats]:
    """Half inactive frames (label 0) and half active ones; NaN is neither.

    Where one kind runs short the other fills up. Also returns weights, of mean 1, under which the
    two kinds have the shares that they have among all the labels.
    """
    rng = np.random.default_rng(seed)
    kinds = np.flatnonzero(labels == 0), np.flatnonzero(np.abs(labels) > 0)
    rare, common = sorted(kinds, key=len)
    n_rare = min(len(rare), n_samples // 2)
    n_common = min(len(common), n_samples - n_rare)
    rows = np.concatenate([rng.permutation(rare)[:n_rare], rng.permutation(common)[:n_common]])
    weights = np.repeat([len(rare), len(common)], [n_rare, n_common]) / np.repeat(
        [n_rare, n_common], [n_rare, n_common]
    )
    order = np.argsort(rows)
    return rows[order], weights[order] * len(rows) / max(1, len(rare) + len(common))


class TrainingSample:
    """The frames drawn for one target. Several fits can share it, and its ranking of features."""

    def __init__(
        self,
        descriptors: Descriptors,
        labels: ArrayLike,
        people: ArrayLike,
        *,
        candidates: ArrayLike,
        encoder: Encoder | None = None,
        n_samples: int = 6000,
        seed: int = 0,
    ) -> None:
        labels, people = np.asarray(labels, dtype=float), np.asarray(people)
        if not len(descriptors) == len(labels) == len(people):
            raise ValueError(
                "expected a label and a person for each descriptor, got "
                f"{len(descriptors)} descriptors, {len(labels)} labels and {len(people)} people"
            )
        rows, self._weights = draw_rows(labels, n_samples, seed)
        if len(rows) < 2:
            raise ValueError(f"training needs at least 2 labelled frames, got {len(rows)}")
        self._labels, self._people, self._seed = labels[rows], people[rows], seed
        self._ids = ids = np.unique(np.asarray(candidates, dtype=np.int32))
        sample = np.asarray(descriptors[rows], dtype=np.float32)
        # The encoder runs once; everything else is cheaper to compute again than to keep.
        learned = np.isin(ids, learned_ids(encoder) if encoder else [])
        kept, place = compute_features(sample, ids[learned], encoder), np.cumsum(learned) - 1

        def columns(indices: Ints) -> Floats:
            is_kept = learned[indices]
            if not is_kept.any():
                return compute_features(sample, ids[indices])
            values = np.empty((len(sample), len(indices)), np.float32)
            values[:, is_kept] = kept[:, place[indices[is_kept]]]
            values[:, ~is_kept] = compute_features(sample, ids[indices[~is_kept]])
            return values

        self._table = FeatureTable(columns, len(ids))

    def fit(
        self, *, among: ArrayLike | None = None, start: ArrayLike = (), **parameters: Any
    ) -> IRKR:
        """`among` and `start` are ids of candidates; `parameters` are those of `IRKR`."""
        model = IRKR(start=self._columns_of(start), random_state=self._seed, **parameters)
        columns = None if among is None else np.unique(self._columns_of(among))
        return model.fit_table(self._table, self._labels, self._people, columns)

    def _columns_of(self, ids: ArrayLike) -> Ints:
        return np.searchsorted(self._ids, np.asarray(ids, dtype=np.int32))

    def regressor(
        self, model: IRKR, fit: LassoMLKR | None = None, *, prior_weights: bool = True
    ) -> Regressor:
        """Export the model, or one of its rounds, without the features that the Lasso removed."""
        fit = fit or model.estimator_
        used = np.flatnonzero(fit.components_.any(axis=0)) if fit.components_.any() else [0]
        return Regressor(
            features=self._ids[model.selected_[used]],
            mean=fit.mean_[used],
            scale=fit.scale_[used],
            projection=fit.components_[:, used],
            references=fit.references_,
            labels=self._labels,
            weights=self._weights if prior_weights else np.ones(len(self._labels)),
        )


def fit_regressor(
    descriptors: Descriptors,
    labels: ArrayLike,
    people: ArrayLike,
    *,
    candidates: ArrayLike,
    encoder: Encoder | None = None,
    start: ArrayLike = (),
    n_samples: int = 6000,
    prior_weights: bool = True,
    seed: int = 0,
    **parameters: Any,
) -> Regressor:
    """Run IRKR for one target; a NaN label is missing.

    `candidates` and `start` (the first round, always kept) are feature ids, and `parameters` go to
    `IRKR`. Only the drawn rows of `descriptors` are read, so it may be a memory map.
    """
    ids = np.union1d(candidates, start)
    sample = TrainingSample(
        descriptors, labels, people, candidates=ids, encoder=encoder, n_samples=n_samples, seed=seed
    )
    return sample.regressor(sample.fit(start=start, **parameters), prior_weights=prior_weights)


def project(regressor: Regressor, features: Floats) -> Floats:
    return np.asarray((features - regressor.mean) / regressor.scale @ regressor.projection.T)


def predict(
    regressors: Sequence[Regressor],
    descriptors: Descriptors,
    encoder: Encoder | None = None,
    rows: Ints | None = None,
) -> Floats:
    """Predictions (rows, regressors) frame by frame: no calibration, no smoothing."""
    rows = np.arange(len(descriptors)) if rows is None else rows
    ids = np.unique(np.concatenate([regressor.features for regressor in regressors]))
    predictions = np.empty((len(rows), len(regressors)), np.float32)
    for first in range(0, len(rows), _CHUNK):
        chunk = slice(first, first + _CHUNK)
        features = compute_features(np.asarray(descriptors[rows[chunk]], np.float32), ids, encoder)
        for column, model in enumerate(regressors):
            points = project(model, features[:, np.searchsorted(ids, model.features)])
            predictions[chunk, column] = kernel_regression(
                points, model.references, model.labels, model.weights
            )
    return predictions
