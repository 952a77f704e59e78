"""Fitting every target of a dataset, and making a bundle of the result."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from joblib import cpu_count

from risorius.arrays import Floats
from risorius.errors import BadOption
from risorius.features import (
    DESCRIPTOR_SIZE,
    FRONT_END,
    HOG_IDS,
    N_MEASURES,
    TRIPLET_IDS,
    learned_ids,
)
from risorius_models.bundle import Bundle, Encoder, Regressor
from risorius_training.aus.presets import Preset
from risorius_training.corpora import CorpusError
from risorius_training.corpora.dataset import Dataset
from risorius_training.estimators import IRKR, TrainingSample
from risorius_training.pool import run_all

_MOST_WORKERS = 6  # Unless more are asked for: each holds about 0.4 GB.
_REST_FRAMES = 200  # Per person.


class Variant(NamedTuple):
    """With `n_features`, the model as it stood after the round that reached that many."""

    settings: Preset
    n_features: int | None = None


@dataclass(frozen=True)
class Trainer:
    """`base` is the bundle that lends its learned features."""

    dataset: Dataset
    base: Bundle | None = None
    seed: int = 0
    workers: int | None = None

    @property
    def encoder(self) -> Encoder | None:
        return self.base.encoder if self.base else None

    @property
    def threads(self) -> int:
        return self.workers or min(cpu_count(), _MOST_WORKERS)

    def fit(
        self, variants: Sequence[Variant], rows: Floats, description: str
    ) -> dict[str, list[Regressor]]:
        """For each target that has labels among the `rows` (a mask), a regressor per variant."""
        corpus, people = self.dataset.corpus, self.dataset.people
        columns = zip(corpus.targets, np.where(rows, corpus.labels.T, np.nan), strict=True)
        usable = {name: labels for name, labels in columns if (~np.isnan(labels)).sum() >= 2}
        fitted = run_all(
            lambda labels: self._fit_target(variants, labels, people),
            list(usable.values()),
            description=description,
            workers=self.threads,
            threads=True,
        )
        return dict(zip(usable, fitted, strict=True))

    def _fit_target(self, variants: Sequence[Variant], y: Floats, people: Any) -> list[Regressor]:
        sample = TrainingSample(
            self.dataset.descriptors,
            y,
            people,
            candidates=self._candidates({kind for v in variants for kind in v.settings.features}),
            encoder=self.encoder,
            n_samples=variants[0].settings.n_samples,
            seed=self.seed,
        )
        models: dict[str, IRKR] = {}
        regressors = []
        for settings, n_features in variants:
            parameters = settings.irkr_parameters()
            if (key := repr((settings.features, parameters))) not in models:
                models[key] = sample.fit(among=self._candidates(settings.features), **parameters)
            model = models[key]
            stage = next((fit for fit in model.rounds_ if fit.n_features_in_ == n_features), None)
            regressors.append(sample.regressor(model, stage, prior_weights=settings.prior_weights))
        return regressors

    def _candidates(self, kinds: Iterable[str]) -> list[int]:
        ids = {"shape": TRIPLET_IDS, "appearance": HOG_IDS, "learned": learned_ids(self.encoder)}
        if not (chosen := [feature for kind in kinds for feature in ids[kind]]):
            raise BadOption("the base model has no learned features; add shape or appearance")
        return chosen

    def bundle(self, settings: Preset, card: dict[str, Any]) -> Bundle:
        """Train on everyone. What the run itself knows is added to `card`."""
        everyone = np.ones(len(self.dataset.descriptors), bool)
        fitted = self.fit([Variant(settings)], everyone, "Fitting on everyone")
        regressors = {name: regressor for name, (regressor,) in fitted.items()}
        card = card | {
            "training_data": self.dataset.summary(),
            "person_keys": list(self.dataset.person_keys().values()),
            "settings": asdict(settings) | {"seed": self.seed},
        }
        if self.base is None or all(r.features.max() < HOG_IDS.stop for r in regressors.values()):
            return Bundle(regressors, self._rest(), FRONT_END, card=card)
        lent = {"id": self.base.id, "card": self.base.card}
        card["person_keys"] += self.base.card.get("person_keys", [])
        card["learned_features_from"] = lent
        return Bundle(regressors, self._rest(), FRONT_END, self.encoder, card=card)

    def _rest(self) -> Floats:
        """The mean face at rest, each person counting once. Calibration moves faces onto it."""
        labels, people = np.ma.masked_invalid(self.dataset.corpus.labels), self.dataset.people
        activity = np.abs(labels).mean(axis=1).filled(np.inf)
        if activity.min() > 0 and self.base:  # As in CK+, which labels only peaks.
            return self.base.rest
        calm = activity <= (0 if activity.min() == 0 else np.sort(activity)[len(activity) // 20])
        total = np.zeros(DESCRIPTOR_SIZE)
        for person in (names := np.unique(people[calm])):
            rows = np.flatnonzero(calm & (people == person))
            total += self.dataset.descriptors[rows[:: 1 + len(rows) // _REST_FRAMES]].mean(axis=0)
        return total[:N_MEASURES] / len(names)


def with_varying_targets(dataset: Dataset) -> Dataset:
    """Without the targets whose label never changes: nothing can be learned from those."""
    corpus = dataset.corpus
    varies = [len(np.unique(labels[~np.isnan(labels)])) > 1 for labels in corpus.labels.T]
    if not any(varies):
        raise CorpusError(
            "every target has the same label on all frames, so nothing can be learned"
        )
    if all(varies):
        return dataset
    constant = [name for name, keep in zip(corpus.targets, varies, strict=True) if not keep]
    note = f"Left out, because the label is the same on all frames: {', '.join(constant)}."
    targets = [name for name in corpus.targets if name not in constant]
    kept = replace(corpus, targets=targets, labels=corpus.labels[:, varies])
    return replace(dataset, corpus=replace(kept, notes=[*corpus.notes, note]))
