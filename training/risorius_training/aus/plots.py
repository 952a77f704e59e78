"""The evaluation report's plots."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from risorius.arrays import Floats
from risorius_training.corpora import Corpus
from risorius_training.corpora.corpus import is_presence
from risorius_training.corpora.dataset import Dataset
from risorius_training.evaluation.scores import scored_pairs
from risorius_training.reports.sections import Section
from risorius_training.reports.style import MUTED, OURS, THEIRS, add_legend, panels

_TRACE_FRAMES = 1500
_FEWEST_TO_TRACE = 10  # Frames of one person.
_MOST_DOTS = 3000


def score_plots(
    targets: dict[str, Any], dataset: Dataset, predictions: Floats
) -> Iterator[Section]:
    corpus = dataset.corpus
    columns = {name: corpus.targets.index(name) for name in targets}
    note = "Boxes span the middle half. Dots are single frames, and the worst are always shown."
    spreads = _spreads(columns, corpus.labels, predictions)
    yield Section("Predictions against labels", note=note, pictures=[spreads])
    if aucs := {name: scores["aucs"] for name, scores in targets.items() if scores["aucs"]}:
        yield Section("AUC at each threshold (the paper's figure 9)", pictures=[_thresholds(aucs)])
    traced = {name: _most_active(corpus, predictions, at) for name, at in columns.items()}
    if traced := {name: rows for name, rows in traced.items() if len(rows) >= _FEWEST_TO_TRACE}:
        figure = _traces(traced, corpus, predictions)
        yield Section("Each target's most active person (figure 10)", pictures=[figure])


def _thresholds(aucs: dict[str, dict[str, float]]) -> Figure:
    figure, (axes,) = panels(height_in=2.6, width_in=3 + 0.7 * len(aucs))
    for level in range(5):
        areas = [own.get(str(level + 0.5), np.nan) for own in aucs.values()]
        places = np.arange(len(aucs)) + 0.16 * (level - 2)
        if not np.isnan(areas).all():
            colour = (OURS, 0.3 + 0.175 * level)
            axes.bar(places, areas, 0.15, color=colour, label=f"{level + 1} or more")
    axes.axhline(0.5, color=MUTED, linewidth=0.8)
    axes.set_xticks(np.arange(len(aucs)), list(aucs))
    axes.set(ylabel="AUC", ylim=(0, 1), xlim=(-0.7, len(aucs) - 0.3))
    add_legend(figure, axes)
    return figure


def _spreads(columns: dict[str, int], labels: Floats, predictions: Floats) -> Figure:
    roomy = len(columns) <= 3
    figure, every = panels(len(columns), columns=5, height_in=3.2 if roomy else 2.1, width_in=3.6)
    rng = np.random.default_rng(0)
    for axes, (name, column) in zip(every, columns.items(), strict=True):
        axes.set_title(name, parse_math=False, fontsize=9)
        truth, prediction = scored_pairs(labels[:, column], predictions[:, column])
        if not len(levels := np.unique(truth)):
            continue
        # The worst, and a sample of the rest.
        order = np.argsort(-np.abs(truth - prediction))
        shown = np.r_[order[: _MOST_DOTS // 3], order[_MOST_DOTS // 3 :: 1 + len(order) // 2000]]
        places = truth[shown]
        if len(levels) <= 6:
            width = 0.6 * np.diff(levels).min(initial=np.ptp(levels) or 1)
            groups = [prediction[truth == level] for level in levels]
            style: dict[str, Any] = {"sym": "", "medianprops": {"color": THEIRS}, "whis": 0}
            axes.boxplot(groups, positions=levels, widths=width, manage_ticks=False, **style)
            axes.set_xticks(levels, [f"{level:.3g}" for level in levels])
            places = places + rng.uniform(-0.4, 0.4, len(shown)) * width
        axes.scatter(places, prediction[shown], s=7, alpha=0.5, color=OURS, linewidths=0)
        if not is_presence(name):
            axes.plot(levels[[0, -1]], levels[[0, -1]], color=MUTED, linewidth=0.8)
    figure.supxlabel("label", fontsize=9)
    figure.supylabel("prediction", fontsize=9)
    return figure


def _most_active(corpus: Corpus, predictions: Floats, column: int) -> Any:
    """That person's scored rows, around their peak."""
    labels = corpus.labels[:, column]
    scored = np.flatnonzero(~np.isnan(labels + predictions[:, column]))
    person = np.unique(corpus.people[scored], return_inverse=True)[1]
    if not len(scored):
        return scored
    rows = scored[person == np.bincount(person, np.abs(labels[scored]) + 1e-9).argmax()]
    first = max(0, min(len(rows) - _TRACE_FRAMES, labels[rows].argmax() - _TRACE_FRAMES // 2))
    return rows[first : first + _TRACE_FRAMES]


def _traces(traced: dict[str, Any], corpus: Corpus, predictions: Floats) -> Figure:
    figure, every = panels(len(traced), columns=2, height_in=1.4 if len(traced) > 2 else 2.2)
    for axes, (name, rows) in zip(every, traced.items(), strict=True):
        column, places = corpus.targets.index(name), np.arange(len(rows))
        truth = corpus.labels[rows, column]
        axes.fill_between(places, truth, step="mid", color=(MUTED, 0.45), lw=0, label="label")
        axes.plot(places, predictions[rows, column], lw=0.9, color=OURS, label="prediction")
        title = f"{name}, subject {corpus.people[rows[0]]}"
        axes.set_title(title, parse_math=False, fontsize=9, loc="left")
    add_legend(figure, every[0])
    figure.supxlabel("labelled frames, in order", fontsize=9)
    return figure


def by_feature_count(rows: list[dict[str, Any]]) -> Figure:
    """`rows` alternate between one-shot and iterative selection."""
    figure, (axes,) = panels(width_in=6)
    for label, own, colour in ("one shot", rows[::2], THEIRS), ("iterative", rows[1::2], OURS):
        counts, scores = [row["n_features"] for row in own], [row["mean"]["cc"] for row in own]
        axes.plot(counts, scores, "o-", color=colour, label=label)
    axes.set(xlabel="features selected", ylabel="mean CC")
    add_legend(figure, axes)
    return figure
