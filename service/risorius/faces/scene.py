"""A coarse grid of a picture's pixels, which shows cheaply whether and where it has changed."""

import numpy as np

from risorius.arrays import Floats, Image
from risorius.decode.window import FramePart, FrameWindow
from risorius.faces.crop import Box
from risorius.jit import kernel

_GRID = 12, 16
_CUT_DIFFERENCE = 30.0  # Mean change of grey level, out of 255.
_CELL_DIFFERENCE = 24


class Scene:
    """Where only a part of the frame is given, the other cells stay as they were last seen."""

    __slots__ = ("_cells", "_shape", "_window", "follows_a_cut")
    _cells: Image
    _shape: float
    _window: FrameWindow

    def __init__(self, part: FramePart, previous: "Scene | None" = None) -> None:
        image, self._window, shrink, (width, height) = part
        self._cells = previous._cells.copy() if previous else np.zeros((*_GRID, 3), np.uint8)
        x, y, _, _ = self._window
        change = _sample_cells(image, x, y, shrink, width, height, self._cells)
        self._shape = width / height
        self.follows_a_cut = previous is not None and (
            previous._shape != self._shape
            or (change > _CUT_DIFFERENCE and self._is_sudden(previous, part))
        )

    def _is_sudden(self, previous: "Scene", part: FramePart) -> bool:
        """Old cells also change as the camera moves, so those of the last window must agree."""
        window = Box(*(value / part.shrink for value in previous._window))
        _, _, change = self._compare(previous, [window], part.image)
        return self._window[2:] == part.frame_size and change > _CUT_DIFFERENCE / 2

    def differs_outside(self, other: "Scene", boxes: list[Box], image: Image) -> bool:
        return self._compare(other, boxes, image)[0] > 0

    def differs_inside(self, other: "Scene", box: Box, image: Image) -> bool:
        return self._compare(other, [box], image)[1] > 0.5

    def _compare(self, other: "Scene", boxes: list[Box], image: Image) -> tuple[int, float, float]:
        return _changes(self._cells, other._cells, np.array(boxes, float), *image.shape[:2])


@kernel
def _changes(
    cells: Image, other: Image, boxes: Floats, height: int, width: int
) -> tuple[int, float, float]:
    """How many cells outside the boxes differ; inside them, what share does, and the mean change.

    A box holds at least its nearest cell.
    """
    rows, columns = _GRID
    is_inside = np.zeros(_GRID, np.bool_)
    for x, y, across, down in boxes:
        top, bottom = _nearest(y / height, rows), _nearest((y + down) / height, rows)
        left, right = _nearest(x / width, columns), _nearest((x + across) / width, columns)
        is_inside[top : bottom + 1, left : right + 1] = True
    outside = inside = n_inside = total = 0
    for row in range(rows):
        for column in range(columns):
            largest = 0
            for c in range(3):
                change = abs(int(np.int64(cells[row, column, c]) - np.int64(other[row, column, c])))
                largest, total = max(largest, change), total + change * is_inside[row, column]
            if is_inside[row, column]:
                inside, n_inside = inside + (largest > _CELL_DIFFERENCE), n_inside + 1
            else:
                outside += largest > _CELL_DIFFERENCE
    return outside, inside / n_inside, total / (3 * n_inside)


@kernel
def _nearest(share: float, count: int) -> int:
    return min(max(round(share * count), 0), count - 1)


@kernel
def _sample_cells(
    image: Image, x: int, y: int, shrink: int, width: int, height: int, cells: Image
) -> float:
    """Put in the cells that a part of the frame holds, and give the grid's mean absolute change."""
    rows, columns = _GRID
    total = 0
    for row in range(rows):
        down = (row * height // rows - y) // shrink
        for column in range(columns if 0 <= down < len(image) else 0):
            across = (column * width // columns - x) // shrink
            for c in range(3 if 0 <= across < image.shape[1] else 0):
                level = image[down, across, c]
                total += abs(int(np.int64(level) - np.int64(cells[row, column, c])))
                cells[row, column, c] = level
    return total / cells.size
