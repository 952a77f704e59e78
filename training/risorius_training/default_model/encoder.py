"""Joining the two trained branches into a bundle's encoder, by the people who were set aside."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import nnls

from risorius.arrays import Floats
from risorius.aus import MAX_INTENSITY
from risorius.features.learned import without_hog
from risorius.pipeline.flags import LEARNED_LIMIT
from risorius_models.parts import Encoder, Vision
from risorius_training.default_model.networks.branches import Layers
from risorius_training.default_model.networks.fitting import intensities
from risorius_training.default_model.networks.school import Readout, School

_PIXEL_SHARE, _PIXEL_SHARE_OF_CLASSES = 0.6, 0.85
_MOST_LEAD_GAIN = 2.5
_PRIOR_FACES = 40  # An AU's gain is half its own once so many faces show it.
_FLAGGED_SHARE = 0.018  # At most, of clear photos, for each flag.
_LOG_ODDS_PER_UNIT = 8.0
_CALM = -0.1  # What calibration makes of an AU's output at rest.
_RESTING = 1.5  # No AU of a face that could be given as a baseline is stronger.
_RIDGE = 0.05


def join_branches(school: School) -> tuple[Encoder, Floats]:
    """The encoder, and the gain that each AU's output was given."""
    corpus, outputs = school.corpus, school.corpus.outputs
    measures, pixels = school.measures_branch, school.pixel_branch
    heads = measures.generalist, measures.specialist, pixels.generalist, pixels.specialist
    opinions = np.array([head.set_aside for head in heads])
    shares = _shares(school, opinions)
    stills = np.flatnonzero(corpus.set_aside[: len(corpus.stills)])
    joined, labels = (shares[:, None] * opinions).sum(axis=0)[: len(stills)], corpus.labels[stills]

    scales, offsets = outputs.units.copy(), np.zeros_like(outputs.units)
    scales[outputs.aus] = _gains(intensities(joined[:, outputs.aus]), labels[:, outputs.aus])
    clear = (labels[:, outputs.flags] == 0).all(axis=1)
    limits = np.quantile(joined[clear, outputs.flags], 1 - _FLAGGED_SHARE, axis=0).clip(-1.5, 0)
    scales[outputs.flags] = 1 / _LOG_ODDS_PER_UNIT
    offsets[outputs.flags] = LEARNED_LIMIT - limits / _LOG_ODDS_PER_UNIT

    weights, biases = _side_by_side(heads[:2], scales * shares[:2])
    weights[0] = without_hog(school.basis.fold(weights[0]).T).T
    weights = [*map(_halved, weights)]
    # The mean is taken out after the rounding.
    biases[0] = biases[0] - without_hog(school.basis.mean[None])[0] @ weights[0]
    biases[-1] = biases[-1] + offsets
    head_weights, head_biases = _side_by_side(heads[2:], scales * shares[2:])

    calm, top = np.zeros((2, len(scales)), np.float32)
    calm[outputs.aus], top[outputs.aus] = _CALM, MAX_INTENSITY
    top[outputs.shapes] = ["eyeLook" not in name for name in outputs.names[outputs.shapes]]
    unknown = np.zeros((len(school.basis.mean) + 1, len(scales)), np.float32)
    head = tuple(map(_halved, head_weights)), tuple(head_biases)
    layers = tuple(replace(one, kernel=_halved(one.kernel)) for one in pixels.convolutions)
    vision = Vision(layers, *head, calm, top, unknown)
    return Encoder(tuple(weights), tuple(biases), tuple(outputs.names), vision), scales[outputs.aus]


def _shares(school: School, opinions: Floats) -> Floats:
    """Each head's part in each output: by least squares for what only renders label."""
    corpus, outputs = school.corpus, school.corpus.outputs
    truth = school.lessons.targets[corpus.rendered][corpus.set_aside[corpus.rendered]]
    pixels = np.full(len(outputs.names), _PIXEL_SHARE)
    pixels[outputs.classes] = _PIXEL_SHARE_OF_CLASSES
    shares = np.array([1 - pixels, 0 * pixels, pixels, 0 * pixels])
    for at in range(outputs.leads.start, outputs.gaze.stop):
        own, wanted = opinions[:, -len(truth) :, at].T, truth[:, at]
        if outputs.shapes.start <= at < outputs.shapes.stop:  # All below zero is as good as zero.
            own = np.where((wanted[:, None] > 0) | (own > 0), own, 0)
        # The generalists are the ones that know real faces, so they always keep a part.
        fitted = nnls(own, wanted)[0] + 0.2 * shares[:, at]
        shares[:, at] = fitted / fitted.sum()
        if at < outputs.leads.stop:
            shares[:, at] *= min(
                wanted.std() / ((own @ shares[:, at]).std() + 1e-6), _MOST_LEAD_GAIN
            )
    return shares.astype(np.float32)


def _gains(found: Floats, labels: Floats) -> Floats:
    """Least squares shrinks what it is unsure of. These give each AU the spread of its labels."""
    spreads = (
        np.nanvar(labels, axis=0),
        np.nanvar(np.where(np.isnan(labels), np.nan, found), axis=0),
    )
    own = np.sqrt((spreads[0] + 1e-3) / (spreads[1] + 1e-3))
    shown = (labels >= 1).sum(axis=0)
    return np.asarray((shown * own + _PRIOR_FACES * np.median(own)) / (shown + _PRIOR_FACES))


def _side_by_side(heads: Sequence[Readout], scales: Floats) -> Layers:
    """One network that sums `heads`, which share their inputs, each times its scales."""
    first, *inner, last = zip(*(head.layers[0] for head in heads), strict=True)
    *biases, last_biases = zip(*(head.layers[1] for head in heads), strict=True)
    summed = np.vstack([own * scale for own, scale in zip(last, scales, strict=True)])
    return (
        [np.hstack(first), *(block_diag(*layer) for layer in inner), summed],
        [*map(np.concatenate, biases), (scales * last_biases).sum(axis=0)],
    )


def _halved(weights: Floats) -> Floats:
    """Rounded to half precision, which halves what a frame must read."""
    return weights.astype(np.float16).astype(np.float32)


def resting_rows(school: School) -> Floats:
    corpus = school.corpus
    aus = school.lessons.targets[corpus.real, corpus.outputs.aus]
    return np.flatnonzero(aus.max(axis=1) <= _RESTING)


def fit_stand_in(school: School, features: Floats) -> Floats:
    """A ridge regression from resting faces' measures to the encoder's `features` of them."""
    rows = resting_rows(school)
    points, values = school.points[rows], features[rows]
    centre, mean = points.mean(axis=0), values.mean(axis=0)
    points -= centre
    spread = points.T @ points + _RIDGE * len(rows) * np.eye(len(centre))
    slopes = np.linalg.solve(spread, points.T @ (values - mean)).astype(np.float32)
    folded = _halved(school.basis.fold(slopes))
    stand_in = np.vstack([folded, mean - centre @ slopes - school.basis.mean @ folded])
    stand_in[:, school.corpus.outputs.shapes.stop :] = 0  # These are never calibrated.
    return stand_in
