"""Ranking tens of thousands of candidate features against a target (Nicolle 2016, section 5.2)."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numba.extending import intrinsic
from scipy.special import xlogy

from risorius.arrays import Floats, Ints
from risorius.jit import kernel

LEVELS = 6
_BLOCK = 1008  # Features computed at a time. A power of two would make columns collide in cache.
_EDGE_ROWS = 512  # This many rows place each feature's quantiles.


@intrinsic  # type: ignore[untyped-decorator]
def _count_ones(_: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, args: builder.ctpop(args[0])


@kernel
def _bits_above(values: Floats, edges: Floats) -> Ints:
    """Bit i % 32 of out[i // 32, e, f] says that values[i, f] > edges[e, f]."""
    out = np.zeros(((len(values) + 31) // 32, len(edges), values.shape[1]), np.uint32)
    for i in range(len(values)):
        word, bit = i // 32, np.uint32(1 << (i % 32))
        for e in range(len(edges)):
            for f in range(values.shape[1]):
                out[word, e, f] |= bit if values[i, f] > edges[e, f] else np.uint32(0)
    return out


@kernel
def _count_in_common(bits: Ints, masks: Ints) -> Ints:
    """out[m, c] is the number of ones that column c of bits shares with column m of masks."""
    out = np.zeros((masks.shape[1], bits.shape[1]), np.uint32)
    for word in range(len(bits)):
        for m in range(masks.shape[1]):
            mask = masks[word, m]
            for c in range(bits.shape[1]):
                out[m, c] += _count_ones(np.uint32(bits[word, c] & mask))
    return out


def quantise(target: Floats) -> Ints:
    """Six levels at most, about equally filled. A crowded value, such as 0, takes only one."""
    values, levels = np.unique(target, return_inverse=True)
    if len(values) <= LEVELS:
        return levels
    edges: list[float] = []
    rest = np.sort(target)
    while len(rest) and len(edges) < LEVELS - 1:
        edges.append(rest[(len(rest) - 1) // (LEVELS - len(edges))])
        rest = rest[rest > edges[-1]]
    return np.searchsorted(edges, target)


class FeatureTable:
    """A samples-by-features table that is computed a few columns at a time and never held whole.

    `columns(indices)` gives those columns. For conditional entropy each value is remembered as five
    bits, one per edge between its feature's six levels, so that a ranking only counts bits.
    """

    def __init__(self, columns: Callable[[Ints], Floats], n_features: int) -> None:
        self.columns = columns
        self.n_features = n_features

    def _blocks(self) -> Iterator[Floats]:
        for start in range(0, self.n_features, _BLOCK):
            yield self.columns(np.arange(start, min(start + _BLOCK, self.n_features)))

    @cached_property
    def _bits(self) -> list[Ints]:
        blocks = []
        for values in self._blocks():
            # At random, since rows come sorted by person.
            rows = np.random.default_rng(0).permutation(len(values))[:_EDGE_ROWS]
            ordered = np.ascontiguousarray(values[rows].T)
            ordered.sort()
            edges = ordered[:, (np.arange(1, LEVELS) * len(rows) - 1) // LEVELS]
            # No value lies above an edge at the maximum: move it just below.
            top = edges == ordered[:, -1:]
            edges[top] = np.nextafter(edges[top], -np.inf)
            bits = _bits_above(np.ascontiguousarray(values), np.ascontiguousarray(edges.T))
            blocks.append(bits.reshape(len(bits), -1))
        return blocks

    def conditional_entropy(self, target: Floats, rows: Ints) -> Floats:
        """H(target | feature) in nats for every feature, over the given rows."""
        members = np.zeros((len(target), LEVELS), np.float32)
        members[rows, quantise(target[rows])] = 1
        masks = _bits_above(members, np.zeros((1, LEVELS), np.float32))[:, 0]
        totals = members.sum(axis=0, dtype=int)[:, None, None]
        n_log_n = xlogy(np.arange(len(rows) + 1), np.arange(len(rows) + 1))
        entropies = []
        for bits in self._bits:
            above = _count_in_common(bits, masks).reshape(LEVELS, LEVELS - 1, -1).astype(int)
            at_least = np.concatenate([np.broadcast_to(totals, above[:, :1].shape), above], axis=1)
            joint = -np.diff(at_least, axis=1, append=0)  # (target level, feature level, feature)
            entropies.append(n_log_n[joint.sum(axis=0)].sum(axis=0) - n_log_n[joint].sum((0, 1)))
        return np.asarray(np.concatenate(entropies) / len(rows))

    def correlation(self, target: Floats, rows: Ints) -> Floats:
        """Pearson's correlation of every feature with the target, over the given rows."""
        direction = unit_columns(target[rows])
        return np.concatenate([direction @ unit_columns(block[rows]) for block in self._blocks()])


def unit_columns(values: Floats) -> Floats:
    """Centred and of length 1, so that products are correlations; a constant column becomes 0."""
    centred = values - values[0]
    centred = centred - centred.mean(axis=0)
    length = np.sqrt(np.einsum("i...,i...->...", centred, centred))
    return np.asarray(centred / np.where(length > 0, length, 1))
