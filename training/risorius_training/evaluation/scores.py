"""Tables of scores over concatenated predictions, with intervals over people."""

import math
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from risorius.arrays import Floats, Ints
from risorius.intervals import interval
from risorius.pipeline.events import PRESENT
from risorius_training.corpora import Corpus, CorpusError
from risorius_training.corpora.corpus import is_au, is_presence
from risorius_training.evaluation import metrics
from risorius_training.evaluation.intervals import Estimate

TITLES = {
    "rmse": "RMSE",
    "mse": "MSE",
    "cc": "CC",
    "icc": "ICC(3,1)",
    "ccc": "CCC",
    "r_auc": "r-AUC",
    "f1": "F1",
}
CODED = 0.5  # A label from here up says that the AU is present.

_AGREEMENTS = {"cc": metrics.cc, "icc": metrics.icc, "ccc": metrics.ccc, "r_auc": metrics.r_auc}


class Readings(NamedTuple):
    """A model's values (rows, targets), NaN where it gave none, and from where each is present."""

    values: Floats
    cutoffs: Floats

    @classmethod
    def of(cls, values: Floats, outputs: Sequence[str]) -> "Readings":
        """`outputs` names the model's target that gave each column."""
        usual = [
            PRESENT if is_au(name) else CODED if is_presence(name) else np.nan for name in outputs
        ]
        return cls(values, np.array(usual))


def scored_pairs(labels: Floats, predictions: Floats) -> tuple[Floats, Floats]:
    known = np.isfinite(labels) & np.isfinite(predictions)
    return labels[known], predictions[known]


def score_matrix(labels: Floats, predictions: Floats, names: Sequence[str]) -> Floats:
    """(targets + 1, metrics). The last row is the mean over the targets that have a score."""
    columns = zip(labels.T, predictions.T, strict=True)
    return _with_mean(np.array([_scores(*scored_pairs(*pair), names) for pair in columns]))


def _with_mean(table: Floats) -> Floats:
    return np.vstack([table, np.ma.masked_invalid(table).mean(axis=0).filled(np.nan)])


def _scores(truth: Floats, prediction: Floats, names: Sequence[str]) -> list[float]:
    found = {}
    if len(truth) and {"mse", "rmse"} & set(names):
        found = {"mse": (error := metrics.mse(truth, prediction)), "rmse": math.sqrt(error)}
    if len(truth) and np.ptp(truth):  # Or there is nothing to agree with.
        for name in _AGREEMENTS.keys() & names:
            value = _AGREEMENTS[name](truth, prediction)
            found[name] = 0.0 if math.isnan(value) else value  # A constant must not leave the mean.
    return [found.get(name, math.nan) for name in names]


def au_scores(
    targets: Sequence[str], codes: Floats, readings: Readings, names: Sequence[str]
) -> Floats:
    """`score_matrix` with F1, flattened, and then the FACS agreement index.

    Where the codes give only presence, only F1 and the AUC are defined.
    """
    values, cutoffs = readings
    known = ~np.isnan(codes + values + cutoffs)
    coded, read = known & (codes >= CODED), known & (values >= cutoffs)
    table = np.empty((len(targets), len(names)))
    for at, target in enumerate(targets):
        if is_presence(target):
            own = [name if name == "r_auc" else "" for name in names]
            truth = np.where(known[:, at], coded[:, at], np.nan)
        else:
            own, truth = list(names), codes[:, at]
        table[at] = _scores(*scored_pairs(truth, values[:, at]), own)
        table[at, names.index("f1")] = metrics.f1(coded[:, at], read[:, at])
    return np.append(_with_mean(table), metrics.facs_agreement(coded, read))


def estimates(statistic: Callable[[Ints], Floats], units: ArrayLike, seed: int = 0) -> Any:
    """An array of `Estimate`, shaped as `statistic(rows)` is."""
    values = statistic(np.arange(np.size(units)))
    return np.vectorize(Estimate, [object])(values, *interval(statistic, units, seed=seed))


def by_name(flat: Sequence[Any], targets: Sequence[str], names: Sequence[str]) -> dict[str, Any]:
    """The values of `au_scores`, under their targets and metrics."""
    rows = np.array(flat[:-1], object).reshape(-1, len(names))
    *each, mean = (dict(zip(names, row, strict=True)) for row in rows)
    return {
        "targets": dict(zip(targets, each, strict=True)),
        "mean": mean,
        "facs_agreement": flat[-1],
    }


def scorable(corpus: Corpus, values: Floats) -> tuple[Corpus, tuple[Ints, Ints]]:
    """The part of the corpus that has values beside its codes, and the index of that part."""
    known = ~np.isnan(corpus.codes + values)
    rows, columns = np.flatnonzero(known.any(axis=1)), np.flatnonzero(known.any(axis=0))
    return corpus.take(rows, [corpus.targets[at] for at in columns]), (rows[:, None], columns)


def score_table(corpus: Corpus, readings: Readings, seed: int = 0) -> dict[str, Any]:
    """Every metric for every target and for their mean. The counts are of what was scored."""
    corpus, cells = scorable(corpus, readings.values)
    if not corpus.items:
        raise CorpusError("no frame can be scored: a target needs labels from people in two folds")
    values, cutoffs, names = readings.values[cells], readings.cutoffs[cells[1]], list(TITLES)

    def statistic(rows: Ints) -> Floats:
        return au_scores(corpus.targets, corpus.codes[rows], Readings(values[rows], cutoffs), names)

    table = by_name(estimates(statistic, corpus.people, seed), corpus.targets, names)
    for (name, row), codes, own in zip(
        table["targets"].items(), corpus.codes.T, values.T, strict=True
    ):
        truth, prediction = scored_pairs(codes, own)
        aucs = metrics.threshold_aucs(truth, prediction) if is_au(name) and len(truth) else {}
        codes = codes[~np.isnan(codes + own)]
        row |= {"frames": len(codes), "active": int(np.count_nonzero(codes))}
        row["aucs"] = {str(threshold): area for threshold, area in aucs.items()}
    counts = {"people": len(set(corpus.people)), "frames": len(corpus.items)}
    return counts | table | {"coders": coder_agreement(corpus, seed)}


def coder_agreement(corpus: Corpus, seed: int = 0) -> dict[str, Any] | None:
    """One coder scored against another, over every pair who coded the same frame."""
    if corpus.by_coder is None:
        return None
    pairs = combinations(np.moveaxis(corpus.by_coder, 2, 0), 2)
    first, second = (np.concatenate(side) for side in zip(*pairs, strict=True))
    shared = np.flatnonzero(~np.isnan(first + second).all(axis=1))
    if not len(shared):
        return None
    usual, names = Readings.of(second, corpus.targets).cutoffs, ["icc", "rmse", "f1"]
    cutoffs = np.minimum(usual, CODED)

    def statistic(drawn: Ints) -> Floats:
        rows = shared[drawn]
        return au_scores(corpus.targets, first[rows], Readings(second[rows], cutoffs), names)

    rows = shared % len(corpus.items)
    table = by_name(estimates(statistic, corpus.people[rows], seed), corpus.targets, names)
    return {"frames": len(set(rows))} | table
