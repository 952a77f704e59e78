"""The default model's last step: IRKR over the encoder's AU outputs, on real references."""

import numpy as np
from numpy.random import Generator

from risorius.arrays import Floats, Ints
from risorius.aus import MAX_INTENSITY
from risorius.features import learned_ids
from risorius_models.parts import Encoder, Regressor
from risorius_training.default_model.lessons import Album, Lessons
from risorius_training.default_model.shards import read_descriptors
from risorius_training.estimators import fit_regressor
from risorius_training.pool import run_all
from risorius_training.rendering.actions import AUS

_BAND = 0.25  # Of an output's values. Each band gets as many references as any other.
_PER_BAND = 40
_DOUBT = 0.03  # What the teachers expect of nearly any face, and is no movement.
# Least squares shrinks faint movements most, being least sure of them. From these, to those.
_LIFT = (0, 0.3, 0.92, 1.96, 3, MAX_INTENSITY), (0, 0.3, 1, 2, 3, MAX_INTENSITY)
# Too seldom labelled to set its own gain, and read far lower than others when rendered alike.
_UNDER_LABELLED = {"AU23": 1.7}
_PENALTY = 0.001  # Of the labels' sum of squares. More would widen the kernel, and lift rest.


def fit_regressors(
    corpus: Album, lessons: Lessons, encoder: Encoder, features: Floats, gains: Floats, seed: int
) -> dict[str, Regressor]:
    """IRKR starts from each AU's own output, and adds others that explain its errors.

    A reference's label is its target, with the gain that the AU's output has.
    """
    rng = np.random.default_rng(seed)
    known = lessons.weights[:, : len(AUS)] == 1
    chosen = [_references(rng, corpus, features[:, i], known[:, i]) for i in range(len(AUS))]
    rows = np.unique(np.concatenate(chosen))
    descriptors, ids = read_descriptors(corpus.shards.all, rows), learned_ids(encoder)

    def fit(i: int) -> Regressor:
        gain = gains[i] * _UNDER_LABELLED.get(AUS[i], 1)
        labels = np.interp(gain * (lessons.targets[chosen[i], i] - _DOUBT), *_LIFT)
        return fit_regressor(
            descriptors[np.searchsorted(rows, chosen[i])],
            labels,
            corpus.people[chosen[i]],
            candidates=ids[: len(AUS)],
            encoder=encoder,
            start=[ids[i]],
            prior_weights=False,
            seed=seed,
            n_components=2,
            max_features=5,
            alpha=_PENALTY * float(np.square(labels - labels.mean()).sum()),
            validation_fraction=None,
        )

    fitted = run_all(fit, range(len(AUS)), description="Fitting IRKR", threads=True)
    return dict(zip(AUS, fitted, strict=True))


def _references(rng: Generator, corpus: Album, values: Floats, known: Floats) -> Ints:
    """Spread evenly over the output's range, so that no crowd of resting faces pulls a faint
    movement down. Real faces come first; renders fill the top of the scale, which few reach.
    """
    stills, real = len(corpus.stills), len(corpus.still_of)
    order = np.r_[
        rng.permutation(stills),
        stills + rng.permutation(real - stills),
        real + rng.permutation(len(values) - real),
    ]
    order = order[known[order] & ~corpus.set_aside[order]]
    bands = np.floor(values[order] / _BAND)
    counts = np.where(np.unique(bands) * _BAND < -1.5, _PER_BAND // 8, _PER_BAND)
    picks = [order[bands == band][:n] for band, n in zip(np.unique(bands), counts, strict=True)]
    return np.concatenate(picks)
