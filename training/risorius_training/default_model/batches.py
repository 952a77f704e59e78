"""Training batches of renders and real frames, disturbed so that no one cue can be relied on."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from risorius.arrays import Floats, Ints
from risorius_training.default_model.basis import N_CONTEXT, Basis
from risorius_training.default_model.network import Batch

BATCH_SIZE = 256
_CALIBRATED_RELIEF = 0.75
_NOISE_POOL = 3_000_000


@dataclass(frozen=True, eq=False)
class Examples:
    points: Floats  # Descriptors in a `Basis`.
    targets: Floats
    resting_rows: Ints  # The row of the same person at rest, or -1.


@dataclass(frozen=True)
class Mixture:
    """Shares of a batch, and the spread of the noise added to each block of the basis."""

    real: float = 0.0
    calibrated: float = 0.0
    transplanted: float = 0.0  # Renders moved part of the way onto a real person's rest.
    block_dropout: float = 0.0
    noise: tuple[float, ...] = (0.3, 0.8, 0.8)


def mean_rest(examples: Examples) -> Floats:
    return np.asarray(examples.points[np.unique(examples.resting_rows.clip(0))].mean(axis=0))


class Batches:
    def __init__(self, basis: Basis, renders: Examples, real: Examples, mixture: Mixture) -> None:
        self._renders, self._real, self._mixture = renders, real, mixture
        self._spans = basis.spans
        self._rest = mean_rest(renders)
        # Drawing fresh normal numbers would cost more than the training step.
        self._noise = np.random.default_rng(0).standard_normal(_NOISE_POOL, np.float32)

    def __call__(self, rng: Generator) -> Batch:
        n_real = round(self._mixture.real * BATCH_SIZE)
        rendered = rng.integers(len(self._renders.points), size=BATCH_SIZE - n_real)
        real = rng.integers(len(self._real.points), size=n_real)
        inputs = np.vstack(
            [self._rebased(rng, self._renders, rendered), self._rebased(rng, self._real, real)]
        )
        self._disturb(rng, inputs)
        return inputs, np.vstack([self._renders.targets[rendered], self._real.targets[real]])

    def _rebased(self, rng: Generator, examples: Examples, rows: Ints) -> Floats:
        """Swap some people's own rest for the usual one, as calibration does, or for another's."""
        points, resting = examples.points[rows], examples.resting_rows[rows]
        choice = np.where((resting >= 0) & (resting != rows), rng.random(len(rows)), np.inf)
        calibrated = choice < self._mixture.calibrated
        moved = np.flatnonzero(choice < self._mixture.calibrated + self._mixture.transplanted)
        donors = rng.choice(self._real.resting_rows[self._real.resting_rows >= 0], len(moved))
        destination = np.where(calibrated[moved, None], self._rest, self._real.points[donors])
        # Automatic calibration sets in gradually, so part strengths are trained too.
        strength = np.where(
            calibrated, np.minimum(rng.uniform(0, 5, len(rows)), 1), rng.uniform(0, 0.7, len(rows))
        )
        offsets = (destination - examples.points[resting[moved]])[:, :-N_CONTEXT]
        points[moved, :-N_CONTEXT] += strength[moved, None].astype(np.float32) * offsets
        points[:, -1] = calibrated * strength
        return points

    def _disturb(self, rng: Generator, inputs: Floats) -> None:
        """This stands for unknown faces and cameras, most of which a baseline takes out."""
        doubt = 1 - _CALIBRATED_RELIEF * inputs[:, -1:]
        kept = rng.random((len(inputs), len(self._spans))) >= self._mixture.block_dropout * doubt
        kept[~kept.any(axis=1)] = True
        gains = (kept / kept.mean(axis=1, keepdims=True)).astype(np.float32)
        for span, spread, gain in zip(self._spans, self._mixture.noise, gains.T, strict=True):
            block = inputs[:, span]
            start = rng.integers(_NOISE_POOL - block.size)
            block += spread * doubt * self._noise[start : start + block.size].reshape(block.shape)
            block *= gain[:, None]
