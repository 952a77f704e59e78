"""The paper's figures 5 to 7 and 9 to 11."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from risorius.arrays import Floats, Ints
from risorius_training.reports.style import OURS, THEIRS, literal, panels


def coefficients(weights: Floats, targets: Sequence[str], aus: Sequence[str]) -> Figure:
    figure, every = panels(len(targets), columns=2, height_in=2.4, width_in=5.5)
    ticks = literal([au.removeprefix("AU").removesuffix("_present").lstrip("0") for au in aus])
    for axes, target, row in zip(every, literal(targets), weights, strict=True):
        axes.sharey(every[0])
        axes.bar(range(len(aus)), row, color=np.where(row > 0, OURS, THEIRS), tick_label=ticks)
        axes.axhline(0, color="black", linewidth=0.6)
        axes.set(title=target, xlabel="AU", ylabel="Coefficient")
    return figure


def confusion_and_map(
    confusion: Floats, points: Floats, classes: Ints, names: Sequence[str]
) -> Figure:
    figure, (matrix, scatter) = panels(2, columns=2, height_in=max(4.3, 0.3 * len(names)))
    matrix.imshow(confusion, cmap="Blues", vmin=0, vmax=1)
    matrix.set_xticks(range(len(names)), literal(names), rotation=45, ha="right")
    matrix.set_yticks(range(len(names)), literal(names))
    matrix.set(xlabel="Predicted", ylabel="Label")
    for (row, column), share in np.ndenumerate(confusion if len(names) <= 10 else []):
        ink = "white" if share > 0.5 else "black"
        matrix.text(column, row, f"{share:.2f}", ha="center", va="center", color=ink)
    for index, name in enumerate(literal(names)):
        colour, marker = colormaps["tab10"](index % 10), "o^s"[index // 10 % 3]
        scatter.plot(*points[classes == index].T, marker, color=colour, ms=3, label=name)
    scatter.set(title="t-SNE", xticks=[], yticks=[])
    scatter.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5), markerscale=2)
    return figure
