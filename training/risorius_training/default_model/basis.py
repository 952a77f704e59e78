"""The few hundred directions in which faces' measures differ, which dense networks learn from."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from sklearn.utils.extmath import randomized_svd

from risorius.arrays import Floats
from risorius.features import HIDDEN, HOG, N_MEASURES, POSE, SHAPE

# The most axes that each block gets, and the noise on them in training. HOG comes last, since
# only a teacher reads it.
_BLOCKS = [(SHAPE, 128, 0.3), (HIDDEN, 448, 0.6), (HOG, 448, 0.7)]
_DEGREES_PER_UNIT = 15


@dataclass(frozen=True, eq=False)
class Basis:
    mean: Floats
    blocks: list[tuple[slice, Floats]]  # The measures that each block reads, and its axes.
    noise: Floats

    @property
    def n_without_hog(self) -> int:
        return sum(axes.shape[1] for _, axes in self.blocks[:-1])

    def project(self, chunks: Iterable[Floats]) -> Floats:
        centred = (chunk[:, :N_MEASURES].astype(np.float32) - self.mean for chunk in chunks)
        return np.vstack(
            [np.hstack([c[:, at] @ axes for at, axes in self.blocks]) for c in centred]
        )

    def fold(self, weights: Floats) -> Floats:
        """Weights over the first axes, as weights over the centred measures."""
        folded, start = np.zeros((N_MEASURES, weights.shape[1]), np.float32), 0
        for columns, axes in self.blocks:
            if start < len(weights):
                folded[columns] = axes @ weights[start : start + axes.shape[1]]
            start += axes.shape[1]
        return folded


def fit_basis(measures: Floats, seed: int) -> Basis:
    """Axes are only partly whitened, so that the faint ones, mostly noise, stay faint."""
    sample = measures.astype(np.float32)
    mean = sample.mean(axis=0)
    blocks, noise = [(POSE, np.eye(3, dtype=np.float32) / _DEGREES_PER_UNIT)], [0.1] * 3
    for columns, most, own_noise in _BLOCKS:
        centred = sample[:, columns] - mean[columns]
        spread = centred.std(axis=0)
        spread = spread + 0.2 * spread.mean()
        size = min(most, len(sample) // 2)
        _, values, axes = randomized_svd(
            centred / spread, size, n_iter=1, power_iteration_normalizer="LU", random_state=seed
        )
        gains = np.sqrt(len(sample)) / values * (values / values[size // 4]) ** 0.3
        blocks.append((columns, (axes.T * gains / spread[:, None]).astype(np.float32)))
        noise += [own_noise] * size
    return Basis(mean, blocks, np.array(noise, np.float32))
