"""Principal axes of descriptors. The network trains on these; they fold into its first layer."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from sklearn.utils.extmath import randomized_svd

from risorius.arrays import Floats
from risorius.features import HIDDEN, HOG, N_MEASURES, POSE, SHAPE

_AXES = [(SHAPE, 128), (HOG, 640), (HIDDEN, 512)]
# The pose and the strength of calibration follow the blocks, only scaled.
_CONTEXT = (
    slice(POSE.start, N_MEASURES),
    np.diag([1 / 15, 1 / 15, 1 / 15, 1]).astype(np.float32),
)
N_CONTEXT = 4
_CHUNK_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Basis:
    mean: Floats
    blocks: list[tuple[slice, Floats]]  # The columns that each block reads, and its axes.

    @property
    def spans(self) -> list[slice]:
        """Where each block lies in a projected point."""
        ends = accumulate((axes.shape[1] for _, axes in self.blocks), initial=0)
        return [slice(*pair) for pair in pairwise(ends)]

    def project(self, descriptors: Floats) -> Floats:
        chunks = []
        for start in range(0, len(descriptors), _CHUNK_ROWS):
            centred = descriptors[start : start + _CHUNK_ROWS].astype(np.float32) - self.mean
            parts = [centred[:, columns] @ axes for columns, axes in (*self.blocks, _CONTEXT)]
            chunks.append(np.hstack(parts))
        return np.concatenate(chunks)

    def fold(self, weights: Floats) -> Floats:
        """Weights over the axes, as weights over the centred descriptor."""
        spans = [*self.spans, slice(-N_CONTEXT, None)]
        folded = np.zeros((N_MEASURES, weights.shape[1]), np.float32)
        for (columns, axes), span in zip((*self.blocks, _CONTEXT), spans, strict=True):
            folded[columns] = axes @ weights[span]
        return folded


def fit_basis(descriptors: Floats, seed: int) -> Basis:
    """Axes are only partly whitened, so that the faint ones, mostly noise, stay faint."""
    sample = descriptors.astype(np.float32)
    mean = sample.mean(axis=0)
    blocks = []
    for columns, most in _AXES:
        centred = sample[:, columns] - mean[columns]
        spread = centred.std(axis=0)
        spread = spread + 0.2 * spread.mean()
        size = min(most, len(sample) // 2)
        _, values, axes = randomized_svd(
            centred / spread, size, n_iter=1, power_iteration_normalizer="LU", random_state=seed
        )
        gains = np.sqrt(len(sample)) / values * (values / values[size // 4]) ** 0.3
        blocks.append((columns, (axes.T * gains / spread[:, None]).astype(np.float32)))
    return Basis(mean, blocks)
