import numpy as np

from risorius.features import HOG, N_MEASURES
from risorius_models.parts import Convolution, Encoder, Vision


def random_encoder():
    rng = np.random.default_rng(1)
    layers = [
        Convolution(rng.normal(0, 0.3, (o, i, side, side)), rng.normal(0, 0.1, o), stride)
        for i, o, side, stride in [(1, 5, 4, 2), (5, 18, 3, 2), (18, 7, 3, 1), (7, 3, 3, 2)]
    ]
    head = (rng.normal(0, 0.05, (16 * 12 * 3, 2)),), (np.ones(2),)
    vision = Vision(tuple(layers), *head, [0, 1], [5, 1], np.zeros((N_MEASURES + 1, 2)))
    n_read = N_MEASURES - (HOG.stop - HOG.start)
    return Encoder((rng.normal(0, 0.02, (n_read, 2)),), (np.zeros(2),), ("a", "b"), vision)
