"""A comparison's scores, laid out as the paper's tables 2 to 6."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from risorius.arrays import Floats, Ints
from risorius.aus import AU_NAMES
from risorius.intervals import interval
from risorius.temporal.network import CLASS_PREFIX
from risorius_training.affect.comparison import Entry
from risorius_training.affect.inputs import APPEARANCE, SHAPE
from risorius_training.corpora import CorpusError
from risorius_training.corpora.labels import kind_of
from risorius_training.evaluation.metrics import recalls
from risorius_training.evaluation.scores import score_matrix
from risorius_training.reports.sections import Cell, Section

_METRICS = {"affect": ["ccc"], "intensity": ["icc", "mse"], "expression": ["recall"]}
_TITLES = {
    "ccc": "Valence and arousal: CCC",
    "icc": "Intensities: ICC(3,1)",
    "mse": "Intensities: MSE",
    "recall": "Classes: recall",
}
_GROUPS = ((0.6, "1: above 0.6"), (0.4, "2: 0.4 to 0.6"), (-math.inf, "3: below 0.4"))

# Tables 2 to 5: the targets, then the paper's best GRU on appearance and its best on shape.
_PAPER_MODELS = (APPEARANCE, "EmoFAN+GRU (paper)"), (SHAPE, "EMOCA+GRU (paper)")
_BP4D = [f"AU{n:02}" for n in (6, 10, 12, 14, 17)]
_DISFA = [f"AU{n:02}" for n in (1, 2, 4, 5, 6, 9, 12, 15, 17, 20, 25, 26)]
_PAPER = {
    ("sewa", "ccc"): (["valence", "arousal"], "0.715 0.568", "0.775 0.716"),
    ("avec", "ccc"): (["valence", "arousal"], "0.527 0.564", "0.580 0.568"),
    ("bp4d", "icc"): (_BP4D, ".78 .76 .83 .62 .50", ".73 .68 .86 .34 .27"),
    ("bp4d", "mse"): (_BP4D, ".79 .85 .76 1.19 .78", ".82 1.08 .60 1.75 .96"),
    ("disfa", "icc"): (
        _DISFA,
        ".23 .13 .77 .70 .53 .64 .82 .42 .58 .25 .92 .69",
        ".31 .17 .76 .57 .48 .52 .85 .21 .16 -.01 .84 .28",
    ),
    ("disfa", "mse"): (
        _DISFA,
        ".85 .79 .48 .06 .47 .19 .34 .18 .23 .21 .30 .40",
        ".66 .64 .63 .05 .53 .29 .28 .18 .36 .20 .52 .56",
    ),
}


def _scores(labels: Floats, predictions: Floats, metric: str) -> Floats:
    if metric == "recall":
        return recalls(labels.argmax(axis=1), predictions.argmax(axis=1), labels.shape[1])
    return score_matrix(labels, predictions, [metric])[:, 0]


def _row(entry: Entry, labels: Floats, people: Ints, scored: Floats, metric: str) -> list[Cell]:
    predictions = entry.predictions[scored]
    low, high = interval(lambda rows: _scores(labels[rows], predictions[rows], metric)[-1], people)
    scores = _scores(labels, predictions, metric).tolist()
    return [entry.family, entry.model, *scores, float(low), float(high)]


def _paper_rows(
    layout: str, metric: str, targets: Sequence[str], ours: Floats
) -> Iterator[list[Cell]]:
    """Their average is over the targets that have a score in `ours`, or it is not given."""
    if (layout, metric) in _PAPER:
        names, *lines = _PAPER[layout, metric]
        for model, line in zip(_PAPER_MODELS, lines, strict=True):
            known = dict(zip(names, map(float, line.split()), strict=True))
            values = [known.get(target, math.nan) for target in targets]
            yield [
                *model,
                *values,
                float(np.mean(values, where=~np.isnan(ours))) if np.isfinite(ours).any() else None,
                None,
                None,
            ]


def score_sections(
    entries: Sequence[Entry],
    labels: Floats,
    people: Ints,
    targets: Sequence[str],
    layout: str,
    protocol: str,
) -> Iterator[Section]:
    """Every entry is scored on the labelled frames that all of them predicted, joined together."""
    scored = np.asarray(~np.isnan(labels).all(axis=1))
    for entry in entries:
        scored &= ~np.isnan(entry.predictions).all(axis=1)
    if not scored.any():
        raise CorpusError("no frame of the people under test has a label and every input")
    labels, people = labels[scored], people[scored]
    note = f"On {protocol}: {len(labels):,} frames. "
    note += "Low and High bound the average's 95% interval over people."
    names = [target.removeprefix(CLASS_PREFIX) for target in targets]
    header = ["Features", "Model", *names, "Avg.", "Low", "High"]
    for metric in _METRICS[kind_of(targets[0])]:
        rows = [_row(entry, labels, people, scored, metric) for entry in entries]
        theirs = _paper_rows(layout, metric, targets, np.array(rows[0][2:-3], float))
        yield Section(_TITLES[metric], header, [*rows, *theirs], note)
        if metric == "icc" and (shaped := [row[2:-3] for row in rows if row[0] == SHAPE]):
            yield _groups(np.fmax.reduce(np.array(shaped, float)), targets)


def _groups(best: Floats, targets: Sequence[str]) -> Section:
    rows: list[list[Cell]] = [
        [next(name for low, name in _GROUPS if icc > low), target, AU_NAMES.get(target, ""), icc]
        for icc, target in sorted(
            zip(np.nan_to_num(best, nan=-2).tolist(), targets, strict=True), reverse=True
        )
        if icc > -2
    ]
    return Section(
        "Intensities by their best ICC from 3D shape", ["Group", "Target", "Name", "ICC"], rows
    )
