"""Training a GRU on recordings, and running it over them as the service would."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from risorius.arrays import Floats, Ints
from risorius.temporal.bidirectional import BidirectionalRun
from risorius.temporal.causal import CausalRun
from risorius.temporal.network import Network
from risorius_training.corpora import CorpusError
from risorius_training.corpora.recordings import Recording, nearest

_HELD_SHARE = 0.2


@dataclass(frozen=True)
class Series:
    """A recording's frames that have a vector. `rows` are their places in `values`."""

    values: Floats
    rows: Ints
    times: Floats
    labels: Floats

    @classmethod
    def of(cls, recording: Recording, values: Floats, columns: Sequence[int]) -> Self:
        rows = np.flatnonzero(np.isfinite(values).all(axis=1))
        return cls(values, rows, recording.times[rows], recording.labels[rows][:, columns])


class Windows:
    """Draws stretches on the network's clock, each around a labelled frame taken at random."""

    def __init__(self, series: Sequence[Series], step_s: float) -> None:
        self._series, self._step_s = series, step_s
        self._labelled = [np.flatnonzero(~np.isnan(one.labels).all(axis=1)) for one in series]
        self._ends = np.cumsum([len(frames) for frames in self._labelled])
        if not len(series) or not self._ends[-1]:
            raise CorpusError("no labelled frame is left to train on")

    def __call__(self, rng: np.random.Generator, steps: int) -> tuple[Floats, Floats]:
        pick = rng.integers(self._ends[-1])
        index = np.searchsorted(self._ends, pick, side="right")
        one, anchor = self._series[index], self._labelled[index][pick - self._ends[index]]
        if len(one.times) == 1:  # A picture is also shown held, as a stream would show it.
            held = np.zeros(rng.integers(steps) + 1 if rng.random() < _HELD_SHARE else 1, int)
            return one.values[one.rows[held]], one.labels[held]
        clock = one.times[anchor] + self._step_s * (np.arange(steps) - rng.integers(steps))
        slack = self._step_s / 2
        clock = clock[(clock > one.times[0] - slack) & (clock < one.times[-1] + slack)]
        frames = nearest(one.times, clock)
        labels = one.labels[frames]
        labels[np.abs(one.times[frames] - clock) > slack] = np.nan
        return one.values[one.rows[frames]], labels


def predict(network: Network, values: Floats, times: Floats) -> Floats:
    """A row of outputs per frame, or of NaN where the frame has no vector."""
    outputs = np.full((len(values), len(network.settings.targets)), np.nan, np.float32)
    rows = np.flatnonzero(np.isfinite(values).all(axis=1))
    frames = [(values[row], float(times[row])) for row in rows]
    if network.settings.direction == "causal":
        live = CausalRun(network)
        found = [live.step(*frame) for frame in frames]
    else:
        run = BidirectionalRun(network)
        found = [row for frame in frames for row in run.push(*frame)] + run.finish()
    outputs[rows] = np.reshape(found, (len(rows), outputs.shape[1]))
    return outputs
