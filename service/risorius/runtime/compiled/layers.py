"""Kernels that each make one row of a feature map.

A row is (width, depth) floats, where depth is the number of channels rounded up to whole vectors.
Zeros lie to its left and right, so a convolution needs no special case for its padding.
Operands: the result, the rows read, the weights if any, and then those of the `Ending`.
"""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from risorius.arrays import Floats
from risorius.runtime.compiled.emitter import FLOAT, HALF, INT32, Emitter, Pointer, Value
from risorius.runtime.compiled.targets import Target

Activation = Literal["none", "relu", "prelu"]


@dataclass(frozen=True)
class Ending:
    """The row that a layer makes, and what happens to its values before they leave registers."""

    width: int
    depth: int
    residual_depth: int = 0  # Of a row to add, which may lack the last channels.
    activation: Activation = "none"


class _Writer:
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
class Tiling:
    """The output channels start..stop, made in tiles of `pixels` by `vectors` registers."""

    start: int
    stop: int
    pixels: int
    vectors: int


def plan_tiles(ending: Ending, target: Target) -> tuple[Tiling, ...]:
    """The cheapest tiles that cover all channels; none straddles the residual's last channel."""

    def cycles(tiling: Tiling) -> float:
        # Per input channel: two multiply-adds and two loads a cycle; a sum takes four cycles.
        pixels, vectors = tiling.pixels, tiling.vectors
        tiles = ending.width / pixels * (tiling.stop - tiling.start) / vectors
        return tiles * (max(pixels * vectors / 2, 4) + (pixels + 2 * vectors) / 8)

    def cover(start: int, stop: int) -> tuple[Tiling, ...]:
        plans = []
        for vectors in range(1, min((stop - start) // target.lanes, 8) + 1):
            pixels = max(
                count
                for count in range(1, 13)
                if ending.width % count == 0
                and count * vectors + min(count, vectors) < target.registers
            )
            end = stop - (stop - start) % (vectors * target.lanes)
            plans.append((Tiling(start, end, pixels, vectors), *cover(end, stop)))
        return min(plans, key=lambda plan: sum(map(cycles, plan)), default=())

    return cover(0, ending.residual_depth) + cover(ending.residual_depth, ending.depth)


@dataclass(frozen=True)
class RowConvolution:
    """result[x, o] = bias[o] + sum over i, j, c of rows[i][x stride + j - pad, c] w[o, i, j, c]"""

    ending: Ending
    window: Window
    taps: int  # Consecutive floats read from each row for one pixel.
    tilings: tuple[Tiling, ...]
    half: bool  # The weights are stored as float16.

    def pack(self, weights: Floats, lanes: int) -> Floats:
        """Lay out (depth, window size, taps) weights in the order in which they are read."""
        panels = [
            weights[start : start + tiling.vectors * lanes].transpose(1, 2, 0).ravel()
            for tiling in self.tilings
            for start in range(tiling.start, tiling.stop, tiling.vectors * lanes)
        ]
        return np.concatenate(panels).astype(np.float16 if self.half else np.float32)

    def emit(self, e: Emitter) -> None:
        result = e.operand()
        rows = [e.operand() for _ in range(self.window.size)]
        weights, bias = e.operand(HALF if self.half else FLOAT), e.operand()
        writer = _Writer(e, result, self.ending)
        for tiling in self.tilings:
            pixels, vectors = tiling.pixels, tiling.vectors
            with (
                e.loop(tiling.start, tiling.stop, vectors * e.lanes) as channel,
                e.loop(0, self.ending.width, pixels) as x,
            ):
                sums = [(bias + channel).vector(v * e.lanes) for v in range(vectors)] * pixels
                panel = weights + channel * (len(rows) * self.taps)
                for row in rows:
                    sums = self._add_row(e, tiling, row + self.window.start(x), panel, sums)
                    panel += self.taps * vectors * e.lanes
                tile = [sums[p * vectors : (p + 1) * vectors] for p in range(pixels)]
                writer.write(x, channel, tile, residual=tiling.start < self.ending.residual_depth)

    def _add_row(
        self, e: Emitter, tiling: Tiling, row: Pointer, panel: Pointer, sums: list[Value]
    ) -> list[Value]:
        span = tiling.vectors * e.lanes
        add_tap = partial(self._add_tap, e, tiling)
        unrolled = max(count for count in range(1, 5) if self.taps % count == 0)

        def add_taps(first: Value, sums: list[Value]) -> list[Value]:
            inputs, weights = row + first, panel + first * span
            for tap in range(unrolled):
                sums = add_tap(inputs + tap, weights + tap * span, sums)
            return sums

        return e.fold(range(0, self.taps, unrolled), sums, add_taps)

    def _add_tap(
        self, e: Emitter, tiling: Tiling, inputs: Pointer, weights: Pointer, sums: list[Value]
    ) -> list[Value]:
        """The outer product of one input value per pixel and one weight per output channel."""
        pairs = [(p, v) for p in range(tiling.pixels) for v in range(tiling.vectors)]
        if tiling.vectors > tiling.pixels:  # Only the shorter side fits in the spare registers.
            pairs.sort(key=lambda pair: pair[1])
        sums = list(sums)
        values: dict[int, Value] = {}
        factors: dict[int, Value] = {}
        for p, v in pairs:
            if p not in values:
                values[p] = e.broadcast(inputs[p * self.window.stride * self.window.depth])
            if v not in factors:
                factors[v] = weights.vector(v * e.lanes)
            at = p * tiling.vectors + v
            sums[at] = e.multiply_add(values[p], factors[v], sums[at])
        return sums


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
        writer = _Writer(e, result, self.ending)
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
        writer, depth = _Writer(e, result, self.ending), self.ending.depth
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
        writer, depth = _Writer(e, result, self.ending), self.ending.depth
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
