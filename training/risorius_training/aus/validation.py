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
    dataset = trainer.dataset
    predictions = np.full((len(variants), *dataset.corpus.codes.shape), np.nan, np.float32)
    scored = np.setdiff1d(folds, TRAIN_ONLY)
    for number, fold in enumerate(scored, 1):
        fitted = trainer.fit(variants, folds != fold, f"Fold {number} of {len(scored)}")
        if not fitted:
            continue
        rows = np.flatnonzero(folds == fold)
        regressors = [one.regressor for own in fitted.values() for one in own]
        values = predict(regressors, dataset.descriptors, trainer.encoder, rows)
        columns = [dataset.corpus.targets.index(name) for name in fitted]
        by_variant = values.reshape(len(rows), len(columns), -1).transpose(2, 0, 1)
        predictions[:, rows[:, None], columns] = by_variant
    return predictions
