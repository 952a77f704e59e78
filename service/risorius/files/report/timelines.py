"""One face's values over time, as SVG paths. Their size does not grow with the video."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from risorius.arrays import Ints
from risorius.aus import MAX_INTENSITY
from risorius.files.report.scales import Scale, points
from risorius.files.summaries.rows import Stretch
from risorius.files.summaries.trace import AFFECT
from risorius.pipeline.events import limits_of

WIDTH, HEIGHT = 1000, 40


class Timeline(NamedTuple):
    name: str
    scale: Scale
    level: float  # A dashed line: where an AU counts as active, or 0.
    area: str
    line: str
    marks: str


class Timelines:
    """Each point stands for the frames in one of `n_bins` equal parts of the recording."""

    def __init__(self, stretch: Stretch, n_bins: int) -> None:
        self._stretch, trace, seen = stretch, stretch.trace, stretch.seen
        self.x = Scale(trace.times[0], max(trace.end_s, trace.times[0] + 0.1), 0, WIDTH)
        places = self.x.at(trace.times[seen.frames])
        bins = (places * n_bins / WIDTH).astype(int)
        self._firsts = firsts = np.flatnonzero(np.diff(bins, prepend=-1))
        self._counts = np.diff(firsts, append=len(seen))
        last_frames = seen.frames[firsts + self._counts - 1]
        self._lefts = places[firsts]
        self._rights = self.x.at(trace.times[last_frames] + trace.durations[last_frames])
        # Losses and pauses shorter than a bin are too short to draw.
        breaks = np.flatnonzero(self._lefts[1:] - self._rights[:-1] > WIDTH / n_bins) + 1
        self._runs: list[Ints] = np.split(np.arange(len(firsts)), breaks)
        mostly_flagged = 2 * np.add.reduceat(seen.flags != 0, firsts, dtype=int) > self._counts
        self.flagged = self._bars(np.flatnonzero(mostly_flagged))
        self.present = self._bars(np.arange(len(firsts)))

    def __iter__(self) -> Iterator[Timeline]:
        trace, values = self._stretch.trace, self._stretch.seen.values
        means = np.add.reduceat(values, self._firsts) / self._counts[:, None]
        tops = np.maximum.reduceat(values, self._firsts)
        for column, name in enumerate(trace.targets + trace.extras):
            is_target = column < len(trace.targets)
            low = min(-(name in AFFECT), math.floor(means[:, column].min()))
            high = max(MAX_INTENSITY if is_target else 1, math.ceil(tops[:, column].max()))
            y = Scale(low, high, HEIGHT, 0)
            top_ys, mean_ys, zero = y.at(tops[:, column]), y.at(means[:, column]), y.at(0)
            area = line = ""
            for run in self._runs:
                xs, right = self._lefts[run], self._rights[run[-1]]
                area += f"M{xs[0]:g} {zero:g} {points(xs, top_ys[run])}H{right:g}V{zero:g}Z"
                line += f"M{points(xs, mean_ys[run])}H{right:g}"
            marks = "".join(
                f"M{self.x.at(event['onset']):g} {HEIGHT + 3}H{self.x.at(event['offset']):g}"
                for event in self._stretch.events
                if event["au"] == name
            )
            level = limits_of(name).active if is_target else 0
            yield Timeline(name, y, level, area, line, marks)

    def _bars(self, bins: Ints) -> str:
        """Full-height boxes over `bins`, with neighbours joined."""
        if not len(bins):
            return ""
        lefts, rights = self._lefts[bins], self._rights[bins]
        apart = lefts[1:] - rights[:-1] > 0.5
        spans = zip(lefts[np.r_[True, apart]], rights[np.r_[apart, True]], strict=True)
        return "".join(f"M{left:g} 0H{right:g}V{HEIGHT}H{left:g}Z" for left, right in spans)
