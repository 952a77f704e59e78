"""The report's plots."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from risorius.aus import MAX_INTENSITY
from risorius_training.corpora.public import ANGLES
from risorius_training.evaluation.public.definitions import RATED_PAIRS, SMILE_AU
from risorius_training.evaluation.public.measuring import MeasuredSet, Row
from risorius_training.reports.style import MUTED, OURS, THEIRS, add_legend, panels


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


def _smiles(values: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(height_in=2.5)
    for label, colour in (("not smiling", THEIRS), ("smiling", OURS)):
        own = values.loc[values["expression"] == label, SMILE_AU]
        axes.hist(own, bins=50, range=(0, MAX_INTENSITY), label=label, color=colour, alpha=0.65)
    axes.set(xlabel=SMILE_AU, ylabel="GENKI photos")
    axes.legend(frameon=False)
    return figure


def _poses(values: pd.DataFrame) -> Figure:
    figure, every = panels(len(ANGLES), columns=len(ANGLES))
    for axes, angle in zip(every, ANGLES, strict=True):
        axes.scatter(values[f"labelled_{angle}"], values[angle], s=5, alpha=0.4, color=OURS)
        axes.axline((0, 0), slope=1, color=MUTED, linewidth=0.8)
        axes.set(title=angle, xlabel="labelled, degrees", ylabel="measured, degrees")
    return figure


def _intervals(rows: list[Row], label: str, *, chance: float) -> Figure:
    table = pd.DataFrame(rows)
    figure, (axes,) = panels()
    places = np.arange(len(table))
    axes.axhline(chance, color=MUTED, linewidth=0.8)
    axes.vlines(places, table["low"], table["high"], color=OURS)
    axes.plot(places, table["value"], "o", color=OURS, label="this model, with 95% interval")
    if "openface" in table:
        axes.plot(places + 0.2, table["openface"], "D", color=THEIRS, label="OpenFace 2.2")
    repeated = table["au"].duplicated().any()
    names = table["au"] + "\n" + table["higher_in"] if repeated else table["au"]
    axes.set_xticks(places, names, fontsize=8)
    axes.set_ylabel(label)
    add_legend(figure, axes)
    return figure


def _profiles(own: MeasuredSet) -> Figure:
    """Mean intensity by expression: shows an AU that rises where it has no business."""
    means = own.values.groupby("expression")[own.aus].mean()
    figure, (axes,) = panels(height_in=0.6 + 0.4 * len(means))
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
    figure, every = panels(len(RATED_PAIRS), columns=3, height_in=2.4)
    for axes, (au, expression) in zip(every, RATED_PAIRS, strict=True):
        own = values[values["expression"] == expression]
        if au in own:
            axes.scatter(own["rated_intensity"], own[au], s=9, alpha=0.6, color=OURS)
        axes.set(xlabel=f"rated intensity of {expression}", ylabel=au)
    return figure
