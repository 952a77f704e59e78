"""MediaPipe's two BlazeFace detectors."""

import math
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from risorius.arrays import Floats, Image
from risorius.faces.crop import Box, Square, cut_out, square_around
from risorius.runtime import Network, load_network

_SAME_FACE_OVERLAP = 0.3
_EAGER_LOGIT = -0.2
_BLANK_RANGE = 4  # Grey levels.


class Detection(NamedTuple):
    box: Box
    square: Square


class Anchors(NamedTuple):
    network: str
    size: int
    grids: tuple[tuple[int, int], ...]  # Cells a side, anchors a cell.
    min_score: float
    rounded: bool


SHORT_RANGE = Anchors("detector_short", 128, ((16, 2), (8, 6)), 0.5, rounded=False)
FULL_RANGE = Anchors("detector_full", 192, ((48, 1),), 0.6, rounded=True)


class Detector:
    def __init__(self, layout: Anchors) -> None:
        self._layout = layout
        self._min_logit = math.log(layout.min_score / (1 - layout.min_score))
        self._anchors = layout.size * np.concatenate([_anchors(*grid) for grid in layout.grids])

    @cached_property
    def _network(self) -> Network:
        return load_network(self._layout.network, rounded=self._layout.rounded)

    def __call__(self, image: Image, square: Square, *, eager: bool = False) -> list[Detection]:
        """The faces in that part of `image`, largest first. If `eager`, doubtful ones too."""
        size = self._layout.size
        matrix = square.matrix(size)
        crop = cut_out(image, matrix, size, cv2.BORDER_CONSTANT)
        if np.ptp(crop) < _BLANK_RANGE:
            return []
        raw = self._network(crop[None])
        kept = np.flatnonzero(raw["scores"] > (_EAGER_LOGIT if eager else self._min_logit))
        if not len(kept):
            return []
        points = raw["boxes"][kept, :8].reshape(-1, 4, 2).astype(np.float64)  # Centre, size, eyes.
        points[:, [0, 2, 3]] = (points[:, [0, 2, 3]] + self._anchors[kept, None]) @ matrix[:, :2].T
        points[:, [0, 2, 3]] += matrix[:, 2]
        points[:, 1] *= square.side / size
        scores = 1 / (1 + np.exp(-raw["scores"][kept]))
        return sorted(_merge(points, scores), key=lambda found: -found.box.side)


def _anchors(cells: int, per_cell: int) -> Floats:
    rows, columns = np.divmod(np.arange(cells * cells), cells)
    return np.repeat((np.stack([columns, rows], axis=1) + 0.5) / cells, per_cell, axis=0)


def _box(points: list[list[float]]) -> Box:
    (x, y), (width, height), *_ = points
    return Box(x - width / 2, y - height / 2, width, height)


def _merge(points: Floats, scores: Floats) -> list[Detection]:
    """Replace each group of overlapping boxes by its score-weighted mean."""
    boxes = [_box(candidate) for candidate in points.tolist()]
    waiting = [i for i in (-scores).argsort().tolist() if min(boxes[i][2:]) > 0]
    merged = []
    while waiting:
        group = [i for i in waiting if boxes[waiting[0]].overlap(boxes[i]) > _SAME_FACE_OVERLAP]
        waiting = [i for i in waiting[1:] if i not in group]
        weights = scores[group, None, None]
        mean = ((points[group] * weights).sum(axis=0) / weights.sum()).tolist()
        box = _box(mean)
        merged.append(Detection(box, square_around(box, mean[2], mean[3])))
    return merged
