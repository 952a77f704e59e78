"""Fitting every target of a dataset, and making a bundle of the result."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from joblib import cpu_count

from risorius.arrays import Floats, Ints
from risorius.errors import BadOption
from risorius.features import FRONT_END, HOG_IDS, TRIPLET_IDS, learned_ids
from risorius.features.candidates import learned_features
from risorius.intervals import interval
from risorius_models.bundle import Bundle, Encoder, Regressor
from risorius_training.aus import cards, rest
from risorius_training.aus.base import starting_point, with_grades
from risorius_training.aus.presets import Preset
from risorius_training.corpora import CorpusError
from risorius_training.corpora.dataset import Dataset
from risorius_training.estimators import IRKR, TrainingSample
from risorius_training.estimators.targets import features_of, in_chunks
from risorius_training.estimators.tuning import Tuned, TuningInputs, concordance, tune
from risorius_training.pool import run_all

_MOST_WORKERS = 6  # Unless more are asked for: each holds about 0.4 GB.
_FEWEST_TO_CONTEST = 10  # People. With fewer, the held-out quarter cannot show a fresh fit better.
_MARGIN = 0.02  # In CCC. A tuned model also knows faces and movements that the corpus lacks.
_FEWEST_EXAMPLES = 5


class Variant(NamedTuple):
    """With `n_features`, the model as it stood after the round that reached that many."""

    settings: Preset
    n_features: int | None = None


class Fitted(NamedTuple):
    regressor: Regressor
    how: Literal["trained", "tuned", "kept"]


@dataclass(frozen=True)
class Trainer:
    """`base` lends its learned features and regressors, and with `keep_base` all the rest."""

    dataset: Dataset
    base: Bundle | None = None
    seed: int = 0
    workers: int | None = None
    keep_base: bool = False

    @property
    def encoder(self) -> Encoder | None:
        return self.base.encoder if self.base else None

    @cached_property
    def learned(self) -> Floats:
        """The encoder runs once over the dataset, not once for each target and fold."""
        chunks = in_chunks(self.dataset.descriptors)
        return np.concatenate([learned_features(self.encoder, chunk) for chunk in chunks])

    @cached_property
    def labels(self) -> Floats:
        return with_grades(self.dataset, self.base)

    def fit(
        self, variants: Sequence[Variant], rows: Floats, description: str
    ) -> dict[str, list[Fitted]]:
        """For each target that has labels among the `rows` (a mask), a fit per variant."""
        columns = zip(
            self.dataset.corpus.targets, np.where(rows, self.labels.T, np.nan), strict=True
        )
        usable = {name: labels for name, labels in columns if (~np.isnan(labels)).sum() >= 2}
        fitted = run_all(
            lambda name: self._fit_target(variants, name, usable[name]),
            list(usable),
            description=description,
            workers=self.workers or min(cpu_count(), _MOST_WORKERS),
            threads=True,
        )
        return dict(zip(usable, fitted, strict=True))

    def _fit_target(self, variants: Sequence[Variant], target: str, y: Floats) -> list[Fitted]:
        old = starting_point(self.base, target)
        sample = self._sample(variants, y)
        models: dict[str, IRKR] = {}

        def fresh(settings: Preset, n_features: int | None) -> tuple[IRKR, Fitted]:
            parameters = settings.irkr_parameters()
            if (key := repr((settings.features, parameters))) not in models:
                models[key] = sample.fit(among=self._candidates(settings.features), **parameters)
            model = models[key]
            stage = next((fit for fit in model.rounds_ if fit.n_features_in_ == n_features), None)
            regressor = sample.regressor(model, stage, prior_weights=settings.prior_weights)
            return model, Fitted(regressor, "trained")

        def best(variant: Variant) -> Fitted:
            if old is None or not variant.settings.from_base:
                return fresh(*variant)[1]
            tuned = self._tune(old, sample)
            if len(set(sample.people)) >= _FEWEST_TO_CONTEST:
                model, fitted = fresh(*variant)
                if _clearly_beats(model, tuned, sample):
                    return fitted
            return Fitted(tuned.regressor, "kept" if tuned.regressor is old else "tuned")

        return list(map(best, variants))

    def _sample(self, variants: Sequence[Variant], y: Floats) -> TrainingSample:
        kinds = {kind for variant in variants for kind in variant.settings.features}
        shifts = self._keeps_rest(variants[0].settings) and kinds != {"learned"}
        return TrainingSample(
            rest.Measures(self.dataset.descriptors, self._to_base_rest if shifts else None),
            y,
            self.dataset.people,
            candidates=self._candidates(kinds),
            learned=self.learned if "learned" in kinds else None,
            n_samples=variants[0].settings.n_samples,
            seed=self.seed,
        )

    def _tune(self, old: Regressor, sample: TrainingSample) -> Tuned:
        inputs = TuningInputs.of(self.base.regressors.values() if self.base else [old])
        measures = rest.Measures(self.dataset.descriptors)
        values = features_of(measures, self.learned, inputs.ids, sample.rows)
        people = np.unique(sample.people, return_inverse=True)[1]
        return tune(old, inputs, values, sample.labels, sample.weights, people)

    def _candidates(self, kinds: Iterable[str]) -> list[int]:
        ids = {"shape": TRIPLET_IDS, "appearance": HOG_IDS, "learned": learned_ids(self.encoder)}
        if not (chosen := [feature for kind in kinds for feature in ids[kind]]):
            raise BadOption("the base model has no learned features; add shape or appearance")
        return chosen

    def _keeps_rest(self, settings: Preset) -> bool:
        uses_base = self.keep_base or settings.from_base
        return bool(self.base and uses_base and rest.relies_on_rest(self.base))

    @cached_property
    def _to_base_rest(self) -> Floats | None:
        return rest.offset_to(self.base, self.dataset)

    def bundle(self, settings: Preset, card: dict[str, Any]) -> Bundle:
        """Train on everyone. What the run itself knows is added to `card`."""
        everyone = np.ones(len(self.dataset.descriptors), bool)
        fitted = self.fit([Variant(settings)], everyone, "Fitting on everyone")
        origins = {name: own.how for name, (own,) in fitted.items()}
        regressors = {name: own.regressor for name, (own,) in fitted.items()}
        features = np.concatenate([regressor.features for regressor in regressors.values()])
        kept = self.base if self.keep_base else None
        encoder = self.encoder if kept or features.max() >= HOG_IDS.stop else None
        used = self.base if kept or encoder or set(origins.values()) != {"trained"} else None
        if used and (self._keeps_rest(settings) or features.min() >= HOG_IDS.stop):
            at_rest = used.rest
        else:
            at_rest = rest.resting_face(self.dataset, self.base)
        regressors = dict(sorted(((kept.regressors if kept else {}) | regressors).items()))
        card = card | cards.derived(
            used, self.dataset, regressors, origins, keeps_affect=bool(kept)
        )
        card["settings"] = asdict(settings) | {"seed": self.seed}
        return Bundle(regressors, at_rest, FRONT_END, encoder, kept.temporal if kept else {}, card)


def _clearly_beats(model: IRKR, tuned: Tuned, sample: TrainingSample) -> bool:
    """On the people who were held out of the fresh fit's rounds."""
    held_out = model.held_out_
    if len(set(sample.people[held_out])) < 3:
        return False
    labels, pair = sample.labels[held_out], (model.held_out_predictions_, tuned.left_out[held_out])

    def gain(rows: Ints) -> float:
        fresh, old = (concordance(labels[rows], own[rows], np.ones(len(rows)))[0] for own in pair)
        return fresh - old

    return bool(interval(gain, sample.people[held_out])[0] > _MARGIN)


def with_learnable_targets(dataset: Dataset) -> Dataset:
    """Without the targets whose label hardly ever changes: nothing can be learned from those."""
    corpus = dataset.corpus
    counts = (np.unique(codes[~np.isnan(codes)], return_counts=True)[1] for codes in corpus.codes.T)
    examples = [own.sum() - own.max(initial=0) for own in counts]
    kept = [
        n for n, count in zip(corpus.targets, examples, strict=True) if count >= _FEWEST_EXAMPLES
    ]
    why = f"all frames, or all but fewer than {_FEWEST_EXAMPLES}, have the same label"
    if not kept:
        raise CorpusError(f"nothing can be learned: for every target, {why}")
    if left := [name for name in corpus.targets if name not in kept]:
        corpus = corpus.take(targets=kept).noting(f"Not trained, because {why}: {', '.join(left)}.")
    return replace(dataset, corpus=corpus)
