"""Adapting without retraining: new frames join the references (Nicolle 2016, section 4)."""

from dataclasses import replace

import numpy as np

from risorius.arrays import Floats, Ints
from risorius.features import compute_features
from risorius.pipeline.regression import kernel_regression
from risorius_models.bundle import Bundle, Regressor
from risorius_training.aus import cards
from risorius_training.aus.base import output_for, with_grades
from risorius_training.aus.presets import FRAME_WEIGHT
from risorius_training.corpora.corpus import UNGRADED
from risorius_training.corpora.dataset import Dataset
from risorius_training.estimators.targets import draw_rows, in_chunks, project
from risorius_training.evaluation.scores import CODED, Readings

_MOST_FRAMES = 2000  # Per target, since every reference costs time in every frame served.


class Adapter:
    """A new frame counts as `weight` old references, but all of them at most as all the old."""

    def __init__(self, bundle: Bundle, dataset: Dataset, weight: float = FRAME_WEIGHT) -> None:
        self._bundle, self._dataset, self._weight = bundle, dataset, weight
        targets = dataset.corpus.targets
        self._outputs = [output_for(bundle, name) or "" for name in targets]
        # Presence tells an intensity's regressor only that the AU is there, not that it is faint.
        borrowed = np.not_equal(self._outputs, targets) & (dataset.corpus.codes >= CODED)
        self._labels = with_grades(
            dataset, bundle, np.where(borrowed, UNGRADED, dataset.corpus.codes)
        )
        # Where both are coded, the intensities count, and they come first.
        self._columns = {name: self._outputs.index(name) for name in filter(None, self._outputs)}
        regressors = {name: bundle.regressors[name] for name in self._columns}
        ids = np.unique(np.concatenate([own.features for own in regressors.values()]))
        points: dict[str, list[Floats]] = {name: [] for name in regressors}
        for chunk in in_chunks(dataset.descriptors):
            features = compute_features(chunk, ids, bundle.encoder)
            for name, own in regressors.items():
                points[name].append(project(own, features[:, np.searchsorted(ids, own.features)]))
        self._points = {name: np.concatenate(parts) for name, parts in points.items()}

    def bundle(self, rows: Floats | bool = True) -> Bundle:
        """With the dataset's frames, or those in the mask `rows`, in each target that it labels."""
        old = self._bundle
        regressors = old.regressors | {name: self._adapted(name, rows) for name in self._columns}
        origins = dict.fromkeys(self._columns, "adapted")
        card = cards.derived(old, self._dataset, regressors, origins, keeps_affect=True)
        card["name"] = f"{old.card.get('name', old.id)}, adapted"
        return replace(old, regressors=regressors, card=card)

    def check(self) -> Readings:
        """Each half of the frames, as read after adapting on the other half."""
        values = np.full(self._labels.shape, np.nan)
        for column, name in enumerate(self._outputs):
            if name:
                first = halves(self._dataset.people, self._labels[:, self._columns[name]])
                for half in first, ~first:
                    own, points = self._adapted(name, ~half), self._points[name][half]
                    values[half, column] = kernel_regression(
                        points, own.references, own.labels, own.weights
                    )
        return Readings.of(values, self._outputs)

    def _adapted(self, name: str, rows: Floats | bool) -> Regressor:
        old = self._bundle.regressors[name]
        labels = np.where(rows, self._labels[:, self._columns[name]], np.nan)
        drawn, shares = draw_rows(labels, _MOST_FRAMES, seed=0)
        if not len(drawn):
            return old
        each = min(self._weight * old.weights.mean(), old.weights.sum() / len(drawn))
        return replace(
            old,
            references=np.vstack([old.references, self._points[name][drawn]]),
            labels=np.concatenate([old.labels, labels[drawn]]),
            weights=np.concatenate([old.weights, each * shares]),
        )


def halves(people: Ints, labels: Floats) -> Floats:
    """A mask with the earlier half of each person's resting frames, and of their active ones.

    Alternate frames of a video would be near twins. Odd frames go to each side in turn, so that
    both sides get both kinds even from one photo of each.
    """
    first = np.zeros(len(people), bool)
    for turn, kind in enumerate((labels == 0, np.abs(labels) > 0)):
        for person in np.unique(people[kind]):
            own = np.flatnonzero(kind & (people == person))
            first[own[: (len(own) + turn % 2) // 2]] = True
            turn += len(own) % 2
    return first
