"""Kernels for the functions of `risorius_models.conversion.functions`, and for collecting values.

Points are (x, y) pairs in a row. A frame is a (2, 3) affine map, row by row.
"""

from dataclasses import dataclass

from risorius.runtime.compiled.emitter import INT32, Emitter, Pointer, Value


@dataclass(frozen=True)
class Gather:
    """result[i] = memory[offsets[i]]"""

    count: int

    def emit(self, e: Emitter) -> None:
        result, memory, offsets = e.operand(), e.operand(), e.operand(INT32)
        with e.loop(0, self.count) as i:
            result[i] = memory[offsets[i]]


@dataclass(frozen=True)
class Mean:
    count: int

    def emit(self, e: Emitter) -> None:
        result, values = e.operand(), e.operand()
        result[0] = sum((values[i] for i in range(1, self.count)), values[0]) / self.count


@dataclass(frozen=True)
class PatchFrame:
    """The first two points give the patch's x axis; the patch covers the `count` others."""

    count: int
    scale: float
    margin: tuple[float, ...]
    size: tuple[float, ...]

    def emit(self, e: Emitter) -> None:
        frame, points = e.operand(), e.operand()
        dx, dy = (points[2] - points[0]) * self.scale, (points[3] - points[1]) * self.scale
        length = e.sqrt(dx * dx + dy * dy).at_least(1e-20)
        cos, sin = dx / length, dy / length
        corner = []
        for axis, (x, y) in enumerate([(cos, sin), (sin * -1, cos)]):
            low, high = self._bounds(e, points + 4, x * self.scale, y * self.scale)
            covered = (high - low) * self.margin[axis]
            frame[axis] = x * covered / self.size[axis]
            frame[3 + axis] = y * covered / self.size[axis]
            corner.append((low + high - covered) * 0.5)
        frame[2] = corner[0] * cos - corner[1] * sin
        frame[5] = corner[0] * sin + corner[1] * cos

    def _bounds(self, e: Emitter, points: Pointer, x: Value, y: Value) -> list[Value]:
        def widen(i: Value, bounds: list[Value]) -> list[Value]:
            along = points[i] * x + points[i + 1] * y
            return [bounds[0].at_most(along), bounds[1].at_least(along)]

        return e.fold(range(2, 2 * self.count, 2), [points[0] * x + points[1] * y] * 2, widen)


@dataclass(frozen=True)
class SamplePatch:
    """One row of bilinear samples of a whole feature map; zero outside it."""

    width: int
    depth: int
    source_size: tuple[int, int]  # Columns, rows.
    source_pitch: int  # Floats from one row to the next.

    def emit(self, e: Emitter) -> None:
        result, source, frame, centres = (e.operand() for _ in range(4))
        with e.loop(0, self.width) as x:
            mapped = _apply([frame[i] for i in range(6)], centres[x * 3], centres[x * 3 + 1])
            (column, across), (row, down) = (
                _neighbours(at - 0.5, size)
                for at, size in zip(mapped, self.source_size, strict=True)
            )
            corner = source + (row * self.source_pitch + column * self.depth)
            taps = [
                (
                    corner + (i * self.source_pitch + j * self.depth),
                    e.broadcast(down[i] * across[j]),
                )
                for i in range(2)
                for j in range(2)
            ]
            for channel in range(0, self.depth, e.lanes):
                first, *others = (pixel.vector(channel) * weight for pixel, weight in taps)
                result[x * self.depth + channel] = sum(others, first)


@dataclass(frozen=True)
class FromPatch:
    """result[i] = (frame * scale) applied to points[i]"""

    count: int

    def emit(self, e: Emitter) -> None:
        result, points, frame, scale = (e.operand() for _ in range(4))
        scaled = [frame[i] * scale[i] for i in range(6)]
        with e.loop(0, 2 * self.count, 2) as i:
            result[i], result[i + 1] = _apply(scaled, points[i], points[i + 1])


def _apply(frame: list[Value], x: Value, y: Value) -> list[Value]:
    return [frame[row] * x + frame[row + 1] * y + frame[row + 2] for row in (0, 3)]


def _neighbours(at: Value, size: int) -> tuple[Value, list[Value]]:
    """The first of the two pixels around `at`, and their weights. In bounds even for NaN."""
    inside = at.at_least(0).at_most(size - 1)
    first = inside.to_index().at_most(size - 2)
    fraction = inside - first.to_float()
    return first, [at.choose("==", inside, weight, 0) for weight in (fraction * -1 + 1, fraction)]
