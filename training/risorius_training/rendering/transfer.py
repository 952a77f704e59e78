"""One person's expression on another's face: the skin moves as theirs did, and shades as it did.

The shading is the ratio of the moved face to the calm one (Liu, Shan and Zhang 2001).
"""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from risorius.arrays import Floats, Image
from risorius_training.rendering.studio import SIZE

# Of the 68 points of an outline.
_STEADY = [0, 1, 15, 16, 27, 28, 29, 36, 39, 42, 45]
_LIDS = [37, 38, 43, 44], [41, 40, 47, 46]
_LIPS = [61, 62, 63], [67, 66, 65]
_OUTER_LIPS = [50, 51, 52, 58, 57, 56]
_EYES, _MOUTH = (slice(36, 42), slice(42, 48)), slice(60, 68)

_CORNERS = SIZE * np.array([(x, y) for x in (0, 0.5, 1) for y in (0, 1)] + [(0, 0.5), (1, 0.5)])
_KNOTS = 52
_GRID = np.dstack(np.meshgrid(*[(np.arange(_KNOTS) + 0.5) * SIZE / _KNOTS - 0.5] * 2))
_PIXELS = np.dstack(np.meshgrid(*[np.arange(SIZE, dtype=np.float32)] * 2))
_GREY = np.array([[0.1], [0.6], [0.3]], np.float32)
_DARK = 6.0
_KEPT = 0.45  # Of the moved face's own skin, without which wrinkles fade.
_EMPHASIS = 1.2  # Of the movement and its shading, which the points and the resampling understate.


class CloseUp(NamedTuple):
    picture: Image  # SIZE by SIZE.
    outline: Floats


def transfer(calm: CloseUp, moved: CloseUp, host: CloseUp) -> CloseUp:
    """The resting `host`, doing what turned `calm` into `moved`."""
    level = _mapped(moved.outline, moved.outline[_STEADY], calm.outline[_STEADY])
    before, after = (_mapped(own, calm.outline, host.outline) for own in (calm.outline, level))
    outline = _moved_outline(before, after, host.outline)

    # The hairline and the picture's corners stay where they are.
    forehead = host.outline[[18, 21, 22, 25]] + 0.9 * (host.outline[27] - host.outline[33])
    fixed = np.vstack([forehead, _CORNERS])
    in_calm = _mapped(fixed, host.outline, calm.outline)
    in_moved = _mapped(in_calm, calm.outline[_STEADY], moved.outline[_STEADY])
    sources = np.hstack(
        [
            np.vstack([face.outline, own])
            for face, own in zip((calm, moved, host), (in_calm, in_moved, fixed), strict=True)
        ]
    )
    warp = RBFInterpolator(
        np.vstack([outline, fixed]), sources, kernel="linear", degree=1, smoothing=0.3
    )
    places = warp(_GRID.reshape(-1, 2)).astype(np.float32).reshape(_KNOTS, _KNOTS, 3, 2)
    was, now, skin = (
        _sampled(face.picture, cv2.resize(places[:, :, i], (SIZE, SIZE)))
        for i, face in enumerate((calm, moved, host))
    )

    # The points miss some of the movement, which the pictures show.
    inside = _area([np.vstack([outline, forehead])], 0) * (np.minimum(was, now).max(axis=2) > 12)
    inside = cv2.blur(cv2.erode(inside, np.ones((11, 11))), (11, 11))[..., None]
    places = _PIXELS + inside * _flow(now, was)
    was, skin = _sampled(was, places), _sampled(skin, places)

    lighting = _soft(now, 61) / _soft(was, 61)
    shading = (_soft(now, 3) / (_soft(was, 3) * lighting)) @ _GREY
    picture = skin * (1 + inside * (shading.clip(0.4, 1.6) ** _EMPHASIS - 1))
    shown = _area([outline[eye] for eye in _EYES], 5)
    if np.linalg.norm(outline[62] - outline[66]) > 1.5:
        shown += _area([outline[_MOUTH]], 3)
    shown = np.maximum(cv2.blur(shown, (5, 5))[..., None], _KEPT * inside)
    picture += shown * (now * _soft(skin, 25) / (_soft(was, 25) * lighting) - picture)
    return CloseUp(picture.clip(0, 255).astype(np.uint8), outline.astype(np.float32))


def _moved_outline(before: Floats, after: Floats, host: Floats) -> Floats:
    """Openings and the lips' thickness change by a factor, so that what shuts does shut."""
    outline = host + _EMPHASIS * (after - before)

    def factor(ends: tuple[list[int], list[int]]) -> float:
        own, given = (np.abs(points[ends[0]] - points[ends[1]]).sum() for points in (host, before))
        return float(np.clip(own / (given + 1e-3), 0.6, 1.4))

    for (upper, lower), scale in (_LIDS, min(factor(_LIDS), 1.1)), (_LIPS, 1):
        middle, gap = (outline[upper] + outline[lower]) / 2, scale * (after[upper] - after[lower])
        outline[upper], outline[lower] = middle + gap / 2, middle - gap / 2
    inner = [*_LIPS[0], *_LIPS[1]]
    thickness = factor((_OUTER_LIPS, inner)) * (after[_OUTER_LIPS] - after[inner])
    outline[_OUTER_LIPS] = outline[inner] + thickness
    return np.asarray(outline)


def _mapped(points: Floats, given: Floats, wanted: Floats) -> Floats:
    """By the turn, scale and shift that best take `given` to `wanted`."""
    points, given, wanted = (own @ np.array([1, 1j]) for own in (points, given, wanted))
    centred = given - given.mean()
    result = (points - given.mean()) * np.vdot(centred, wanted) / np.vdot(centred, centred)
    result += wanted.mean()
    return np.column_stack([result.real, result.imag])


def _flow(one: Image, other: Image) -> Floats:
    first, second = (cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY) for picture in (one, other))
    method = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    return np.asarray(method.calc(first, second, np.zeros_like(_PIXELS)))


def _sampled(picture: Image, places: Floats) -> Image:
    return np.asarray(cv2.remap(picture, places, None, cv2.INTER_LINEAR))


def _soft(picture: Image, side: int) -> Floats:
    return np.asarray(cv2.boxFilter(picture, cv2.CV_32F, (side, side)) + np.float32(_DARK))


def _area(parts: list[Floats], margin: int) -> Floats:
    area = np.zeros((SIZE, SIZE), np.float32)
    for points in parts:
        cv2.fillConvexPoly(area, cv2.convexHull(points.round().astype(np.int32)), 1)
    return np.asarray(cv2.dilate(area, np.ones((margin, margin))) if margin else area)
