"""What surrounds and hides a face: backdrops, hair, glasses and hands."""

import cv2
import numpy as np
from numpy.random import Generator

from risorius.arrays import Floats
from risorius_training.rendering.people import Person, smooth_noise
from risorius_training.rendering.scene import View

_SUBPIXEL_BITS = 4


def backdrop(rng: Generator, size: int) -> Floats:
    colours = smooth_noise(rng, int(rng.integers(2, 14)), (size, size), 3)
    mixing = rng.uniform(0, 55) * (0.4 * np.eye(3) + 0.4)
    return cv2.transform(
        colours, np.column_stack([mixing, rng.uniform(20, 220) + rng.normal(0, 15, 3)])
    )


def _fixed(view: View, points: Floats, size: tuple[int, ...]) -> Floats:
    pixels = view.project(np.asarray(points, np.float32), size)[:, :2]
    return np.asarray(pixels * 2**_SUBPIXEL_BITS, np.int32)


def lay(canvas: Floats, mask: Floats, colour: Floats, opacity: float = 1.0) -> None:
    left, top, width, height = cv2.boundingRect(mask)
    window = np.s_[top : top + height, left : left + width]
    canvas[window] += (
        mask[window][..., None] * np.float32(opacity / 255) * (colour - canvas[window])
    )


def _strokes(canvas: Floats, lines: list[Floats], width: int) -> Floats:
    mask = np.zeros(canvas.shape[:2], np.uint8)
    return cv2.polylines(mask, lines, False, 255, width, cv2.LINE_AA, _SUBPIXEL_BITS)


def add_back_hair(canvas: Floats, person: Person, view: View) -> None:
    rng = np.random.default_rng([person.seed, 1])
    if rng.random() < 0.7:
        angles = np.linspace(0, 2 * np.pi, 24)
        length = np.where(np.sin(angles) > 0, 11.5, rng.uniform(4, 22))
        rim = [rng.uniform(8.5, 11) * np.cos(angles), 4 + length * np.sin(angles), 0 * angles]
        outline = _fixed(view, np.stack(rim, axis=1), canvas.shape)
        cv2.fillPoly(canvas, [outline], person.hair_colour.tolist(), shift=_SUBPIXEL_BITS)


def add_fringe(canvas: Floats, person: Person, view: View) -> None:
    rng = np.random.default_rng([person.seed, 2])
    end, sweep, tilt = rng.uniform(5.8, 8.5), rng.normal(0, 1.5), rng.normal(0, 0.25)
    strands = []
    for x in rng.uniform(-7, 7, rng.integers(30, 160)):
        xs = np.array([0.7 * x - sweep, 0.95 * x - sweep / 2, x])
        ys = [13, 10, max(end + tilt * x + rng.normal(0, 0.5), 4.8)]
        zs = np.array([9, 11, 11.2]) - 0.1 * xs**2
        strands.append(_fixed(view, np.stack([xs, ys, zs], axis=1), canvas.shape))
    lay(canvas, _strokes(canvas, strands, 1), person.hair_colour, 0.9)


def add_glasses(canvas: Floats, person: Person, view: View) -> None:
    rng = np.random.default_rng([person.seed, 3])
    width, height, level = rng.uniform(2.3, 2.8), rng.uniform(1.3, 2.3), rng.uniform(2.6, 3.5)
    angles, squareness = np.linspace(0, 2 * np.pi, 28), rng.uniform(0.45, 1)
    x, y = (np.sign(f(angles)) * np.abs(f(angles)) ** squareness for f in (np.cos, np.sin))
    rim = np.stack([3.3 + width * x, level + height * y, 11.4 - 0.4 * x], axis=1)
    arm = np.array([[3.3 + width, level + 0.6, 11], [7.3, level + 0.7, 9], [7.6, level + 0.6, 6]])
    bridge = np.array([[0, level + 0.8, 11.9], [3.3 - width, level + 0.5, 11.8]])
    lines = [
        _fixed(view, part * [sign, 1, 1], canvas.shape)
        for sign in (1, -1)
        for part in (rim, arm, bridge)
    ]
    lenses = np.zeros(canvas.shape[:2], np.uint8)
    cv2.fillPoly(lenses, lines[::3], 255, cv2.LINE_AA, _SUBPIXEL_BITS)
    lay(canvas, lenses, np.full(3, rng.uniform(0, 255), np.float32), rng.uniform(0, 0.22))
    colour = rng.uniform(0, 1) ** 3 * 190 + rng.uniform(0, 30, 3)
    lay(canvas, _strokes(canvas, lines, int(rng.integers(1, 5))), colour, rng.uniform(0.6, 1))


def add_cover(rng: Generator, canvas: Floats, spot: Floats, span_px: float, skin: Floats) -> None:
    """Put a hand or some object over `spot`; `span_px` is the distance between the eyes."""
    angle = rng.uniform(0, np.pi)
    along, across = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    hand = rng.random() < 0.55
    colour = skin * rng.uniform(0.7, 1.1) if hand else rng.uniform(10, 230) + rng.normal(0, 25, 3)
    thickness = rng.uniform(0.22, 0.32) * span_px
    for finger in np.arange(4) - 1.5:
        middle = spot + across * finger * thickness * (1 if hand else 0.9)
        ends = [middle + along * span_px * reach for reach in (rng.uniform(-0.7, -0.45), 1.3)]
        line = (np.array(ends) * 2**_SUBPIXEL_BITS).astype(np.int32)
        for share, tone in ((1.1, 0.7), (0.85, 0.93), (0.45, 1.03)) if hand else ((1.15, 1),):
            lay(canvas, _strokes(canvas, [line], max(int(share * thickness), 1)), colour * tone)
