"""Learn the projection by which the service tells whose a baseline is, and score it.

python -m risorius_training.default_model.resemblance DATA RENDER_SHARD...

It is a linear discriminant: the directions in which people differ most, relative to how one
person varies with expression, pose and camera.
"""

import argparse
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import scipy.linalg
from numpy.random import Generator
from sklearn.utils.extmath import randomized_svd

from risorius.arrays import Floats, Image
from risorius.decode import decode_picture, read_video
from risorius.faces import FaceFinder
from risorius.faces.crop import Square, cut_out
from risorius.features import HIDDEN, HOG, SHAPE, describe
from risorius.pipeline.resemblance import FEATURES, PROJECTION, traits_of
from risorius_training.corpora.held_out import is_held_out
from risorius_training.rendering.camera import draw_camera, photograph

_SIZE = 256
_N_TRAITS = 96
_COMPONENTS = ((SHAPE, 100), (HOG, 400), (HIDDEN, 400))
_RIDGE = 0.1
# Each set's weight in how one person varies, and in how people differ.
_WEIGHTS = {"london": (1, 1), "pedfe": (1, 0.5), "fairface": (0.5, 0.3), "renders": (1.5, 1.5)}


class _Sample(NamedTuple):
    dataset: str
    person: str
    held_out: bool
    plain: bool  # Not photographed again.
    measures: Floats


def _pictures(data: Path) -> Iterator[tuple[str, str, bool, Image, int]]:
    """Set, person, whether they are held out, picture, and how many views to make of it."""
    for path in sorted(data.glob("london/*/*.jpg")):
        image = cv2.pyrDown(decode_picture(path.read_bytes()))
        yield "london", path.name[:3], is_held_out("london", path.name[:3]), image, 6
    for path in sorted(data.glob("pedfe/clips/*.mp4"))[::2]:
        person = path.name.split("_")[0]
        for frame in islice(read_video(path), 2, 23, 20):
            yield "pedfe", person, is_held_out("pedfe", person), frame.image, 2
    for path in sorted(data.glob("grid/*.mpg")):
        for frame in islice(read_video(path), 0, None, 8):
            yield "grid", path.stem, True, frame.image, 2
    for path in sorted(data.glob("fairface/train/*.jpg"))[::16]:
        yield "fairface", path.stem, False, decode_picture(path.read_bytes()), 3


def _photographed(rng: Generator, crop: Image) -> Image:
    unevenness = np.exp(rng.normal(0, rng.uniform(0, 0.3), (3, 3))).astype(np.float32)
    light = cv2.resize(unevenness, (_SIZE, _SIZE), interpolation=cv2.INTER_CUBIC)
    canvas = (cv2.flip(crop, 1) if rng.random() < 0.5 else crop) * light[..., None]
    return decode_picture(photograph(rng, canvas, draw_camera(rng)))


def _real(data: Path) -> Iterator[_Sample]:
    finder, rng = FaceFinder(), np.random.default_rng(0)
    for dataset, person, held_out, image, n_views in _pictures(data):
        for face in finder.find(image, thorough=False):
            matrix = Square(*face.box.centre, 1.7 * face.box.side).matrix(_SIZE)
            crop = cut_out(image, matrix, _SIZE, cv2.BORDER_REPLICATE)
            for number in range(n_views):
                view = _photographed(rng, crop) if number else crop
                for seen in finder.find(view, thorough=False):
                    measures = describe(view, seen)[FEATURES].copy()
                    yield _Sample(dataset, person, held_out, not number, measures)


def _rendered(shards: Sequence[Path]) -> Iterator[_Sample]:
    for path in shards:
        with np.load(path) as shard:
            clear = (abs(shard["yaw"]) < 40) & (shard["covered"] == 0)
            for person, row in zip(shard["person"][clear], shard["_measures"][clear], strict=True):
                yield _Sample("renders", str(person), False, False, row[FEATURES].astype("f4"))


def _principal_axes(x: Floats) -> Floats:
    """(n_features, n_components), scaled so that each kind of measure has a variance of 1."""
    blocks = []
    for part, n_components in _COMPONENTS:
        spread = x[:, part].std(axis=0)
        spread += 0.3 * spread.mean()
        _, sizes, axes = randomized_svd(x[:, part] / spread, n_components, n_iter=1, random_state=0)
        blocks.append((axes / spread).T / np.sqrt((sizes**2).sum() / len(x)))
    axes_of_all: Floats = scipy.linalg.block_diag(*blocks)
    return axes_of_all


def fit_projection(samples: Sequence[_Sample]) -> tuple[Floats, Floats]:
    """The centre, and the (n_traits, n_features) weights."""
    x = np.array([sample.measures for sample in samples])
    datasets, people = np.array([sample[:2] for sample in samples]).T
    centre = x[datasets != "renders"].mean(axis=0)
    x -= centre
    axes = _principal_axes(x)
    reduced, n = x @ axes, axes.shape[1]
    within, between = np.zeros((2, n, n))
    for dataset in np.unique(datasets):
        rows = reduced[datasets == dataset]
        _, who = np.unique(people[datasets == dataset], return_inverse=True)
        means = np.array([rows[who == person].mean(axis=0) for person in range(who.max() + 1)])
        varying, differing = _WEIGHTS[dataset]
        within += varying * np.cov(rows - means[who], rowvar=False, ddof=len(means))
        between += differing * np.cov(means, rowvar=False)
    _, directions = scipy.linalg.eigh(between, within + _RIDGE * np.trace(within) / n * np.eye(n))
    return centre, (axes @ directions[:, -_N_TRAITS:]).T


def _print_scores(samples: Sequence[_Sample]) -> None:
    limits = np.array([0.3, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7, 0.8])
    print("% of pairs that reach", limits)
    for dataset in sorted({sample.dataset for sample in samples}):
        own = [sample for sample in samples if sample.dataset == dataset]
        traits = np.array([traits_of(sample.measures) for sample in own])
        people, plain = (np.array([sample[i] for sample in own]) for i in (1, 3))
        same, reached = people[:, None] == people, (traits @ traits.T)[..., None] >= limits
        for views, pairs in (
            ("plain", np.triu(np.outer(plain, plain), 1)),
            ("varied", np.outer(plain, ~plain)),
        ):
            for who, kept in (("one person", pairs & same), ("two people", pairs & ~same)):
                print(dataset, views, who, (100 * reached[kept].mean(axis=0)).round(1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="holds london, pedfe, grid and fairface")
    parser.add_argument("shards", type=Path, nargs="+", help="the recipe's training renders")
    arguments = parser.parse_args()
    samples = [*_real(arguments.data), *_rendered(arguments.shards)]
    centre, weights = fit_projection([sample for sample in samples if not sample.held_out])
    steps = (np.abs(weights).max(axis=0) / 127 + 1e-12).astype(np.float32)
    np.savez_compressed(
        PROJECTION, centre=centre, weights=np.round(weights / steps).astype(np.int8), steps=steps
    )
    _print_scores([sample for sample in samples if sample.held_out])


if __name__ == "__main__":
    main()
