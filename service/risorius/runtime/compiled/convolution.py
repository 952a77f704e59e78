"""Convolution over all channels: one row of it is a matrix product, made tile by tile."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from risorius.arrays import Floats
from risorius.runtime.compiled.emitter import FLOAT, HALF, Emitter, Pointer, Value
from risorius.runtime.compiled.layers import Ending, Window, Writer


@dataclass(frozen=True)
class Tiling:
    """The output channels start..stop, made in tiles of `pixels` by `vectors` registers."""

    start: int
    stop: int
    pixels: int
    vectors: int


def plan_tiles(ending: Ending, lanes: int, registers: int) -> tuple[Tiling, ...]:
    """The cheapest tiles that cover all channels; none straddles the residual's last channel."""

    def cycles(tiling: Tiling) -> float:
        # Per input channel: two multiply-adds and two loads a cycle; a sum takes four cycles.
        pixels, vectors = tiling.pixels, tiling.vectors
        tiles = ending.width / pixels * (tiling.stop - tiling.start) / vectors
        return tiles * (max(pixels * vectors / 2, 4) + (pixels + 2 * vectors) / 8)

    def cover(start: int, stop: int) -> tuple[Tiling, ...]:
        plans = []
        for vectors in range(1, min((stop - start) // lanes, 8) + 1):
            pixels = max(
                count
                for count in range(1, 13)
                if ending.width % count == 0 and count * vectors + min(count, vectors) < registers
            )
            end = stop - (stop - start) % (vectors * lanes)
            plans.append((Tiling(start, end, pixels, vectors), *cover(end, stop)))
        return min(plans, key=lambda plan: sum(map(cycles, plan)), default=())

    return cover(0, ending.residual_depth) + cover(ending.residual_depth, ending.depth)


class Tile(NamedTuple):
    """Its sums are listed pixel by pixel."""

    tiling: Tiling
    x: Value
    channel: Value


@dataclass(frozen=True)
class Product:
    """sums[x, o] += sum over i, j, c of rows[i][x stride + j - pad, c] w[o, i, j, c]"""

    ending: Ending
    window: Window
    taps: int  # Consecutive values read from each row for one pixel.
    tilings: tuple[Tiling, ...]

    def panels(self, weights: Floats, lanes: int) -> Floats:
        """Lay out (depth, window size, taps) weights in the order in which they are read."""
        panels = [
            weights[start : start + tiling.vectors * lanes].transpose(1, 2, 0).ravel()
            for tiling in self.tilings
            for start in range(tiling.start, tiling.stop, tiling.vectors * lanes)
        ]
        return np.concatenate(panels)

    def tiles(self, e: Emitter) -> Iterator[Tile]:
        for tiling in self.tilings:
            with (
                e.loop(tiling.start, tiling.stop, tiling.vectors * e.lanes) as channel,
                e.loop(0, self.ending.width, tiling.pixels) as x,
            ):
                yield Tile(tiling, x, channel)

    def add(
        self, tile: Tile, rows: list[Pointer], weights: Pointer, sums: list[Value]
    ) -> list[Value]:
        panel = weights + tile.channel * (len(rows) * self.taps)
        for row in rows:
            sums = self._add_row(tile.tiling, row + self.window.start(tile.x), panel, sums)
            panel += self.taps * tile.tiling.vectors * row.e.lanes
        return sums

    def write(self, tile: Tile, writer: Writer, sums: list[Value]) -> None:
        tiling, vectors = tile.tiling, tile.tiling.vectors
        by_pixel = [sums[p * vectors : (p + 1) * vectors] for p in range(tiling.pixels)]
        has_residual = tiling.start < self.ending.residual_depth
        writer.write(tile.x, tile.channel, by_pixel, residual=has_residual)

    def _add_row(
        self, tiling: Tiling, row: Pointer, panel: Pointer, sums: list[Value]
    ) -> list[Value]:
        span = tiling.vectors * row.e.lanes
        # Unrolled sums of integers would be reordered by LLVM, until they spill from registers.
        unrolled = max(count for count in range(1, 5) if self.taps % count == 0)
        taps = range(0, unrolled if row.per_lane == 1 else row.per_lane, row.per_lane)

        def add_taps(first: Value, sums: list[Value]) -> list[Value]:
            inputs, weights = row + first, panel + first * span
            for tap in taps:
                sums = self._add_tap(tiling, inputs + tap, weights + tap * span, sums)
            return sums

        return row.e.fold(range(0, self.taps, taps.stop), sums, add_taps)

    def _add_tap(
        self, tiling: Tiling, inputs: Pointer, weights: Pointer, sums: list[Value]
    ) -> list[Value]:
        """The outer product of one lane of input per pixel and one of weights per channel."""
        e = inputs.e
        pairs = [(p, v) for p in range(tiling.pixels) for v in range(tiling.vectors)]
        if tiling.vectors > tiling.pixels:  # Only the shorter side fits in the spare registers.
            pairs.sort(key=lambda pair: pair[1])
        sums = list(sums)
        values: dict[int, Value] = {}
        factors: dict[int, Value] = {}
        for p, v in pairs:
            if p not in values:
                values[p] = inputs.repeated(p * self.window.stride * self.window.depth)
            if v not in factors:
                factors[v] = weights.vector(v * e.lanes * weights.per_lane)
            at = p * tiling.vectors + v
            sums[at] = e.multiply_add(values[p], factors[v], sums[at])
        return sums


@dataclass(frozen=True)
class FloatConvolution:
    """Operands: the result, the rows read, the weights, the bias, and those of the `Ending`."""

    product: Product
    half: bool  # The weights are stored as float16.

    def pack(self, weights: Floats, lanes: int) -> Floats:
        return self.product.panels(weights, lanes).astype(np.float16 if self.half else np.float32)

    def emit(self, e: Emitter) -> None:
        result = e.operand()
        rows = [e.operand() for _ in range(self.product.window.size)]
        weights, bias = e.operand(HALF if self.half else FLOAT), e.operand()
        writer = Writer(e, result, self.product.ending)
        for tile in self.product.tiles(e):
            start = [(bias + tile.channel).vector(v * e.lanes) for v in range(tile.tiling.vectors)]
            sums = self.product.add(tile, rows, weights, start * tile.tiling.pixels)
            self.product.write(tile, writer, sums)
