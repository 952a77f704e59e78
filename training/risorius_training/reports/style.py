"""How every plot looks."""

import math
from collections.abc import Iterable

from matplotlib.axes import Axes
from matplotlib.figure import Figure

OURS, THEIRS, MUTED = "#1f6fb2", "#d9730d", "#8a93a0"
_WIDTH_IN = 11.0


def panels(
    count: int = 1, *, columns: int = 1, height_in: float = 3, width_in: float = _WIDTH_IN
) -> tuple[Figure, list[Axes]]:
    """A panel is `height_in` high and at most `width_in` wide, so that few are not stretched."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    size = min(_WIDTH_IN, width_in * columns), height_in * rows + 0.3
    figure = Figure(figsize=size, layout="constrained")
    every = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
    for axes in every:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=8)
    return figure, every


def add_legend(figure: Figure, axes: Axes) -> None:
    """Above the panels, with what is labelled in `axes`."""
    handles, labels = axes.get_legend_handles_labels()
    columns = max(1, int(figure.get_figwidth() / 1.5))
    figure.legend(handles, labels, frameon=False, loc="outside upper left", ncols=columns)


def literal(names: Iterable[str]) -> list[str]:
    """Users' names, which matplotlib must not take for formulas."""
    return [name.replace("$", r"\$") for name in names]
