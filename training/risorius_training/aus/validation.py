"""Predictions for people whom the model has not seen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from risorius.arrays import Floats, Ints
from risorius.errors import BadOption
from risorius_training.aus.fitting import Trainer, Variant
from risorius_training.corpora import Corpus
from risorius_training.corpora.corpus import TRAIN_ONLY
from risorius_training.estimators import predict
from risorius_training.evaluation.folds import person_folds


class Folds(NamedTuple):
    of_row: Ints
    description: str


def choose_folds(corpus: Corpus, folds: str, seed: int) -> Folds:
    """A number of folds, or a split's name. Where the corpus has customary ones, those."""
    people = [item.person for item in corpus.items]
    split = corpus.splits.get(folds.lower(), {})
    if split.keys() >= set(people) and len({split[person] for person in people}) > 1:
        name = "three folds" if folds == "3" else f"{folds.upper()} split"
        return Folds(np.array([split[p] for p in people]), f"the corpus's customary {name}")
    if not folds.isdecimal():
        raise BadOption(
            f"folds should be a number, or fera for BP4D's odd and even people, got {folds!r}"
        )
    description = f"{int(folds)} person-independent folds, drawn with seed {seed}"
    return Folds(person_folds(people, int(folds), seed), description)


def cross_validate(trainer: Trainer, variants: Sequence[Variant], folds: Ints) -> Floats:
    """(variants, rows, targets): each row as predicted without its fold, or NaN if it never is."""
    shape = len(variants), *trainer.dataset.corpus.codes.shape
    predictions, scored = np.full(shape, np.nan, np.float32), np.setdiff1d(folds, TRAIN_ONLY)
    for number, fold in enumerate(scored, 1):
        rows, description = folds == fold, f"Fold {number} of {len(scored)}"
        predictions[:, rows] = predict_fold(trainer, variants, ~rows, rows, description)
    return predictions


def predict_fold(
    trainer: Trainer,
    variants: Sequence[Variant],
    training: Floats,
    tested: Floats,
    description: str,
) -> Floats:
    """(variants, tested rows, targets), from two masks of rows."""
    dataset, rows = trainer.dataset, np.flatnonzero(tested)
    predictions = np.full((len(rows), len(dataset.corpus.targets), len(variants)), np.nan)
    if fitted := trainer.fit(variants, training, description):
        regressors = [one.regressor for own in fitted.values() for one in own]
        values = predict(regressors, dataset.descriptors, trainer.encoder, rows)
        columns = [dataset.corpus.targets.index(name) for name in fitted]
        predictions[:, columns] = values.reshape(len(rows), len(columns), -1)
    return predictions.transpose(2, 0, 1)
