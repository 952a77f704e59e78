"""From face descriptors and one target's labels to a regressor that a bundle can hold."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from risorius.arrays import Floats, Ints
from risorius.features import HOG_IDS, compute_features
from risorius.features.candidates import learned_features, select
from risorius.features.triplets import TRIPLETS
from risorius.pipeline.regression import kernel_regression
from risorius_models.bundle import Encoder, Regressor
from risorius_training.estimators.irkr import IRKR
from risorius_training.estimators.mlkr import LassoMLKR
from risorius_training.estimators.selection import FeatureTable

_CHUNK = 512  # Frames read at a time.


class Descriptors(Protocol):
    """An array, or a store on disk from which rows can be picked."""

    def __len__(self) -> int: ...
    def __getitem__(self, rows: Ints, /) -> Floats: ...


def in_chunks(descriptors: Descriptors, rows: Ints | None = None) -> Iterator[Floats]:
    rows = np.arange(len(descriptors)) if rows is None else rows
    for first in range(0, len(rows), _CHUNK):
        yield np.asarray(descriptors[rows[first : first + _CHUNK]], np.float32)


def features_of(descriptors: Descriptors, learned: Floats, ids: Ints, rows: Ints) -> Floats:
    """`compute_features` of these rows, where the encoder's outputs are `learned` already."""
    if ids.min() >= HOG_IDS.stop:
        return np.asarray(learned[np.ix_(rows, ids - HOG_IDS.stop)])
    return select(descriptors[rows], learned[rows], ids, TRIPLETS)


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
    """The frames drawn for one target. Several fits can share it, and its ranking of features.

    `learned` holds the encoder's outputs for every descriptor, where they are at hand.
    """

    def __init__(
        self,
        descriptors: Descriptors,
        labels: ArrayLike,
        people: ArrayLike,
        *,
        candidates: ArrayLike,
        encoder: Encoder | None = None,
        learned: Floats | None = None,
        n_samples: int = 6000,
        seed: int = 0,
    ) -> None:
        labels, people = np.asarray(labels, dtype=float), np.asarray(people)
        if not len(descriptors) == len(labels) == len(people):
            raise ValueError(
                "expected a label and a person for each descriptor, got "
                f"{len(descriptors)} descriptors, {len(labels)} labels and {len(people)} people"
            )
        rows, self.weights = draw_rows(labels, n_samples, seed)
        self.rows = rows
        if len(rows) < 2:
            raise ValueError(f"training needs at least 2 labelled frames, got {len(rows)}")
        self.labels, self.people, self._seed = labels[rows], people[rows], seed
        self._ids = np.unique(np.asarray(candidates, dtype=np.int32))
        self._descriptors, self._encoder, self._learned = descriptors, encoder, learned

    @cached_property
    def _table(self) -> FeatureTable:
        sample, ids = np.ascontiguousarray(self._descriptors[self.rows], np.float32), self._ids
        # The encoder runs once; everything else is cheaper to compute again than to keep.
        if self._learned is None:
            learned = learned_features(self._encoder if ids[-1] >= HOG_IDS.stop else None, sample)
        else:
            learned = self._learned[self.rows]
        if not 0 <= ids[0] <= ids[-1] < HOG_IDS.stop + learned.shape[1]:
            raise ValueError(f"there are no features with ids from {ids[0]} to {ids[-1]}")
        return FeatureTable(
            lambda columns: select(sample, learned, ids[columns], TRIPLETS), len(ids)
        )

    def fit(
        self, *, among: ArrayLike | None = None, start: ArrayLike = (), **parameters: Any
    ) -> IRKR:
        """`among` and `start` are ids of candidates; `parameters` are those of `IRKR`."""
        model = IRKR(start=self._columns_of(start), random_state=self._seed, **parameters)
        columns = None if among is None else np.unique(self._columns_of(among))
        return model.fit_table(self._table, self.labels, self.people, columns)

    def _columns_of(self, ids: ArrayLike) -> Ints:
        return np.searchsorted(self._ids, np.asarray(ids, dtype=np.int32))

    def regressor(
        self, model: IRKR, fit: LassoMLKR | None = None, *, prior_weights: bool = True
    ) -> Regressor:
        """Export the model, without the features that the Lasso removed.

        `fit` may be one of its rounds, if nobody was held out of those.
        """
        fit = fit or model.estimator_
        used = np.flatnonzero(fit.components_.any(axis=0)) if fit.components_.any() else [0]
        return Regressor(
            features=self._ids[model.selected_[used]],
            mean=fit.mean_[used],
            scale=fit.scale_[used],
            projection=fit.components_[:, used],
            references=fit.references_,
            labels=self.labels,
            weights=self.weights if prior_weights else np.ones(len(self.labels)),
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
    for number, values in enumerate(in_chunks(descriptors, rows)):
        chunk = slice(number * _CHUNK, (number + 1) * _CHUNK)
        features = compute_features(values, ids, encoder)
        for column, model in enumerate(regressors):
            points = project(model, features[:, np.searchsorted(ids, model.features)])
            predictions[chunk, column] = kernel_regression(
                points, model.references, model.labels, model.weights
            )
    return predictions
