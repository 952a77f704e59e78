"""A coarse grid of a picture's pixels, which shows cheaply whether and where it has changed."""

import cv2
import numpy as np

from risorius.arrays import Image
from risorius.faces.crop import Box
from risorius.jit import kernel

_GRID = 12, 16
_CUT_DIFFERENCE = 30.0  # Mean change of grey level, out of 255.
_CELL_DIFFERENCE = 24


class Scene:
    __slots__ = ("_cells", "_shape", "follows_a_cut")
    _cells: Image
    _shape: float

    def __init__(self, image: Image, previous: "Scene | None" = None) -> None:
        self._cells, change = _cells_and_change(image, previous._cells if previous else _NO_CELLS)
        self._shape = image.shape[1] / len(image)
        is_reshaped = previous is not None and previous._shape != self._shape
        self.follows_a_cut = change > _CUT_DIFFERENCE or is_reshaped

    def differs_outside(self, other: "Scene", boxes: list[Box], image: Image) -> bool:
        changed = self._changed(other)
        for box in boxes:
            changed[_cells_in(box, image)] = False
        return bool(changed.any())

    def differs_inside(self, other: "Scene", box: Box, image: Image) -> bool:
        return bool(self._changed(other)[_cells_in(box, image)].any(axis=2).mean() > 0.5)

    def _changed(self, other: "Scene") -> Image:
        changed: Image = cv2.absdiff(self._cells, other._cells) > _CELL_DIFFERENCE
        return changed


_NO_CELLS = np.empty((0, 0, 3), np.uint8)


def _cells_in(box: Box, image: Image) -> tuple[slice, ...]:
    """At least the nearest one."""
    spans = []
    for start, length, side, count in zip(box[1::-1], box[:1:-1], image.shape, _GRID, strict=False):
        first, last = (
            min(max(round(at * count / side), 0), count - 1) for at in (start, start + length)
        )
        spans.append(slice(first, last + 1))
    return tuple(spans)


@kernel
def _cells_and_change(image: Image, previous: Image) -> tuple[Image, float]:
    """The grid, and its mean absolute difference from `previous`, if there is one."""
    rows, columns = _GRID
    cells = np.empty((rows, columns, 3), np.uint8)
    total = 0
    for row in range(rows):
        for column in range(columns):
            for c in range(3):
                level = image[row * len(image) // rows, column * image.shape[1] // columns, c]
                cells[row, column, c] = level
                if len(previous):
                    total += abs(int(np.int64(level) - np.int64(previous[row, column, c])))
    return cells, total / cells.size
