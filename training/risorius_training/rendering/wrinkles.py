"""Furrows and folds, drawn in the texture's layout. The mesh is too smooth to show them."""

from collections.abc import Callable, Iterator
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from risorius.arrays import Floats
from risorius_training.rendering.skins import PX_PER_CM, TEXTURE_HEIGHT, TEXTURE_WIDTH, texture_px

N_VARIANTS = 48

# A line on the left half of the face: its points in cm, its width in cm, and its depth.
Line = tuple[list[tuple[float, float]], float, float]


def _forehead(rng: Generator, start: float, end: float) -> Iterator[Line]:
    arch = rng.uniform(-0.1, 0.5)
    for y in np.arange(rng.uniform(6.9, 7.6), rng.uniform(8.6, 10.6), rng.uniform(0.6, 1.1)):
        xs = np.linspace(start, end + rng.uniform(-0.6, 0.6), 5)
        yield [(x, y + arch * np.sin(abs(x) / 1.9) - 0.012 * x * x) for x in xs], 0.1, 0.7


def _glabella(rng: Generator) -> Iterator[Line]:
    x, lean, top = rng.uniform(0.1, 0.85), rng.uniform(-0.25, 0.35), rng.uniform(6.0, 7.3)
    yield [(x + 0.2, 4.4), (x, 5.2), (x + lean / 2, 5.9), (x + lean, top)], 0.11, 1.3
    yield [(1.5, 6.3), (1.8, 6.8), (2.5, 7.1)], 0.24, rng.uniform(0, 0.6)
    yield [(-0.8, 4.2), (0, 4.3), (0.8, 4.2)], 0.1, rng.uniform(0, 0.5)
    yield [(1.0, 4.3), (1.9, 4.6), (3.2, 4.6)], 0.3, rng.uniform(0.2, 0.7)


def _nose(rng: Generator) -> Iterator[Line]:
    for y in rng.uniform(3.5, 4.6, 2):
        yield [(-0.9, y - 0.1), (0, y), (0.9, y - 0.1)], 0.1, 0.7
    for y in np.linspace(3.4, 1.9, rng.integers(2, 5)):
        yield [(0.3, y - 0.7), (0.8, y - 0.2), (1.5, y + rng.uniform(-0.5, 0.2))], 0.09, 0.9
    yield [(1.3, 3.0), (1.9, 2.3), (3.0, 1.9)], 0.14, 0.7


def _crows_feet(rng: Generator) -> Iterator[Line]:
    for angle in np.linspace(-0.9, 0.4, rng.integers(3, 5)):
        radii = np.linspace(0.2, rng.uniform(1.1, 2.0), 3)
        yield [(4.5 + r * np.cos(angle), 3.35 + r * np.sin(angle)) for r in radii], 0.07, 0.9
    y = rng.uniform(1.6, 2.2)
    yield [(1.9, y + 0.7), (3.0, y), (4.2, y), (5.2, y + 0.5)], 0.15, 0.7


def _under_eye(rng: Generator) -> Iterator[Line]:
    y = rng.uniform(2.3, 2.7)
    yield [(1.8, 3.0), (2.7, y), (3.8, y), (4.7, y + 0.5)], 0.09, 1.0


def _smile_fold(rng: Generator) -> Iterator[Line]:
    out, end = rng.uniform(-0.15, 0.4), rng.uniform(-5.8, -3.8)
    fold = [(1.6, 0.4), (2.2, -0.6), (2.8 + out, -1.9), (3.1 + out, -3.2), (3.0 + out, end)]
    yield fold, rng.uniform(0.12, 0.24), 1.2
    yield [(4.0, -2.2), (4.2, -3.6), (3.7, -5.4)], 0.16, max(rng.uniform(-0.6, 0.7), 0)


def _sneer_fold(rng: Generator) -> Iterator[Line]:
    out = rng.uniform(-0.15, 0.3)
    fold = [(1.1, 1.0), (1.9 + out, 0.3), (2.5 + out, -0.8), (2.9 + out, -2.0), (3.1, -3.2)]
    yield fold, rng.uniform(0.14, 0.3), 1.0


def _dimple(rng: Generator) -> Iterator[Line]:
    x = rng.uniform(2.65, 3.1)
    yield [(x - 0.2, -2.7), (x + 0.05, -3.5), (x - 0.15, -4.3)], 0.15, 1.3


def _marionette(rng: Generator) -> Iterator[Line]:
    yield [(2.2, -3.3), (2.7, -3.8), (3.0, -4.6), (3.0, rng.uniform(-6.2, -5.0))], 0.15, 1.0
    yield [(1.2, -4.9), (2.0, -4.6), (2.5, -4.7)], 0.25, rng.uniform(0, 0.5)


def _chin(rng: Generator) -> Iterator[Line]:
    y = rng.uniform(-5.1, -4.7)
    yield [(-1.2, y - 0.2), (0, y), (1.2, y - 0.2), (2.2, y - 0.9)], 0.17, 0.9
    for x, y in rng.uniform((0, -7.2), (1.7, -5.5), (10, 2)):
        yield [(x, y), (x + 0.05, y - 0.15), (x, y - 0.3)], 0.1, 0.7


def _lip_lines(rng: Generator) -> Iterator[Line]:
    for x in rng.uniform(0.1, 2.0, 4):
        yield [(x, -3.0), (x * 1.1, -2.5), (x * 1.2, -1.9)], 0.06, 0.5
    yield [(-1.4, -4.5), (0, -4.7), (1.4, -4.5), (2.4, -4.0)], 0.2, 0.5


def _pressed_lips(rng: Generator) -> Iterator[Line]:
    y, x = rng.uniform(-5.1, -4.7), rng.uniform(2.5, 2.9)
    yield [(-1.5, y + 0.1), (0, y), (1.5, y + 0.1), (2.3, y + 0.2)], 0.24, rng.uniform(0.4, 1.1)
    yield [(x - 0.2, -3.1), (x, -3.7), (x - 0.1, -4.4)], 0.17, rng.uniform(0.1, 0.9)


def _stretch(rng: Generator) -> Iterator[Line]:
    x = rng.uniform(2.9, 3.4)
    yield [(x - 0.3, -2.2), (x, -3.6), (x, -4.8), (x - 0.3, -6.2)], 0.16, 0.8


_KINDS: dict[str, Callable[[Generator], Iterator[Line]]] = {
    "AU01": lambda rng: _forehead(rng, -2.2, 3.0),
    "AU02": lambda rng: _forehead(rng, 1.0, 5.8),
    "AU04": _glabella,
    "AU06": _crows_feet,
    "AU07": _under_eye,
    "AU09": _nose,
    "AU10": _sneer_fold,
    "AU12": _smile_fold,
    "AU14": _dimple,
    "AU15": _marionette,
    "AU17": _chin,
    "AU20": _stretch,
    "AU23": _lip_lines,
    "AU24": _pressed_lips,
}
WRINKLED = tuple(_KINDS)


@cache
def _tile(kind: str, variant: int) -> tuple[Floats, int, int]:
    """One variant's depths, cut to what it covers, with the top and left of the cut."""
    # Every kind starts from one seed, so that the inner and outer forehead lines join.
    rng = np.random.default_rng(variant)
    depths = np.zeros((TEXTURE_HEIGHT, TEXTURE_WIDTH), np.float32)
    for points, width_cm, depth in list(_KINDS[kind](rng)):
        corners = texture_px(np.array(points) + rng.normal(0, 0.06, (len(points), 2)))
        along = np.linspace(0, 1, 80)
        knots = np.linspace(0, 1, len(corners))
        curve = [np.polyval(np.polyfit(knots, c, min(len(c) - 1, 3)), along) for c in corners.T]
        line = np.zeros_like(depths)
        line[curve[1].round().astype(int), curve[0].round().astype(int)] = np.sin(np.pi * along)
        sigma = width_cm * PX_PER_CM * rng.uniform(0.6, 1.1)
        blurred = cv2.GaussianBlur(np.sqrt(np.abs(line)), (0, 0), sigma)
        depths += blurred * (depth * rng.uniform(0.7, 1.2) / blurred.max())
    left, top, width, height = cv2.boundingRect((depths > 0.01).astype(np.uint8))
    return depths[top : top + height, left : left + width].copy(), top, left


def furrows(amounts: Floats, variants: Floats) -> Floats:
    """The depth at each texel; both arguments have a row per `WRINKLED`, with left and right."""
    depths = np.zeros((2, TEXTURE_HEIGHT, TEXTURE_WIDTH), np.float32)
    for row, side in zip(*np.nonzero(amounts > 0.01), strict=True):
        tile, top, left = _tile(WRINKLED[row], int(variants[row, side]))
        height, width = tile.shape
        depths[side, top : top + height, left : left + width] += float(amounts[row, side]) * tile
    return np.asarray(cv2.max(depths[0], cv2.flip(depths[1], 1)))
