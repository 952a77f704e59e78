"""The report's plots."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from risorius.aus import MAX_INTENSITY
from risorius_training.corpora.public import ANGLES
from risorius_training.evaluation.public.definitions import RATED_PAIRS, SMILE_AU
from risorius_training.evaluation.public.measuring import MeasuredSet
from risorius_training.evaluation.public.scores import Row

_OURS, _THEIRS = "#1f6fb2", "#d9730d"
_WIDTH_IN = 10


def draw_plots(
    tables: dict[str, list[Row]], sets: dict[str, MeasuredSet]
) -> Iterator[tuple[str, Figure]]:
    """Each figure with the name of the table that it illustrates."""
    if genki := sets.get("genki"):
        if SMILE_AU in genki.aus:
            yield "headline", _smiles(genki.values)
        yield "pose", _poses(genki.values)
    if ferplus := sets.get("ferplus"):
        yield "still_contrast", _intervals(tables["still_contrast"], "AUC", chance=0.5)
        yield "still_contrast", _profiles(ferplus)
        yield "rest_level", _intervals(tables["rest_level"], "mean intensity", chance=0)
    if pedfe := sets.get("pedfe"):
        yield "clip_contrast", _intervals(tables["clip_contrast"], "AUC", chance=0.5)
        yield "clip_contrast", _profiles(pedfe)
        yield "rated_intensity", _ratings(pedfe.values)


def _figure(height_in: float, *grid: int) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(_WIDTH_IN, height_in), layout="constrained")
    axes: Any = figure.subplots(*grid, squeeze=False)
    for own in axes.flat:
        own.spines[["top", "right"]].set_visible(False)
    return figure, list(axes.flat)


def _smiles(values: pd.DataFrame) -> Figure:
    figure, (axes,) = _figure(2.8)
    for label, colour in (("not smiling", _THEIRS), ("smiling", _OURS)):
        own = values.loc[values["expression"] == label, SMILE_AU]
        axes.hist(own, bins=50, range=(0, MAX_INTENSITY), label=label, color=colour, alpha=0.65)
    axes.set(xlabel=SMILE_AU, ylabel="GENKI photos")
    axes.legend(frameon=False)
    return figure


def _poses(values: pd.DataFrame) -> Figure:
    figure, panels = _figure(3.4, 1, len(ANGLES))
    for axes, angle in zip(panels, ANGLES, strict=True):
        axes.scatter(values[f"labelled_{angle}"], values[angle], s=5, alpha=0.4, color=_OURS)
        axes.axline((0, 0), slope=1, color="grey", linewidth=0.8)
        axes.set(title=angle, xlabel="labelled, degrees", ylabel="measured, degrees")
    return figure


def _intervals(rows: list[Row], label: str, *, chance: float) -> Figure:
    table = pd.DataFrame(rows)
    figure, (axes,) = _figure(3.2)
    places = np.arange(len(table))
    axes.axhline(chance, color="grey", linewidth=0.8)
    axes.vlines(places, table["low"], table["high"], color=_OURS)
    axes.plot(places, table["value"], "o", color=_OURS, label="this model, with 95% interval")
    if "openface" in table:
        axes.plot(places + 0.2, table["openface"], "D", color=_THEIRS, label="OpenFace 2.2")
    repeated = table["au"].duplicated().any()
    names = table["au"] + "\n" + table["higher_in"] if repeated else table["au"]
    axes.set_xticks(places, names, fontsize=8)
    axes.set_ylabel(label)
    figure.legend(frameon=False, loc="outside upper right", ncols=2)
    return figure


def _profiles(own: MeasuredSet) -> Figure:
    """Mean intensity by expression: shows an AU that rises where it has no business."""
    means = own.values.groupby("expression")[own.aus].mean()
    figure, (axes,) = _figure(0.9 + 0.4 * len(means))
    if len(means):
        axes.imshow(means.to_numpy(float), cmap="Blues", vmin=0, vmax=MAX_INTENSITY, aspect="auto")
    for (row, column), mean in np.ndenumerate(means.to_numpy(float)):
        colour = "white" if mean > 0.6 * MAX_INTENSITY else "black"
        axes.text(column, row, f"{mean:.1f}", ha="center", va="center", fontsize=8, color=colour)
    axes.set_xticks(range(len(own.aus)), own.aus, fontsize=8, parse_math=False)
    axes.set_yticks(range(len(means)), means.index)
    axes.set_title("Mean intensity by expression")
    return figure


def _ratings(values: pd.DataFrame) -> Figure:
    figure, panels = _figure(5, 2, len(RATED_PAIRS) // 2)
    for axes, (au, expression) in zip(panels, RATED_PAIRS, strict=True):
        own = values[values["expression"] == expression]
        if au in own:
            axes.scatter(own["rated_intensity"], own[au], s=9, alpha=0.6, color=_OURS)
        axes.set(xlabel=f"rated intensity of {expression}", ylabel=au)
    return figure
