"""A coarse grid of a picture's pixels, which shows cheaply whether and where it has changed."""

import cv2
import numpy as np

from risorius.arrays import Image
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
        cells = previous._cells if previous else _BLACK
        x, y, _, _ = self._window
        self._cells, change = _cells_and_change(image, x, y, shrink, width, height, cells)
        self._shape = width / height
        self.follows_a_cut = previous is not None and (
            previous._shape != self._shape
            or (change > _CUT_DIFFERENCE and self._is_sudden(previous, part))
        )

    def _is_sudden(self, previous: "Scene", part: FramePart) -> bool:
        """Old cells also change as the camera moves, so those of the last window must agree."""
        window = Box(*(value / part.shrink for value in previous._window))
        change = cv2.absdiff(self._cells, previous._cells)[_cells_in(window, part.image)]
        return self._window[2:] == part.frame_size and change.mean() > _CUT_DIFFERENCE / 2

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


_BLACK = np.zeros((*_GRID, 3), np.uint8)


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
def _cells_and_change(
    image: Image, x: int, y: int, shrink: int, width: int, height: int, previous: Image
) -> tuple[Image, float]:
    """The grid with a part's cells put in, and its mean absolute difference from `previous`."""
    rows, columns = _GRID
    cells = previous.copy()
    total = 0
    for row in range(rows):
        down = (row * height // rows - y) // shrink
        for column in range(columns if 0 <= down < len(image) else 0):
            across = (column * width // columns - x) // shrink
            for c in range(3 if 0 <= across < image.shape[1] else 0):
                level = cells[row, column, c] = image[down, across, c]
                total += abs(int(np.int64(level) - np.int64(previous[row, column, c])))
    return cells, total / cells.size
