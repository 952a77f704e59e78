"""The paper's figures 5 to 7 and 9 to 11."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from risorius.arrays import Floats, Ints

_RISES, _FALLS = "#1f6fb2", "#d9730d"
_WIDTH_IN = 11


def _literal(names: Sequence[str]) -> list[str]:
    return [name.replace("$", r"\$") for name in names]


def coefficients(weights: Floats, targets: Sequence[str], aus: Sequence[str]) -> Figure:
    rows = math.ceil(len(targets) / 2)
    figure = Figure(figsize=(_WIDTH_IN, 2.4 * rows + 0.3), layout="constrained")
    ticks = _literal([au.removeprefix("AU").removesuffix("_present").lstrip("0") for au in aus])
    for index, (target, row) in enumerate(zip(_literal(targets), weights, strict=True)):
        axes = figure.add_subplot(rows, 2, index + 1, sharey=figure.axes[0] if index else None)
        axes.bar(range(len(aus)), row, color=np.where(row > 0, _RISES, _FALLS), tick_label=ticks)
        axes.axhline(0, color="black", linewidth=0.6)
        axes.set(title=target, xlabel="AU", ylabel="Coefficient")
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def confusion_and_map(
    confusion: Floats, points: Floats, classes: Ints, names: Sequence[str]
) -> Figure:
    figure = Figure(figsize=(_WIDTH_IN, max(4.6, 0.3 * len(names))), layout="constrained")
    matrix, scatter = figure.add_subplot(1, 2, 1), figure.add_subplot(1, 2, 2)
    matrix.imshow(confusion, cmap="Blues", vmin=0, vmax=1)
    matrix.set_xticks(range(len(names)), _literal(names), rotation=45, ha="right")
    matrix.set_yticks(range(len(names)), _literal(names))
    matrix.set(xlabel="Predicted", ylabel="Label")
    for (row, column), share in np.ndenumerate(confusion if len(names) <= 10 else []):
        ink = "white" if share > 0.5 else "black"
        matrix.text(column, row, f"{share:.2f}", ha="center", va="center", color=ink)
    for index, name in enumerate(_literal(names)):
        colour, marker = colormaps["tab10"](index % 10), "o^s"[index // 10 % 3]
        scatter.plot(*points[classes == index].T, marker, color=colour, ms=3, label=name)
    scatter.set(title="t-SNE", xticks=[], yticks=[])
    scatter.legend(frameon=False, loc="center left", bbox_to_anchor=(1, 0.5), markerscale=2)
    return figure
