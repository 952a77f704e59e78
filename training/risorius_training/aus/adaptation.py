"""Adapting without retraining: new frames join the references (Nicolle 2016, section 4)."""

from dataclasses import replace

import numpy as np

from risorius.arrays import Floats
from risorius.features import compute_features
from risorius_models.bundle import Bundle
from risorius_training.aus.presets import FRAME_WEIGHT
from risorius_training.aus.validation import predict_with, shared_targets
from risorius_training.corpora.dataset import Dataset
from risorius_training.estimators.targets import draw_rows, project

_MOST_FRAMES = 2000  # Per target, since every reference costs time in every frame served.


def adapt(
    bundle: Bundle, dataset: Dataset, *, weight: float = FRAME_WEIGHT, rows: Floats | None = None
) -> Bundle:
    """Add the dataset's frames (or those in the mask `rows`) to each target that it labels.

    A new frame counts as `weight` old references, but all of them no more than the old together.
    """
    regressors = dict(bundle.regressors)
    for name, column in shared_targets(bundle, dataset).items():
        old = regressors[name]
        labels = np.where(True if rows is None else rows, dataset.corpus.labels[:, column], np.nan)
        drawn, shares = draw_rows(labels, _MOST_FRAMES, seed=0)
        if not len(drawn):
            continue
        features = compute_features(dataset.descriptors[drawn], old.features, bundle.encoder)
        each = min(weight * old.weights.mean(), old.weights.sum() / len(drawn))
        regressors[name] = replace(
            old,
            references=np.vstack([old.references, project(old, features)]),
            labels=np.concatenate([old.labels, labels[drawn]]),
            weights=np.concatenate([old.weights, each * shares]),
        )
    # The old scores were measured on other references.
    card = {key: value for key, value in bundle.card.items() if key != "scores"} | {
        "name": f"{bundle.card.get('name', bundle.id)}, adapted",
        "adapted": [*bundle.card.get("adapted", []), {"from": bundle.id, **dataset.summary()}],
        "person_keys": sorted(
            {*bundle.card.get("person_keys", []), *dataset.person_keys().values()}
        ),
    }
    return replace(bundle, regressors=regressors, card=card)


def predict_adapted(bundle: Bundle, dataset: Dataset, *, weight: float = FRAME_WEIGHT) -> Floats:
    """Each half of every person's frames, predicted after adapting on the other halves.

    The halves are unbroken stretches, since alternate frames of a video are near twins.
    """
    people = dataset.people
    first = np.zeros(len(people), bool)
    for person in np.unique(people):
        own = np.flatnonzero(people == person)
        first[own[: len(own) // 2]] = True
    on_first, on_second = (
        predict_with(adapt(bundle, dataset, weight=weight, rows=~half), dataset, half)
        for half in (first, ~first)
    )
    return np.where(first[:, None], on_first, on_second)
