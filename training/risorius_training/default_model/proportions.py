"""Learn the regression by which the service tells that a picture has been stretched.

python -m risorius_training.default_model.proportions DATA
"""

import argparse
import math
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from risorius.arrays import Floats, Image
from risorius.decode import VIDEO_SUFFIXES, decode_picture, read_video
from risorius.faces import FaceFinder
from risorius.features import SHAPE, describe
from risorius.features.proportions import SLOPES
from risorius_training.default_model.stills import training_files

# Of each set, every nth file is taken, and each picture is shown so many times.
_SHARES = {"fairface": (8, 3), "london": (1, 8), "pedfe": (2, 2), "grid": (1, 3)}
_MOST = 0.4  # The stretch's natural logarithm.
_RIDGE = 3.0


def _pictures(path: Path) -> list[Image]:
    if path.suffix in VIDEO_SUFFIXES:
        return [frame.image for frame in islice(read_video(path), 5, 66, 20)]
    return [decode_picture(path.read_bytes())]


def _shapes(data: Path) -> Iterator[tuple[Floats, float]]:
    finder, rng = FaceFinder(), np.random.default_rng(0)
    for dataset, files in training_files(data).items():
        step, n_views = _SHARES[dataset]
        for image in (image for path, _ in files[::step] for image in _pictures(path)):
            for stretch in (0.0, *rng.uniform(-_MOST, _MOST, n_views - 1)):
                half = math.exp(stretch / 2)
                view = cv2.resize(image, None, fx=1 / half, fy=half)
                view = cv2.flip(view, 1) if rng.random() < 0.5 else view
                for face in finder.find(view, thorough=False):
                    yield describe(view, face)[SHAPE].astype(np.float64), stretch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="holds london, pedfe, grid and fairface")
    shapes, stretches = zip(*_shapes(parser.parse_args().data), strict=True)
    scaler = StandardScaler().fit(shapes)
    ridge = Ridge(_RIDGE).fit(scaler.transform(shapes), stretches)
    slopes = ridge.coef_ / scaler.scale_
    np.save(SLOPES, np.append(slopes, ridge.intercept_ - slopes @ scaler.mean_).astype(np.float32))


if __name__ == "__main__":
    main()
