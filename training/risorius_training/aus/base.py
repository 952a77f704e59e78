"""What a finished bundle has to say about a corpus's targets."""

from dataclasses import replace

import numpy as np

from risorius.arrays import Floats
from risorius.pipeline.events import PRESENT
from risorius_models.bundle import Bundle, Regressor
from risorius_training.corpora import Corpus, CorpusError
from risorius_training.corpora.corpus import PRESENCE, UNGRADED, is_presence
from risorius_training.corpora.dataset import Dataset
from risorius_training.estimators import predict
from risorius_training.evaluation.scores import Readings

_LEAST_UNGRADED = 2.0  # FACS's B: coders who give no grades seldom list a mere trace.


def output_for(bundle: Bundle | None, target: str) -> str | None:
    """The bundle's output that answers for `target`. An intensity also says whether an AU shows."""
    names = target, target.removesuffix(PRESENCE) if is_presence(target) else target
    return next((name for name in names if bundle and name in bundle.regressors), None)


def starting_point(bundle: Bundle | None, target: str) -> Regressor | None:
    if bundle is None or (output := output_for(bundle, target)) is None:
        return None
    old = bundle.regressors[output]
    return old if output == target else replace(old, labels=old.labels >= PRESENT)


def lacking(bundle: Bundle, corpus: Corpus) -> list[str]:
    """The corpus's targets that the bundle does not give. It must give one."""
    names = [name for name in corpus.targets if output_for(bundle, name) is None]
    if names == corpus.targets:
        raise CorpusError(
            f"the corpus labels {', '.join(names)}, and the model gives none of them: "
            f"it gives {', '.join(bundle.regressors)}; `train` can add targets"
        )
    return names


def predict_with(bundle: Bundle, dataset: Dataset, rows: Floats | None = None) -> Readings:
    """NaN for targets that the bundle lacks, and outside the mask `rows`."""
    outputs = [output_for(bundle, name) or "" for name in dataset.corpus.targets]
    chosen = np.arange(len(dataset.descriptors)) if rows is None else np.flatnonzero(rows)
    values = np.full(dataset.corpus.codes.shape, np.nan)
    if regressors := [bundle.regressors[name] for name in outputs if name]:
        found = predict(regressors, dataset.descriptors, bundle.encoder, chosen)
        values[np.ix_(chosen, np.flatnonzero(list(map(bool, outputs))))] = found
    return Readings.of(values, outputs)


def with_grades(dataset: Dataset, bundle: Bundle | None, codes: Floats | None = None) -> Floats:
    """The codes as labels: an AU without a grade gets the bundle's, or else counts as not coded."""
    codes = dataset.corpus.codes if codes is None else codes
    ungraded = codes == UNGRADED
    guess = np.full(codes.shape, np.nan)
    if bundle and ungraded.any():
        guess = predict_with(bundle, dataset, ungraded.any(axis=1)).values
    return np.where(ungraded, np.maximum(guess, _LEAST_UNGRADED), codes)
