"""Kernels that each make one row of a feature map.

A row is (width, depth) floats, where depth is the number of channels rounded up to whole vectors.
Zeros lie to its left and right, so a convolution needs no special case for its padding.
Operands: the result, the rows read, the weights if any, and then those of the `Ending`.
"""

from dataclasses import dataclass
from typing import Literal

from risorius.runtime.compiled.emitter import INT32, Emitter, Pointer, Value

Activation = Literal["none", "relu", "prelu"]


@dataclass(frozen=True)
class Ending:
    """The row that a layer makes, and what happens to its values before they leave registers."""

    width: int
    depth: int
    residual_depth: int = 0  # Of a row to add, which may lack the last channels.
    activation: Activation = "none"


class Writer:
    def __init__(self, e: Emitter, result: Pointer, ending: Ending) -> None:
        self._e, self._result, self._ending = e, result, ending
        self._residual = e.operand() if ending.residual_depth else None
        self._gains = e.operand() if ending.activation == "prelu" else None  # slope - 1

    def write(
        self, x: Value, channel: Value, tile: list[list[Value]], *, residual: bool = True
    ) -> None:
        """Finish and store tile[pixel][vector], which starts at column `x` and `channel`."""
        e, ending = self._e, self._ending
        result = self._result + (x * ending.depth + channel)
        shortcut = self._residual if residual else None
        if shortcut:
            shortcut += x * ending.residual_depth + channel
        for pixel, vectors in enumerate(tile):
            for index, value in enumerate(vectors):
                offset = index * e.lanes
                if shortcut:
                    value += shortcut.vector(pixel * ending.residual_depth + offset)
                if self._gains:
                    gain = (self._gains + channel).vector(offset)
                    value = e.multiply_add(e.part("<", value), gain, value)
                elif ending.activation == "relu":
                    value = e.part(">", value)
                result[pixel * ending.depth + offset] = value


@dataclass(frozen=True)
class Window:
    """Where a convolution reads, in rows of `depth` floats a pixel."""

    size: int
    stride: int
    left_pad: int
    depth: int

    def start(self, x: Value) -> Value:
        return (x * self.stride - self.left_pad) * self.depth


@dataclass(frozen=True)
class Depthwise:
    """result[x, c] = bias[c] + sum over i, j of rows[i][x stride + j - pad, c] w[i, j, c]"""

    ending: Ending
    window: Window

    def emit(self, e: Emitter) -> None:
        size, stride, depth = self.window.size, self.window.stride, self.window.depth
        result = e.operand()
        rows = [e.operand() for _ in range(size)]
        weights, bias = e.operand(), e.operand()
        writer = Writer(e, result, self.ending)
        pixels = max(count for count in range(1, 9) if self.ending.width % count == 0)
        with e.loop(0, self.ending.width, pixels) as x, e.loop(0, depth, e.lanes) as channel:
            sums = [bias.vector(channel)] * pixels
            for i, row in enumerate(rows):
                inputs = row + self.window.start(x) + channel
                factors = [(weights + channel).vector((i * size + j) * depth) for j in range(size)]
                for column in range((pixels - 1) * stride + size):
                    value = inputs.vector(column * depth)
                    for p in range(pixels):
                        if 0 <= (j := column - p * stride) < size:
                            sums[p] = e.multiply_add(value, factors[j], sums[p])
            writer.write(x, channel, [[total] for total in sums])


@dataclass(frozen=True)
class MaxPool:
    """result[x] = the largest of rows[0 or 1][2 x or 2 x + 1]"""

    ending: Ending

    def emit(self, e: Emitter) -> None:
        result, upper, lower = e.operand(), e.operand(), e.operand()
        writer, depth = Writer(e, result, self.ending), self.ending.depth
        with e.loop(0, self.ending.width) as x, e.loop(0, depth, e.lanes) as channel:
            at = x * (2 * depth) + channel
            left, right = (upper.vector(i).at_least(lower.vector(i)) for i in (at, at + depth))
            writer.write(x, channel, [[left.at_least(right)]])


@dataclass(frozen=True)
class Upsample:
    """Bilinear doubling: 3/4 of the nearest pixel and 1/4 of the next, along each axis."""

    ending: Ending

    def emit(self, e: Emitter) -> None:
        result, near_row, far_row = e.operand(), e.operand(), e.operand()
        writer, depth = Writer(e, result, self.ending), self.ending.depth
        width = self.ending.width // 2
        with e.loop(0, width) as x, e.loop(0, depth, e.lanes) as channel:
            columns = ((x - 1).at_least(0), x, (x + 1).at_most(width - 1))
            left, centre, right = (
                near_row.vector(at) * 0.75 + far_row.vector(at) * 0.25
                for at in (column * depth + channel for column in columns)
            )
            writer.write(x * 2, channel, [[centre * 0.75 + side * 0.25] for side in (left, right)])


@dataclass(frozen=True)
class InputRow:
    """result[i] = low + gain image[row, i]"""

    length: int
    gain: float
    low: float

    def emit(self, e: Emitter) -> None:
        result, row = e.operand(), e.operand(INT32)
        source = e.image + row[0] * self.length
        with e.loop(0, self.length, e.lanes) as at:
            result[at] = source.vector(at) * self.gain + self.low
