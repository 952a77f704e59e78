"""What goes wrong with pictures of faces. Each takes a float BGR canvas and its 68 points."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from risorius.arrays import Floats
from risorius_training.rendering.people import smooth_noise
from risorius_training.rendering.props import add_cover, lay

_RIGHT_EYE, _LEFT_EYE, _LIPS = slice(36, 42), slice(42, 48), slice(48, 60)
_CHIN, _NOSE_BRIDGE, _NOSE_TIP = 8, 28, 30
# The lengths of a smear, in eye spans, between which a face turns from sharp enough to blurred.
_BLURRED_SPANS = 0.13, 0.29


class Spoiled(NamedTuple):
    canvas: Floats
    hidden: str = ""  # "eyes" or "mouth".
    blurred: float = 0.0  # From 0 to 1.


def _eye_span(outline: Floats) -> float:
    return float(np.linalg.norm(outline[_LEFT_EYE].mean(0) - outline[_RIGHT_EYE].mean(0)))


def _filled(canvas: Floats, polygons: list[Floats]) -> Floats:
    corners = [np.asarray(polygon * 16, np.int32) for polygon in polygons]
    return cv2.fillPoly(np.zeros(canvas.shape[:2], np.uint8), corners, 255, cv2.LINE_AA, 4)


def dark_glasses(rng: Generator, canvas: Floats, outline: Floats) -> Spoiled:
    right, left = outline[_RIGHT_EYE].mean(0), outline[_LEFT_EYE].mean(0)
    across = left - right
    down = np.array([-across[1], across[0]])
    angles, squareness = np.linspace(0, 2 * np.pi, 28), rng.uniform(0.4, 1)
    x, y = (np.sign(f(angles)) * np.abs(f(angles)) ** squareness for f in (np.cos, np.sin))
    width, height, drop = rng.uniform(0.36, 0.47), rng.uniform(0.2, 0.4), rng.uniform(0, 0.1)
    lens = np.outer(width * x, across) + np.outer(height * y + drop, down)
    bridge = np.array([[-1.05, -0.13], [1.05, -0.13], [1.05, -0.07], [-1.05, -0.07]])
    frame = [(right + left) / 2 + bridge @ [across, down]]
    colour = (rng.uniform(0, 1) ** 3 * 200 + rng.uniform(0, 25, 3)).astype(np.float32)
    lay(canvas, _filled(canvas, frame), colour)
    lenses = _filled(canvas, [right + lens, left + lens])
    lay(canvas, lenses, rng.uniform(0, 45, 3).astype(np.float32), min(rng.uniform(0.85, 1.15), 1))
    glints = smooth_noise(rng, int(rng.integers(5, 40)), lenses.shape[::-1]).clip(0) ** 2
    canvas += (lenses * glints * np.float32(rng.uniform(0, 1) ** 2 * 0.2))[..., None]
    return Spoiled(canvas, "eyes")


def face_mask(rng: Generator, canvas: Floats, outline: Floats) -> Spoiled:
    top = outline[_NOSE_BRIDGE] + rng.uniform(0.2, 1.7) * (
        outline[_NOSE_TIP] - outline[_NOSE_BRIDGE]
    )
    start = int(rng.integers(1, 4))
    cloth = _filled(canvas, [np.vstack([outline[start : 17 - start], top])])
    folds = smooth_noise(rng, int(rng.integers(4, 24)), cloth.shape[::-1])
    lay(canvas, cloth, (rng.uniform(15, 235) + rng.normal(0, 15, 3)).astype(np.float32))
    canvas *= 1 + (cloth * folds * np.float32(rng.uniform(0, 0.12) / 255))[..., None]
    return Spoiled(canvas, "mouth")


def hand(rng: Generator, canvas: Floats, outline: Floats) -> Spoiled:
    """Or some object, over the mouth or an eye."""
    part = (_LIPS, _LIPS, _LIPS, _LEFT_EYE, _RIGHT_EYE)[rng.integers(5)]
    span, (x, y) = _eye_span(outline), outline[_NOSE_BRIDGE + 1]
    skin = cv2.getRectSubPix(canvas, (15, 15), (float(x), float(y))).mean(axis=(0, 1))
    add_cover(rng, canvas, outline[part].mean(0) + rng.normal(0, 0.1 * span, 2), span, skin)
    return Spoiled(canvas, "mouth" if part == _LIPS else "eyes")


def motion_blur(rng: Generator, canvas: Floats, outline: Floats) -> Spoiled:
    spans, angle = rng.uniform(0.04, 0.55), rng.uniform(0, np.pi)
    reach = spans * _eye_span(outline) / 2
    centre = int(reach) + 1
    along = np.linspace(-reach, reach, 8 * centre)
    kernel = np.zeros((2 * centre + 1,) * 2, np.float32)
    places = (np.rint(centre + along * f(angle)).astype(int) for f in (np.sin, np.cos))
    np.add.at(kernel, tuple(places), 1 / len(along))
    return Spoiled(cv2.filter2D(canvas, -1, kernel), blurred=_blurred(spans))


def defocus(rng: Generator, canvas: Floats, outline: Floats) -> Spoiled:
    spans = rng.uniform(0.04, 0.45)
    sigma = spans * _eye_span(outline) / np.sqrt(12)  # The spread of a smear of that length.
    return Spoiled(cv2.GaussianBlur(canvas, (0, 0), sigma), blurred=_blurred(spans))


def _blurred(spans: float) -> float:
    return float(np.interp(spans, _BLURRED_SPANS, (0, 1)))


def overexposure(rng: Generator, canvas: Floats, outline: Floats) -> Spoiled:
    return Spoiled(np.minimum(canvas * np.float32(rng.uniform(1.3, 2.8)), 255))


def cut_chin(rng: Generator, canvas: Floats, outline: Floats) -> Spoiled:
    """The picture ends, or a bar begins, between the lips and the chin."""
    lips = outline[_LIPS, 1].max()
    edge = round(lips + rng.uniform(0, 0.9) * (outline[_CHIN, 1] - lips))
    if rng.random() < 0.7:
        return Spoiled(canvas[:edge])
    canvas[edge:] = rng.uniform(0, 1) ** 2 * 255
    return Spoiled(canvas)


def wrong_aspect(rng: Generator, canvas: Floats, outline: Floats) -> Spoiled:
    stretch = rng.uniform(1.12, 1.45) ** rng.choice([-0.5, 0.5])
    return Spoiled(cv2.resize(canvas, None, fx=stretch, fy=1 / stretch))


Spoil = Callable[[Generator, Floats, Floats], Spoiled]
SPOILS: tuple[Spoil, ...] = (
    dark_glasses,
    face_mask,
    hand,
    motion_blur,
    defocus,
    overexposure,
    cut_chin,
    wrong_aspect,
)
