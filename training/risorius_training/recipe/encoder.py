"""The default encoder: one network, trained on renders and on model-labelled real frames."""

from dataclasses import dataclass

import numpy as np

from risorius.arrays import Floats, Ints
from risorius.features.learned import COEFFICIENT, COVERED, GAZE
from risorius_models.bundle import Encoder
from risorius_training.recipe.basis import Basis, fit_basis
from risorius_training.recipe.batches import Batches, Examples, Mixture
from risorius_training.recipe.network import Layers, forward, train_network
from risorius_training.recipe.shards import Table
from risorius_training.recipe.teachers import calm_partners, label_real, teach
from risorius_training.rendering.actions import AUS

MIXTURE = Mixture(
    real=0.3, calibrated=0.3, transplanted=0.2, block_dropout=0.15, noise=(0.4, 0.8, 0.8)
)
WIDTHS = (160, 384, 256)
_N_CODE = 32
_BASIS_ROWS = 9000, 3000  # Renders, real frames.
_SIDE_TASK_IMPORTANCE = 0.12


@dataclass(frozen=True, eq=False)
class Lessons:
    """Everything that the encoder learns from. Targets are in units of `units`."""

    basis: Basis
    outputs: list[str]
    units: Floats
    renders: Examples
    real: Examples


def resting_rows(table: Table) -> Ints:
    """For each render, the row of its person's resting take, or -1."""
    resting = np.flatnonzero(table["take"] == 0)
    row_of = np.full(table["person"].max() + 1, -1)
    row_of[table["person"][resting]] = resting
    return np.asarray(row_of[table["person"]])


def prepare_lessons(
    renders: tuple[Floats, Table], real: tuple[Floats, Table], *, steps: int, seed: int
) -> Lessons:
    rng = np.random.default_rng(seed)
    pairs = zip((renders[0], real[0]), _BASIS_ROWS, strict=True)
    basis = fit_basis(np.vstack([d[rng.permutation(len(d))[:n]] for d, n in pairs]), seed)
    others = [
        name for name in renders[1] if name.startswith(("AU", COEFFICIENT)) and name not in AUS
    ]
    outputs = [*AUS, *others, *GAZE, COVERED]
    units = np.array([_unit(name) for name in outputs], np.float32)
    targets = np.stack([renders[1][name] for name in outputs], axis=1).astype(np.float32) / units
    rendered = Examples(basis.project(renders[0]), targets, resting_rows(renders[1]))

    points = basis.project(real[0])
    labels = label_real(teach(basis, rendered, points, real[1], steps, seed), real[1])
    known = np.full((len(points), len(outputs)), np.nan, np.float32)
    known[:, : len(AUS)], known[:, -1] = labels, 0
    return Lessons(
        basis,
        outputs,
        units,
        rendered,
        Examples(points, known, calm_partners(labels, real[1], seed)),
    )


def _unit(output: str) -> float:
    """Brings every output to about the range of an intensity."""
    return 1.0 if output.startswith("AU") else 12.0 if output in GAZE else 0.2


def fit_encoder(lessons: Lessons, *, steps: int, seed: int) -> Encoder:
    importance = [
        1.0 if name in (*AUS, *GAZE) else _SIDE_TASK_IMPORTANCE for name in lessons.outputs
    ]
    layers = train_network(
        Batches(lessons.basis, lessons.renders, lessons.real, MIXTURE),
        [lessons.renders.points.shape[1], *WIDTHS, len(lessons.outputs)],
        importance=np.array(importance, np.float32),
        floored=~np.isin(lessons.outputs, GAZE),
        steps=steps,
        seed=seed,
    )
    return _export(layers, lessons)


def _export(layers: Layers, lessons: Lessons) -> Encoder:
    """Fold the basis in, and add the last hidden layer's main axes on real faces as `code`."""
    hidden = forward(layers, lessons.real.points[::4], penultimate=True)
    centre = hidden.mean(axis=0)
    axes = np.linalg.svd(hidden - centre, full_matrices=False)[2][:_N_CODE].T
    weights, biases = map(list, zip(*layers, strict=True))
    weights[0] = lessons.basis.fold(weights[0])
    weights[-1] = np.c_[weights[-1] * lessons.units, axes]
    biases[-1] = np.r_[biases[-1] * lessons.units, -centre @ axes]
    # Half precision halves what a frame must read. The mean is taken out after the rounding.
    rounded = tuple(w.astype(np.float16).astype(np.float32) for w in weights)
    biases[0] = biases[0] - lessons.basis.mean @ rounded[0]
    code = [f"code/{i}" for i in range(axes.shape[1])]
    return Encoder(rounded, tuple(biases), (*lessons.outputs, *code))
