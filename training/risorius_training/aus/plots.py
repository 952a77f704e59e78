"""The evaluation report's plots."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from risorius.arrays import Floats
from risorius_training.aus import published
from risorius_training.corpora.dataset import Dataset
from risorius_training.evaluation.scores import scored_pairs

_OURS, _THEIRS = "#1f6fb2", "#d9730d"
_WIDTH_IN = 11
_TRACE_FRAMES = 1500


def _panels(count: int, columns: int, height_in: float) -> tuple[Figure, list[Axes]]:
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(_WIDTH_IN, height_in * rows + 0.3), layout="constrained")
    panels = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def _legend(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, frameon=False, loc="outside upper right", ncols=6)


def score_plots(
    targets: dict[str, Any], dataset: Dataset, predictions: Floats
) -> Iterator[tuple[str, Figure]]:
    columns = {name: dataset.corpus.targets.index(name) for name in targets}
    yield "Correlation", _correlations(targets)
    if any(scores["aucs"] for scores in targets.values()):
        yield "AUC at each threshold (the paper's figure 9)", _thresholds(targets)
    yield "Predictions against labels", _spreads(columns, dataset.corpus.labels, predictions)
    yield "Each target's most active person (figure 10)", _traces(columns, dataset, predictions)


def _correlations(targets: dict[str, Any]) -> Figure:
    figure, (axes,) = _panels(1, 1, 3)
    places = np.arange(len(targets))
    value, low, high = np.array([[*scores["cc"].values()] for scores in targets.values()], float).T
    axes.vlines(places, low, high, color=_OURS)
    axes.plot(places, value, "o", color=_OURS, label="here, with its 95% interval")
    theirs = [published.DISFA.get(name, {}).get("cc", np.nan) for name in targets]
    axes.plot(places + 0.15, theirs, "D", color=_THEIRS, label="the paper, on DISFA")
    axes.set_xticks(places, list(targets), fontsize=8, parse_math=False)
    axes.set(ylabel="CC", ylim=(min(0, axes.get_ylim()[0]), 1))
    _legend(figure, axes)
    return figure


def _thresholds(targets: dict[str, Any]) -> Figure:
    figure, (axes,) = _panels(1, 1, 3)
    aucs = {name: scores["aucs"] for name, scores in targets.items() if scores["aucs"]}
    for level in range(5):
        areas = [own.get(str(level + 0.5), np.nan) for own in aucs.values()]
        places = np.arange(len(aucs)) + 0.16 * (level - 2)
        colour = (_OURS, 0.3 + 0.175 * level)
        axes.bar(places, areas, 0.15, color=colour, label=f"{level + 1} or more")
    axes.axhline(0.5, color="grey", linewidth=0.8)
    axes.set_xticks(np.arange(len(aucs)), list(aucs), fontsize=8)
    axes.set(ylabel="AUC", ylim=(0, 1))
    _legend(figure, axes)
    return figure


def _spreads(columns: dict[str, int], labels: Floats, predictions: Floats) -> Figure:
    figure, panels = _panels(len(columns), 6, 1.9)
    for axes, (name, column) in zip(panels, columns.items(), strict=True):
        truth, prediction = scored_pairs(labels[:, column], predictions[:, column])
        levels = np.unique(truth)
        if len(levels) <= 6:
            groups = [prediction[truth == level] for level in levels]
            width = 0.6 * np.diff(levels).min(initial=np.ptp(levels) or 1)
            axes.boxplot(groups, positions=levels, widths=width, sym="", manage_ticks=False)
        else:
            step = 1 + len(truth) // 3000
            axes.scatter(truth[::step], prediction[::step], s=3, alpha=0.3, color=_OURS)
        axes.plot(levels[[0, -1]], levels[[0, -1]], color="grey", linewidth=0.8)
        axes.set_title(name, fontsize=9, parse_math=False)
        axes.tick_params(labelsize=8)
    figure.supxlabel("label", fontsize=9)
    figure.supylabel("prediction", fontsize=9)
    return figure


def _traces(columns: dict[str, int], dataset: Dataset, predictions: Floats) -> Figure:
    figure, panels = _panels(len(columns), 2, 1.3)
    names, person = np.unique(dataset.people, return_inverse=True)
    for axes, (name, column) in zip(panels, columns.items(), strict=True):
        labels = dataset.corpus.labels[:, column]
        scored = np.flatnonzero(~np.isnan(labels + predictions[:, column]))
        chosen = np.bincount(person[scored], np.abs(labels[scored]) + 1e-9).argmax()
        rows = scored[person[scored] == chosen]
        first = max(0, min(len(rows) - _TRACE_FRAMES, labels[rows].argmax() - _TRACE_FRAMES // 2))
        shown = np.arange(first, min(first + _TRACE_FRAMES, len(rows)))
        axes.fill_between(shown, labels[rows[shown]], step="mid", color="#c9ced6", label="label")
        axes.plot(shown, predictions[rows[shown], column], lw=0.9, color=_OURS, label="prediction")
        axes.set_title(f"{name}, subject {names[chosen]}", fontsize=9, loc="left", parse_math=False)
        axes.tick_params(labelsize=8)
    _legend(figure, panels[0])
    figure.supxlabel("labelled frames, in order", fontsize=9)
    return figure


def by_feature_count(rows: list[dict[str, Any]]) -> Figure:
    """`rows` alternate between one-shot and iterative selection."""
    figure, (axes,) = _panels(1, 1, 3)
    for label, own, colour in ("one shot", rows[::2], _THEIRS), ("iterative", rows[1::2], _OURS):
        counts, scores = [row["n_features"] for row in own], [row["mean"]["cc"] for row in own]
        axes.plot(counts, np.array(scores, float), "o-", color=colour, label=label)
    axes.set(xlabel="features selected", ylabel="mean CC")
    _legend(figure, axes)
    return figure
