"""The MLKR loss and its gradient (Nicolle 2016, equations 3 and 4), in O(n^2 r) time, O(n) memory.

The gradient is taken with respect to the projected points. The kernel is symmetric, so each of the
two passes visits a pair once. Pairs go by in tiles that stay in the first-level cache, through
short float32 loops that the compiler vectorises.
"""

import math

import numpy as np

from risorius.arrays import Floats, Ints
from risorius.jit import kernel

_TILE = 512
_TO_BASE_2 = math.sqrt(math.log2(math.e))  # exp(-|z|^2) = 2^(-|z * _TO_BASE_2|^2)
_FARTHEST = np.float32(90)  # Kernel values stop at 2^-90, clear of slow subnormal numbers.
_ISOLATED = 2.0**-50  # Below this kernel sum, that floor would start to show.
# 2^f on [-1/2, 1/2], to a relative error of 3e-6.
_C0, _C1, _C2, _C3, _C4 = np.array(
    [0.99999919, 0.69312197, 0.24024981, 0.05591704, 0.00956051], "f"
)


@kernel
def _half_to_the(x: np.float32) -> np.float32:
    """2^-x for x >= 0. Unlike a call of exp, this vectorises."""
    x = x if x < _FARTHEST else _FARTHEST
    whole = np.int32(x + np.float32(0.5))
    f = np.float32(whole) - x
    fraction = np.float32(_C0 + f * (_C1 + f * (_C2 + f * (_C3 + f * _C4))))
    return np.int32(fraction.view(np.int32) - (whole << 23)).view(np.float32)


@kernel
def _squared_distances(z: Floats, i: int, start: int, count: int, out: Floats) -> None:
    """out[t] = |z[:, i] - z[:, start + t]|^2, four dimensions at a time."""
    for k in range(0, len(z), 4):
        a, b, c, d = z[k, i], z[k + 1, i], z[k + 2, i], z[k + 3, i]
        for t in range(count):
            j = np.uint64(start + t)  # Unsigned, or numba tests each index for wrapping around.
            da, db, dc, dd = a - z[k, j], b - z[k + 1, j], c - z[k + 2, j], d - z[k + 3, j]
            total = da * da + db * db + dc * dc + dd * dd
            out[t] = out[t] + total if k else total


@kernel
def _kernel_sums(z: Floats, y: Floats, ends: Ints) -> tuple[Floats, Floats]:
    """sum_j k_ij and sum_j k_ij y_j, over the j outside i's group."""
    n = len(y)
    mass, moment = np.zeros(n, np.float32), np.zeros(n, np.float32)
    row = np.empty(_TILE, np.float32)
    for tile in range(0, n, _TILE):
        stop = min(tile + _TILE, n)
        for i in range(stop):
            start = max(ends[i], tile)
            _squared_distances(z, i, start, stop - start, row)
            y_i, mass_i, moment_i = y[i], np.float32(0), np.float32(0)
            for t in range(stop - start):
                j = np.uint64(start + t)
                k_ij = _half_to_the(row[t])
                mass_i += k_ij
                moment_i += k_ij * y[j]
                mass[j] += k_ij
                moment[j] += k_ij * y_i
            mass[i] += mass_i
            moment[i] += moment_i
    return mass, moment


@kernel
def _forces(z: Floats, y: Floats, ends: Ints, fitted: Floats, gain: Floats) -> Floats:
    """sum_j k_ij (gain_i (fitted_i - y_j) + gain_j (fitted_j - y_i)) (z_i - z_j), shaped as z."""
    n = len(y)
    forces = np.zeros(z.shape, np.float32)
    row = np.empty(_TILE, np.float32)
    for tile in range(0, n, _TILE):
        stop = min(tile + _TILE, n)
        for i in range(stop):
            start = max(ends[i], tile)
            _squared_distances(z, i, start, stop - start, row)
            y_i, fitted_i, gain_i = y[i], fitted[i], gain[i]
            for t in range(stop - start):
                j = np.uint64(start + t)
                pull = gain_i * (fitted_i - y[j]) + gain[j] * (fitted[j] - y_i)
                row[t] = pull * _half_to_the(row[t])
            for k in range(len(z)):
                z_i, force_i = z[k, i], np.float32(0)
                for t in range(stop - start):
                    j = np.uint64(start + t)
                    force = row[t] * (z_i - z[k, j])
                    force_i += force
                    forces[k, j] -= force
                forces[k, i] += force_i
    return forces


class LeaveOutLoss:
    """The squared error of kernel regression when no sample is predicted from its own group.

    Without `groups`, or with only one, each sample is a group: the paper's leave-one-out.
    """

    def __init__(self, X: Floats, y: Floats, groups: Ints | None = None) -> None:
        if groups is None or len(np.unique(groups)) < 2:
            groups = np.arange(len(y))
        self._order = np.argsort(groups, kind="stable")
        self._groups = groups[self._order]
        self._ends = np.searchsorted(self._groups, self._groups, side="right")
        # Centred and scaled, so that float32 serves labels and features of any size.
        self._offset, self._spread = y.mean(), y.std() or 1.0
        self._y = ((y[self._order] - self._offset) / self._spread).astype(np.float32)
        self._X = X[self._order] - X.mean(axis=0, dtype=float)
        self.scale = float(len(y) * self._spread**2)  # The loss of always predicting the mean.

    def __call__(self, projection: Floats) -> tuple[float, Floats]:
        """The loss at `projection` (r, d), and its gradient (r, d)."""
        z = self._project(projection)
        fitted, gain, isolated = self._fit(z)
        forces = _forces(z, self._y, self._ends, fitted, gain)
        for i in isolated:
            offsets, weights = self._neighbours(z, i)
            pulls = offsets * ((fitted[i] - self._y[i]) * weights * (fitted[i] - self._y))
            forces -= pulls
            forces[:, i] += pulls.sum(axis=1)
        loss = np.square(fitted - self._y, dtype=float).sum()
        gradient = 4 / _TO_BASE_2 * forces[: len(projection)] @ self._X
        return float(loss * self._spread**2), gradient * self._spread**2

    def predictions(self, projection: Floats) -> Floats:
        """Each sample's prediction from the other groups, in the order the samples came."""
        predictions = np.empty(len(self._y))
        predictions[self._order] = self._fit(self._project(projection))[0]
        return np.asarray(predictions * self._spread + self._offset)

    def _project(self, projection: Floats) -> Floats:
        z = np.zeros((math.ceil(len(projection) / 4) * 4, len(self._y)), np.float32)
        z[: len(projection)] = (_TO_BASE_2 * projection) @ self._X.T
        return z

    def _fit(self, z: Floats) -> tuple[Floats, Floats, Ints]:
        mass, moment = _kernel_sums(z, self._y, self._ends)
        fitted = moment / mass
        gain = (fitted - self._y) / mass
        isolated = np.flatnonzero(mass < _ISOLATED)
        gain[isolated] = 0
        for i in isolated.tolist():
            fitted[i] = self._neighbours(z, i)[1] @ self._y
        return fitted, gain, isolated

    def _neighbours(self, z: Floats, i: int) -> tuple[Floats, Floats]:
        """z_i - z_j and the normalised k_ij of a far-off sample, shifted to avoid 0 / 0."""
        offsets = z[:, i, None] - z
        distances = np.einsum("kj,kj->j", offsets, offsets)
        distances[self._groups == self._groups[i]] = np.inf
        excess = distances - distances.min()
        weights = np.exp2(-np.minimum(excess, _FARTHEST)) * (excess < _FARTHEST)
        return offsets, weights / weights.sum()
