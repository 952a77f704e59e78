"""One GRU on several inputs, with the same people, frames and settings (section 4.1)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from risorius.arrays import Floats, Ints
from risorius.errors import BadOption
from risorius.files.sheets import plain_name
from risorius.pipeline.regression import Predictor
from risorius.temporal.network import Direction, Network
from risorius_models.bundle import Bundle, Temporal
from risorius_training.affect.fitting import Recipe, fit
from risorius_training.affect.inputs import OTHER, Input, read_input
from risorius_training.affect.sequences import Series, Windows, predict
from risorius_training.aus.validation import choose_folds
from risorius_training.corpora import Corpus, CorpusError
from risorius_training.corpora.corpus import TRAIN_ONLY, n_people, some
from risorius_training.corpora.labels import kind_of
from risorius_training.corpora.recordings import Recording
from risorius_training.estimators import IRKR
from risorius_training.estimators.targets import draw_rows
from risorius_training.pool import run_all

METHODS = ("bidirectional", "causal", "irkr", "bundle")
_IRKR_SAMPLES = 3000

Run = Callable[[Floats, Floats], Floats]  # From a recording's values and times to its outputs.


class Entry(NamedTuple):
    family: str
    model: str
    predictions: Floats  # For every frame of every recording; NaN where there is none.


@dataclass(frozen=True)
class InputStudy:
    """Recordings, and how to train on them."""

    corpus: Corpus
    recordings: list[Recording]
    recipe: Recipe
    step_s: float
    seed: int = 0
    cache: Path | None = None

    def columns(self, targets: Sequence[str]) -> list[int]:
        return [self.corpus.targets.index(target) for target in targets]

    def labels(self, targets: Sequence[str]) -> Floats:
        return np.concatenate([r.labels[:, self.columns(targets)] for r in self.recordings])

    def people(self) -> Ints:
        """Each frame's person, as a number."""
        codes = np.unique([r.person for r in self.recordings], return_inverse=True)[1]
        return np.repeat(codes, [len(recording.times) for recording in self.recordings])

    def series(self, vectors: Sequence[Floats], targets: Sequence[str]) -> list[Series]:
        pairs = zip(self.recordings, vectors, strict=True)
        return [Series.of(recording, values, self.columns(targets)) for recording, values in pairs]

    def fit_gru(
        self, series: Sequence[Series], targets: Sequence[str], direction: Direction
    ) -> Temporal:
        draw = Windows(series, self.step_s)
        return fit(
            draw,
            targets,
            direction=direction,
            step_s=self.step_s,
            recipe=self.recipe,
            seed=self.seed,
        )


def assign_folds(
    study: InputStudy, targets: Sequence[str], folds: str | None, test_people: Sequence[str]
) -> tuple[Ints, str]:
    """Each recording's fold, and a description. By default the paper's protocol, or 3 folds."""
    people = [recording.person for recording in study.recordings]
    if test_people:
        tested = set(map(plain_name, test_people))
        if unknown := sorted(tested - set(map(plain_name, people))):
            raise BadOption(
                f"no labelled face of {some(unknown)}; the people are {some(sorted(set(people)))}"
            )
        numbers = [0 if plain_name(person) in tested else TRAIN_ONLY for person in people]
        return np.array(numbers), f"{n_people(len(tested))} left out of training"
    corpus = study.corpus.only(targets)
    if own := corpus.splits.get(kind_of(targets[0])):
        corpus = replace(corpus, splits={"official": own})
    usual = next((name for name in ("official", "fera") if name in corpus.splits), "3")
    chosen = choose_folds(corpus, folds or usual, study.seed)
    of_person = dict(zip((item.person for item in corpus.items), chosen.of_row, strict=True))
    return np.array([of_person.get(person, TRAIN_ONLY) for person in people]), chosen.description


def compare(
    study: InputStudy,
    targets: Sequence[str],
    folds: Ints,
    inputs: Sequence[Input],
    methods: Sequence[str],
    bundle: Bundle,
) -> Iterator[Entry]:
    if "bundle" in methods and (lacking := [t for t in targets if t not in bundle.regressors]):
        raise BadOption(
            f"the bundle has no regressor for {some(lacking)}; choose others with --targets"
        )
    trained = [method for method in methods if method != "bundle"]
    for source in inputs if trained else ():
        series = study.series(read_input(source, study.recordings, cache=study.cache), targets)
        for method in trained:
            name = f"{source.name}+{'IRKR' if method == 'irkr' else f'GRU, {method}'}"
            yield Entry(
                source.family, name, _cross_validate(study, series, targets, folds, method, name)
            )
    if "bundle" in methods:
        columns = [list(bundle.regressors).index(target) for target in targets]
        yield Entry(OTHER, "the bundle's IRKR", measure_aus(bundle, study.recordings)[:, columns])


def measure_aus(bundle: Bundle, recordings: Sequence[Recording]) -> Floats:
    """The bundle's targets for every frame, each on its own: no calibration, no smoothing."""
    predictor = Predictor(bundle)
    return np.array([predictor(d).values for r in recordings for d in r.descriptors()])


def _cross_validate(
    study: InputStudy,
    series: Sequence[Series],
    targets: Sequence[str],
    folds: Ints,
    method: str,
    name: str,
) -> Floats:
    outputs = [np.full((len(one.values), len(targets)), np.nan, np.float32) for one in series]

    def run_fold(fold: int) -> None:
        rest = np.flatnonzero(folds != fold).tolist()
        training = [series[i] for i in rest]
        if method == "irkr":
            run = _fit_irkr(training, [study.recordings[i].person for i in rest], study.seed)
        else:
            direction: Direction = "causal" if method == "causal" else "bidirectional"
            run = partial(predict, Network(study.fit_gru(training, targets, direction)))
        for i in np.flatnonzero(folds == fold).tolist():
            outputs[i] = run(series[i].values, study.recordings[i].times)

    run_all(run_fold, np.setdiff1d(folds, TRAIN_ONLY).tolist(), description=name, workers=1)
    return np.concatenate(outputs)


def _fit_irkr(series: Sequence[Series], people: Sequence[str], seed: int) -> Run:
    if not series:
        raise CorpusError("no labelled frame is left to train on")
    owners = np.repeat(range(len(series)), [len(one.rows) for one in series])
    rows = np.concatenate([one.rows for one in series])
    models = []
    for labels in np.concatenate([one.labels for one in series]).T:
        drawn, _ = draw_rows(labels, _IRKR_SAMPLES, seed)
        values = [series[owners[i]].values[rows[i]] for i in drawn]
        model = IRKR(alpha="auto", random_state=seed)
        groups = np.array(people)[owners[drawn]]
        models.append(model.fit(values, labels[drawn], groups) if len(drawn) > 1 else None)

    def run(values: Floats, _: Floats) -> Floats:
        outputs = np.full((len(values), len(models)), np.nan, np.float32)
        known = np.isfinite(values).all(axis=1)
        for column, model in enumerate(models):
            if model and known.any():
                outputs[known, column] = model.predict(values[known])
        return outputs

    return run
