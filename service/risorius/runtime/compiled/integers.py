"""Convolution in 16-bit integers, of which x86 multiplies twice as many at once as of floats.

The rows of a window are scaled, anew each time, to a Euclidean length under 2^15, and each output
channel's weights to one under 2^16. So every value fits 16 bits and, by Cauchy-Schwarz, every sum
fits 32, whatever the picture. A result is off by a few ten-thousandths of its layer's usual size.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from risorius.arrays import Floats
from risorius.runtime.compiled.convolution import Product
from risorius.runtime.compiled.emitter import INT16, Emitter, Pointer, Value
from risorius.runtime.compiled.layers import Window, Writer

_LENGTH = 32_000.0  # Leaves room for rounding, which lengthens n values by up to sqrt(n) / 2.
_TINY = 1e-30  # Keeps zeros from being divided by zero.


@dataclass(frozen=True)
class Narrow:
    """The float that 1 stands for, and then the rows of a window as integers, between zeros."""

    rows: int
    length: int
    margin: int
    block: int  # Integers in a vector.

    @classmethod
    def of(cls, window: Window, width: int, lanes: int) -> Self | None:
        """None unless the rows are whole vectors."""
        length, block = width * window.depth, 2 * lanes
        # An odd number of taps is made up to pairs, and the last one reaches a little further.
        margin = math.ceil((window.size // 2 * window.depth + window.depth % 2) / block) * block
        return None if length % block else cls(window.size, length, margin, block)

    @property
    def size(self) -> int:
        """In floats."""
        return self.start(self.rows) // 2

    def start(self, row: int) -> int:
        """In integers from the start of the result."""
        return self.block + self.margin + row * (self.length + self.margin)

    def emit(self, e: Emitter) -> None:
        result = e.operand()
        rows = [e.operand() for _ in range(self.rows)]
        unit = e.sqrt(self._sum_of_squares(e, rows) + _TINY) * (1 / _LENGTH)
        result[0] = unit
        gain, integers = e.broadcast(e.number(1) / unit), Pointer(e, result.raw, INT16)
        for i in range(self.rows + 1):
            for at in range(self.start(i) - self.margin, self.start(i), self.block):
                integers[at] = e.zeros()
        for i, row in enumerate(rows):
            self._round(e, row, gain, integers + self.start(i))

    def _sum_of_squares(self, e: Emitter, rows: list[Pointer]) -> Value:
        count = _largest_divisor(self.length // e.lanes, 8)  # So that no sum waits for another.

        def add(first: Value, sums: list[Value]) -> list[Value]:
            for row in rows:
                values = ((row + first).vector(i * e.lanes) for i in range(count))
                sums = [e.multiply_add(x, x, total) for x, total in zip(values, sums, strict=True)]
            return sums

        sums = e.fold(range(0, self.length, count * e.lanes), [e.zeros()] * count, add)
        while len(sums) > 1:
            sums = [*sums[2:], sums[0] + sums[1]]
        return e.total(sums[0])

    def _round(self, e: Emitter, floats: Pointer, gain: Value, integers: Pointer) -> None:
        step = self.block * _largest_divisor(self.length // self.block, 8)
        with e.loop(0, self.length, step) as first:
            for at in range(0, step, self.block):
                halves = ((floats + first).vector(at + i) * gain for i in (0, e.lanes))
                (integers + first)[at] = e.narrow(*halves)


@dataclass(frozen=True)
class IntegerConvolution:
    """Operands: the result, that of `source`, the two of `pack`, the bias, and the `Ending`'s."""

    product: Product
    source: Narrow

    def pack(self, weights: Floats, lanes: int) -> tuple[Floats, Floats]:
        """The weights as pairs of integers, and the float that 1 stands for in each channel."""
        lengths = np.linalg.norm(weights.astype(np.float64), axis=(1, 2))
        units = np.maximum(lengths / 2, np.abs(weights).max(axis=(1, 2))) / _LENGTH + _TINY
        pairs = np.rint(weights / units[:, None, None]).astype(np.int16, order="C").view(np.int32)
        return self.product.panels(pairs, lanes), units.astype(np.float32)

    def emit(self, e: Emitter) -> None:
        result, source, weights = e.operand(), e.operand(), e.operand(INT16)
        units, bias = e.operand(), e.operand()
        writer, integers = Writer(e, result, self.product.ending), Pointer(e, source.raw, INT16)
        rows = [integers + self.source.start(i) for i in range(self.source.rows)]
        for tile in self.product.tiles(e):
            pixels, vectors = tile.tiling.pixels, tile.tiling.vectors
            zeros = [e.zeros(integers=True)] * (pixels * vectors)
            sums = self.product.add(tile, rows, weights, zeros)
            for v in range(vectors):
                gain = (units + tile.channel).vector(v * e.lanes) * source.repeated(0)
                offset = (bias + tile.channel).vector(v * e.lanes)
                for at in range(v, len(sums), vectors):
                    sums[at] = e.multiply_add(sums[at].to_float(), gain, offset)
            self.product.write(tile, writer, sums)


def _largest_divisor(number: int, limit: int) -> int:
    return max(count for count in range(1, limit + 1) if number % count == 0)
