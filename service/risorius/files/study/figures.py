"""The study's figures, as SVG that stands alone and that drawing programs can edit."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from risorius.arrays import Floats
from risorius.files.report.pages import render_page
from risorius.files.report.scales import Scale, points, round_range
from risorius.files.study.comparing import Means

WIDTH = 1100
PANELS = "Mean intensity", "Peak intensity", "Share of time active"
# Okabe and Ito's colours, which colour-blind readers can tell apart, and then more.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
COLOURS += ["#882255", "#999933", "#332288", "#888888", "#44aa99"]
_NAMES_WIDTH, _GAP = 190, 36
_ACROSS, _PANEL_HEIGHT = 4, 128
_LETTER_WIDTH = 7


def draw_means(names: list[str], levels: list[str], means: Means) -> str:
    """`means` are (levels, panels, names)."""
    legend, top = _legend(levels)
    top += 44
    pitch = 8 if len(levels) < 5 else 6
    band = pitch * len(levels) + 10
    bottom, width = top + band * len(names), (WIDTH - _NAMES_WIDTH) / len(PANELS)
    panels = []
    for n, title in enumerate(PANELS):
        value, low, high = (part[:, n] for part in means[:3])
        left = _NAMES_WIDTH + n * width
        least, most, step = _range(np.array([value, low, high]), 0.1, 5)
        x = Scale(least, most, left, left + width - _GAP)
        marks = [
            {
                "y": top + band * row + 5 + pitch * (level + 0.5),
                "x": x.at(value[level, row]),
                "bar": None
                if np.isnan(low[level, row])
                else x.at(np.array([low, high])[:, level, row]),
                "colour": COLOURS[level],
            }
            for level, row in np.argwhere(~np.isnan(value)).tolist()
        ]
        panels.append({"title": title, "x": x, "ticks": x.ticks(step), "marks": marks})
    frame = {"top": top, "band": band, "bottom": bottom, "height": bottom + 26}
    return _draw("means.svg", {"legend": legend, "names": names, "panels": panels, **frame})


def draw_courses(names: list[str], levels: list[str], edges_s: Floats, means: Means) -> str:
    """`means` are (levels, bins, names). A line stops where under half of its people are left."""
    legend, top = _legend(levels)
    is_shown = 2 * means.people >= np.maximum(means.people.max(axis=1, keepdims=True), 1)
    value, low, high = np.where(is_shown, means[:3], np.nan)
    width, panels = WIDTH / _ACROSS, []
    for n, name in enumerate(names):
        left, upper = width * (n % _ACROSS), top + _PANEL_HEIGHT * (n // _ACROSS)
        least, most, step = _range(np.array([value, low, high])[..., n], 0.5, 5)
        x = Scale(0, edges_s[-1], left + 34, left + width - 18)
        y = Scale(least, most, upper + _PANEL_HEIGHT - 24, upper + 24)
        xs = x.at((edges_s[:-1] + edges_s[1:]) / 2)
        ys = y.at(np.stack([value[..., n], low[..., n], high[..., n]], axis=1))
        curves = [_curve(xs, each, colour) for each, colour in zip(ys, COLOURS, strict=False)]
        panels.append({"name": name, "x": x, "y": y, "ticks": y.ticks(step), "curves": curves})
    height = top + _PANEL_HEIGHT * -(-len(names) // _ACROSS) + 20
    return _draw("courses.svg", {"legend": legend, "panels": panels, "height": height})


def _curve(xs: Floats, with_bounds: Floats, colour: str) -> dict[str, str]:
    ys, lows, highs = with_bounds
    line = "".join(f"M{points(xs[run], ys[run])}h0" for run in _runs(ys))
    band = "".join(
        f"M{points(xs[run], lows[run])} {points(xs[run][::-1], highs[run][::-1])}Z"
        for run in _runs(lows)
    )
    return {"line": line, "band": band, "colour": colour}


def _runs(values: Floats) -> Iterator[slice]:
    edges = np.flatnonzero(np.diff(np.r_[False, ~np.isnan(values), False]))
    yield from (slice(*pair) for pair in edges.reshape(-1, 2))


def _range(values: Floats, least_top: float, most_ticks: int) -> tuple[float, float, float]:
    known = values[~np.isnan(values)]
    return round_range(known.min(initial=0), known.max(initial=least_top), most_ticks)


def _legend(levels: list[str]) -> tuple[list[dict[str, Any]], int]:
    """Its entries, and its height."""
    entries: list[dict[str, Any]] = []
    x, y = 8, 16
    for level, colour in zip(levels, COLOURS, strict=False):
        text = "".join(filter(str.isprintable, level))  # XML cannot hold every character.
        width = 34 + _LETTER_WIDTH * len(text)
        if entries and x + width > WIDTH:
            x, y = 8, y + 20
        entries.append({"text": text, "colour": colour, "x": x, "y": y})
        x += width
    return entries, y + 12


def _draw(template: str, values: dict[str, Any]) -> str:
    return render_page(template, {**values, "width": WIDTH}, __package__)
