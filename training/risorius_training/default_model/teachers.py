"""Labels for real frames, from networks that learned on renders.

Each teacher sees one block of the descriptor. A network that sees them all learns the renderer's
quirks; the teachers' mistakes on real faces differ, and largely cancel in their mean.
"""

from dataclasses import replace

import numpy as np

from risorius.arrays import Floats, Ints
from risorius.aus import MAX_INTENSITY
from risorius_training.default_model.basis import N_CONTEXT, Basis
from risorius_training.default_model.batches import Batches, Examples, Mixture
from risorius_training.default_model.network import forward, train_network
from risorius_training.default_model.real import N_CLEAN
from risorius_training.default_model.shards import Table
from risorius_training.rendering.actions import AT, AUS

_MIXTURE = Mixture(real=1 / 16)
_WIDTHS = (128, 256)
_CLEAN_VIEW_WEIGHT = 3.0
# The share of a person's frames in which an AU is taken to be at rest. Lips part more often.
_REST_QUANTILES = np.full(len(AUS), 0.3)
_REST_QUANTILES[[AT[25], AT[26]]] = 0.05, 0.15
_DEAD_ZONE = 0.15  # A mean of teachers leaves a little of every AU everywhere.
_MAX_GAIN = 1.9
GAIN_ROWS = 20_000
_CALM_SHARE = 0.06


def teach(
    basis: Basis, renders: Examples, real: Floats, table: Table, steps: int, seed: int
) -> Floats:
    """The teachers' mean AUs for each `real` point. Resting photos train them too, as zeros."""
    resting = real[table["resting"]]
    zeros = np.zeros((len(resting), len(AUS)), np.float32)
    opinions, on_renders = [], []
    for block, (span, noise) in enumerate(zip(basis.spans, _MIXTURE.noise, strict=True)):
        columns = np.r_[span, -N_CONTEXT:0]
        batches = Batches(
            replace(basis, blocks=[basis.blocks[block]]),
            Examples(
                renders.points.take(columns, 1),
                renders.targets[:, : len(AUS)],
                renders.resting_rows,
            ),
            Examples(resting.take(columns, 1), zeros, np.arange(len(resting))),
            replace(_MIXTURE, noise=(noise,)),
        )
        ones = np.ones(len(AUS), np.float32)
        sizes = [len(columns), *_WIDTHS, len(AUS)]
        layers = train_network(
            batches, sizes, importance=ones, floored=ones > 0, steps=steps, seed=seed
        )
        opinions.append(forward(layers, real[:, columns]))
        on_renders.append(forward(layers, renders.points[:GAIN_ROWS, columns]))
    return np.asarray(np.mean(opinions, axis=0) * boldness(np.mean(on_renders, axis=0), renders))


def boldness(predictions: Floats, renders: Examples) -> Floats:
    """The gain that brings each AU's `predictions`, of the first renders, up to the true scale.

    Regression falls short where it is unsure. Left so in the labels, that would teach the encoder
    that real faces hardly move.
    """
    truth = renders.targets[: len(predictions), : len(AUS)]
    slopes = (predictions.clip(0) * truth).sum(axis=0) / (truth * truth).sum(axis=0)
    return np.asarray(1 / slopes.clip(1 / _MAX_GAIN, 1))


def label_real(opinions: Floats, table: Table) -> Floats:
    """Make the views of each frame agree, then take off what the person shows even at rest."""
    _, frames = np.unique(table["frame"], return_inverse=True)
    weights = np.where(table["view"] < N_CLEAN, _CLEAN_VIEW_WEIGHT, 1.0)
    sums = np.stack([np.bincount(frames, weights * column) for column in opinions.T], axis=1)
    labels = (sums / np.bincount(frames, weights)[:, None])[frames].clip(0)
    for person in np.unique(table["person"]):
        rows = table["person"] == person
        resting = rows & table["resting"]
        lowest = np.diag(np.quantile(labels[rows], _REST_QUANTILES, axis=0))
        floor = (labels[resting].mean(axis=0) if resting.any() else lowest) + _DEAD_ZONE
        labels[rows] = MAX_INTENSITY * (labels[rows] - floor) / np.maximum(MAX_INTENSITY - floor, 1)
    return np.asarray(labels.clip(0, MAX_INTENSITY), np.float32)


def calm_partners(labels: Floats, table: Table, seed: int) -> Ints:
    """For each real frame, one of the calmest of the same person, and clean if the frame is."""
    rng, partners = np.random.default_rng(seed), np.full(len(labels), -1)
    activity, clean = labels.sum(axis=1), table["view"] < N_CLEAN
    for person in np.unique(table["person"]):
        for kind in (clean, ~clean):
            rows = np.flatnonzero((table["person"] == person) & kind)
            if len(rows):
                calm = rows[activity[rows] <= np.quantile(activity[rows], _CALM_SHARE)]
                partners[rows] = rng.choice(calm, len(rows))
    return partners
