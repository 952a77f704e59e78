"""Principal axes of descriptors. The network trains on these; they fold into its first layer."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils.extmath import randomized_svd

from risorius.arrays import Floats

_FIT_ROWS = 12_000
_CHUNK_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Basis:
    mean: Floats
    blocks: list[tuple[slice, Floats]]  # The columns that each block reads, and its axes.

    def project(self, descriptors: Floats) -> Floats:
        chunks = []
        for start in range(0, len(descriptors), _CHUNK_ROWS):
            centred = descriptors[start : start + _CHUNK_ROWS].astype(np.float32) - self.mean
            chunks.append(np.hstack([centred[:, columns] @ axes for columns, axes in self.blocks]))
        return np.concatenate(chunks)

    def fold(self, weights: Floats) -> Floats:
        """Weights over the axes, as weights over the centred descriptor."""
        folded = np.zeros((len(self.mean), weights.shape[1]), np.float32)
        ends = np.cumsum([axes.shape[1] for _, axes in self.blocks])
        for (columns, axes), part in zip(self.blocks, np.split(weights, ends[:-1]), strict=True):
            folded[columns] = axes @ part
        return folded


def fit_basis(descriptors: Floats, sizes: list[tuple[slice, int]], seed: int) -> Basis:
    """Axes are only partly whitened, so that the faint ones, mostly noise, stay faint."""
    rows = np.random.default_rng(seed).permutation(len(descriptors))[:_FIT_ROWS]
    sample = descriptors[rows].astype(np.float32)
    mean = sample.mean(axis=0)
    blocks = []
    for columns, size in sizes:
        centred = sample[:, columns] - mean[columns]
        spread = centred.std(axis=0)
        spread = spread + 0.2 * spread.mean()
        _, values, axes = randomized_svd(
            centred / spread, size, n_iter=1, power_iteration_normalizer="LU", random_state=seed
        )
        gains = np.sqrt(len(sample)) / values * (values / values[size // 4]) ** 0.3
        blocks.append((columns, (axes.T * gains / spread[:, None]).astype(np.float32)))
    return Basis(mean, blocks)
