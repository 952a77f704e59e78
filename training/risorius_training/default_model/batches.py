"""Drawing batches of pictures, each time a little different."""

import cv2
import numpy as np
from numpy.random import Generator

from risorius.arrays import Floats, Image, Ints
from risorius.features.descriptor import INNER_FACE
from risorius.features.hog import EYE_ROW, HEIGHT, WIDTH
from risorius.features.vision import standardised
from risorius_training.default_model.lessons import Lessons
from risorius_training.default_model.outputs import Outputs
from risorius_training.rendering.actions import SIDED
from risorius_training.rendering.people import smooth_noise

_CENTRE = np.array([WIDTH / 2, HEIGHT / 2 - 8])
_SEAM_ROWS = 54, 62  # Across the nose, between the upper face's AUs and the lower's.
_LEFT = np.clip((np.arange(WIDTH) - (WIDTH - 1) / 2) / 14 + 0.5, 0, 1)  # The subject's own.
_LOPSIDED_SHARE = 0.05
_STRETCHED_SHARE, _MOST_STRETCH = 0.12, 1.4
_MOST_DISGUISE = 0.3
_N_FIELDS, _N_LOOKS = 256, 2048


def as_input(faces: Image | list[Floats]) -> Floats:
    """Grey faces as the service hands them to the network: (n, 1, HEIGHT, WIDTH)."""
    levels = np.array([standardised(face.astype(np.float32).ravel()) for face in faces])
    return np.asarray(levels[:, None] / np.float32(128) - 1)


class Drawer:
    def __init__(self, lessons: Lessons) -> None:
        self._lessons, self._ends = lessons, np.cumsum(lessons.chances)

    def rows(self, rng: Generator, count: int) -> tuple[Ints, Floats, Floats]:
        """Rows by their chances, with their targets and weights."""
        rows = np.searchsorted(self._ends, rng.random(count) * self._ends[-1], side="right")
        return rows, self._lessons.targets[rows], self._lessons.weights[rows]


class PointBatches(Drawer):
    def __init__(self, lessons: Lessons, points: Floats, noise: Floats) -> None:
        super().__init__(lessons)
        self._points, self._noise, self.width = points, noise.astype(np.float32), len(noise)

    def __call__(self, rng: Generator, count: int) -> tuple[Floats, Floats, Floats]:
        rows, targets, weights = self.rows(rng, count)
        noise = rng.random((count, len(self._noise)), np.float32) - np.float32(0.5)
        return self._points[rows] + noise * self._noise * np.float32(12**0.5), targets, weights


class PixelBatches(Drawer):
    """A share of the faces, `joined`, get another's mouth, so no AU is guessed from another."""

    def __init__(
        self,
        lessons: Lessons,
        pixels: Image,
        outputs: Outputs,
        joined: float,
        pairs: Ints | None = None,
    ) -> None:
        """`pairs` are two frames of a clip each, whose halves make a lopsided face."""
        super().__init__(lessons)
        self._pixels, self._outputs, self._joined, self._pairs = pixels, outputs, joined, pairs
        rng = np.random.default_rng(0)
        self._lights = [smooth_noise(rng, 2 + n % 4, (WIDTH, HEIGHT)) for n in range(_N_FIELDS)]
        self._looks = _resting_looks(rng, lessons, pixels, outputs)
        self._grains = rng.standard_normal((_N_FIELDS, HEIGHT, WIDTH), np.float32)

    def __call__(self, rng: Generator, count: int) -> tuple[Floats, Floats, Floats]:
        outputs = self._outputs
        rows, targets, weights = self.rows(rng, count)
        faces = self._pixels[rows].astype(np.float32)
        n = round(self._joined * count)
        if self._pairs is not None:
            for i in range(n, n + round(_LOPSIDED_SHARE * count)):
                left, right = rng.permutation(self._pairs[rng.integers(len(self._pairs))])
                faces[i], targets[i], weights[i] = self._lopsided(left, right)
        mirrored = rng.random(count) < 0.5
        faces[mirrored] = faces[mirrored, :, ::-1]
        targets[mirrored] = targets[mirrored][:, outputs.opposites] * outputs.signs
        weights[mirrored] = weights[mirrored][:, outputs.opposites]

        for i in range(n):
            faces[i] = _joined(rng, faces[i], faces[-1 - i])
        lower = np.flatnonzero(~outputs.upper)
        targets[:n, lower], weights[:n, lower] = targets[::-1][:n, lower], weights[::-1][:n, lower]
        weights[:n, outputs.flags.start :] = 0
        return as_input([self._varied(rng, face) for face in faces]), targets, weights

    def _lopsided(self, left: int, right: int) -> tuple[Floats, Floats, Floats]:
        outputs, (one, other) = self._outputs, self._lessons.targets[[left, right]]
        sided = outputs.at(SIDED)
        targets, weights = np.maximum(one, other), np.zeros_like(one)
        targets[outputs.leads] = (one - other)[sided]
        weights[outputs.leads], weights[sided] = 1, 0.5
        return _LEFT * self._pixels[left] + (1 - _LEFT) * self._pixels[right], targets, weights

    def _varied(self, rng: Generator, face: Floats) -> Floats:
        if rng.random() < 0.6:  # Two resting faces differ in their looks alone.
            one, other = self._looks[rng.integers(_N_LOOKS, size=2)]
            face = face + (one - other) * (rng.uniform(0, _MOST_DISGUISE) * face[INNER_FACE].std())
        turn, zoom = rng.normal(0, 0.03), rng.normal(1, 0.035)
        linear = np.array([[zoom, -turn], [turn, zoom]]) + rng.normal(0, 0.02, (2, 2))
        matrix = np.c_[linear, _CENTRE - linear @ _CENTRE + rng.normal(0, 1.3, 2)]
        if rng.random() < _STRETCHED_SHARE:  # A wrong aspect ratio, about the eyes' row.
            stretch = _MOST_STRETCH ** rng.uniform(-1, 1)
            matrix[1] = stretch * matrix[1] + [0, 0, (1 - stretch) * EYE_ROW]
        method = cv2.INTER_LINEAR if rng.random() < 0.7 else cv2.INTER_NEAREST
        face = cv2.warpAffine(face, matrix, (WIDTH, HEIGHT), None, method, cv2.BORDER_REPLICATE)
        blurred, sharp = cv2.blur(face, (3, 3)), rng.uniform(-0.4, 0.9)
        face = np.asarray(cv2.addWeighted(face, 1 + sharp, blurred, -sharp, 0))
        mean = float(face.mean()) + 1
        face += (face - mean) ** 2 * np.float32(rng.normal(0, 0.15) / mean)  # Much as a gamma does.
        face *= 1 + np.float32(rng.uniform(0, 0.15)) * self._lights[rng.integers(_N_FIELDS)]
        grain = np.float32(rng.uniform(0, 1) ** 3 * 0.04 * mean)
        return np.asarray(face + grain * self._grains[rng.integers(_N_FIELDS)])


def _resting_looks(rng: Generator, lessons: Lessons, pixels: Image, outputs: Outputs) -> Floats:
    """Clear faces that are at rest, or nearly, in units of their contrast."""
    aus, flags = (lessons.targets[:, part].max(axis=1) for part in (outputs.aus, outputs.flags))
    chances = lessons.chances * np.exp(-3 * (aus + 2 * flags))
    looks = as_input(pixels[rng.choice(len(pixels), _N_LOOKS, p=chances / chances.sum())])[:, 0]
    return np.asarray(looks / (looks[:, *INNER_FACE].std() + 1e-3)).clip(-2.5, 2.5)


def _joined(rng: Generator, upper: Floats, lower: Floats) -> Floats:
    """The lower face is brought to the upper one's brightness along the seam."""
    seam = int(rng.integers(*_SEAM_ROWS))
    above, below = (face[seam - 5 : seam + 5].mean(axis=0) + 8 for face in (upper, lower))
    gains = cv2.blur((above / below)[None], (31, 1))
    share = np.clip((np.arange(HEIGHT, dtype=np.float32) - seam) / 8 + 0.5, 0, 1)[:, None]
    return np.asarray(upper + share * (lower * gains - upper))
