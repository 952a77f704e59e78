"""Whether a face is a picture. A picture is flat and fixed, so an affine map undoes any movement
of it or of the camera. This keeps posters from being measured; it is no guard against fraud."""

import math
from collections import deque
from functools import cached_property

import cv2
import numpy as np

from risorius.arrays import Floats, Image
from risorius.faces.crop import cut_out
from risorius.faces.face import Face

_SIZE = 64
_INNER = np.s_[5:-5, 8:-8]
_ZOOM = 0.52  # Of the mesh's crop: from the brows to the lips.
_HISTORY = 12
_EVERY_S = 0.12, 1.0  # Between glances at a new face, and at one that has been there a while.
# Noise, compression and a shaking camera move a picture by up to 0.12; speech by 0.2 to 1.
_MOVED = 0.16
_NEVER_STILL_FOR_S = 30.0


class _Glance:
    def __init__(self, crop: Image, earlier: Image) -> None:
        self.crop, self._earlier = crop, earlier

    @cached_property
    def moved(self) -> bool:
        return movement(self._earlier, self.crop) > _MOVED


class Liveness:
    """Only keeps crops until it is asked, which is when faces compete."""

    def __init__(self, born_at: float) -> None:
        self._born_at = born_at
        self._due = born_at
        self._lived_at = -math.inf
        self._first: Image | None = None
        self._glances: deque[_Glance] = deque(maxlen=_HISTORY)

    def see(self, image: Image, face: Face, timestamp: float) -> None:
        if timestamp < self._due:
            return
        self._due = timestamp + min(max((timestamp - self._born_at) / 5, _EVERY_S[0]), _EVERY_S[1])
        crop = _crop(image, face)
        if self._first is None:
            self._first = crop
            return
        if len(self._glances) == _HISTORY:
            self._first = self._glances[0].crop
        self._glances.append(_Glance(crop, self._first))

    def lives(self) -> bool:
        """Whether it has moved lately, or often. Once could be a hand that passed in front."""
        glances = list(self._glances)
        if len(glances) < 2:
            return False
        lately = glances[-1].moved and glances[-2].moved
        lives = lately or 3 * sum(glance.moved for glance in glances) > len(glances) + 1
        if lives:
            self._lived_at = self._due
        return lives

    def has_lived(self) -> bool:
        return self._lived_at > -math.inf or self.lives()

    def is_picture(self) -> bool:
        if len(self._glances) < 2 or self.lives() or self._glances[-1].moved:
            return False
        return self._due - self._lived_at > _NEVER_STILL_FOR_S


def movement(before: Image, after: Image) -> float:
    """The largest local change that is left once the crops are aligned, less that of noise.

    The unit is the face's own contrast.
    """
    a, b = (cv2.GaussianBlur(crop.astype(np.float32), (0, 0), 1.2) for crop in (before, after))
    try:
        stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 1e-4
        start = np.eye(2, 3, dtype=np.float32)
        _, matrix = cv2.findTransformECC(a, b, start, cv2.MOTION_AFFINE, stop)
    except cv2.error:  # They are too unlike to be aligned.
        return 1.0
    change = _standard(a) - _standard(cut_out(b, matrix, _SIZE, cv2.BORDER_REPLICATE))
    noise, largest = np.quantile(np.abs(change - cv2.blur(change, (15, 15))), [0.5, 0.99])
    return float(largest - 3 * noise)


def _standard(crop: Floats) -> Floats:
    inner = crop[_INNER]
    standard: Floats = (inner - inner.mean()) / (inner.std() + 1e-3)
    return standard


def _crop(image: Image, face: Face) -> Image:
    square = face.square
    matrix = square._replace(side=_ZOOM * square.side).matrix(2 * _SIZE)
    grey = cv2.cvtColor(cut_out(image, matrix, 2 * _SIZE, cv2.BORDER_REPLICATE), cv2.COLOR_BGR2GRAY)
    return cv2.resize(grey, (_SIZE, _SIZE), interpolation=cv2.INTER_AREA)
