"""The default encoder: one network, trained on renders and on model-labelled real frames."""

from dataclasses import dataclass, replace

import numpy as np

from risorius.arrays import Floats, Ints
from risorius.features.learned import COEFFICIENT, COVERED, GAZE, LEAD
from risorius_models.bundle import Encoder
from risorius_training.default_model.basis import N_CONTEXT, Basis, fit_basis
from risorius_training.default_model.batches import Batches, Examples, Mixture, mean_rest
from risorius_training.default_model.network import Layers, forward, train_network
from risorius_training.default_model.shards import Table
from risorius_training.default_model.teachers import (
    GAIN_ROWS,
    boldness,
    calm_partners,
    label_real,
    teach,
)
from risorius_training.rendering.actions import AUS, SIDED
from risorius_training.rendering.studio import LEFT, RIGHT

_MIXTURE = Mixture(
    real=0.3, calibrated=0.35, transplanted=0.2, block_dropout=0.15, noise=(0.4, 0.8, 0.8)
)
_WIDTHS = (160, 384, 256)
_BASIS_ROWS = 9000, 3000  # Renders, real frames.
_SIDE_TASK_IMPORTANCE = 0.15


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
    rows = np.arange(len(table["take"]))
    latest = np.maximum.accumulate(np.where(table["take"] == 0, rows, -1))
    return np.where(table["person"][latest] == table["person"], latest, -1)


def prepare_lessons(
    renders: tuple[Floats, Table], real: tuple[Floats, Table], *, steps: int, seed: int
) -> Lessons:
    rng = np.random.default_rng(seed)
    pairs = zip((renders[0], real[0]), _BASIS_ROWS, strict=True)
    basis = fit_basis(np.vstack([d[rng.permutation(len(d))[:n]] for d, n in pairs]), seed)
    columns = _targets(renders[1])
    outputs = list(columns)
    units = np.array([_unit(name) for name in outputs], np.float32)
    targets = np.stack([*columns.values()], axis=1).astype(np.float32) / units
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


def _targets(table: Table) -> Table:
    """The AUs first and `COVERED` last."""
    leads = {name + LEAD: table[name + LEFT] - table[name + RIGHT] for name in SIDED}
    rest = [*(name for name in table if name.startswith(COEFFICIENT)), *GAZE, COVERED]
    return {name: table[name] for name in AUS} | leads | {name: table[name] for name in rest}


def _unit(output: str) -> float:
    """Brings every output to about the range of an intensity."""
    return 1.0 if output.startswith("AU") else 12.0 if output in GAZE else 0.2


def relabel(lessons: Lessons, table: Table, *, steps: int, seed: int) -> Lessons:
    """Average the teachers' labels with those of a first student that knows each person's rest."""
    real, points = lessons.real, lessons.real.points.copy()
    usual = mean_rest(lessons.renders)
    for person in np.unique(table["person"]):
        rows = table["person"] == person
        offset = usual - real.points[real.resting_rows[rows]].mean(axis=0)
        points[rows, :-N_CONTEXT] += offset[:-N_CONTEXT]
    points[:, -1] = 1
    student = _train(lessons, steps, seed)
    gains = boldness(
        forward(student, lessons.renders.points[:GAIN_ROWS])[:, : len(AUS)], lessons.renders
    )
    opinions = gains * forward(student, points)[:, : len(AUS)]
    targets = real.targets.copy()
    targets[:, : len(AUS)] = (targets[:, : len(AUS)] + label_real(opinions, table)) / 2
    return replace(lessons, real=replace(real, targets=targets))


def fit_encoder(lessons: Lessons, *, steps: int, seed: int) -> Encoder:
    return _export(_train(lessons, steps, seed), lessons)


def _train(lessons: Lessons, steps: int, seed: int) -> Layers:
    return train_network(
        Batches(lessons.basis, lessons.renders, lessons.real, _MIXTURE),
        [lessons.renders.points.shape[1], *_WIDTHS, len(lessons.outputs)],
        importance=_importance(lessons),
        floored=np.array([n not in GAZE and not n.endswith(LEAD) for n in lessons.outputs]),
        steps=steps,
        seed=seed,
    )


def _importance(lessons: Lessons) -> Floats:
    """Each output by its own variance, or rare movements would go unlearned; the AUs count most."""
    shares = np.where(np.isin(lessons.outputs, [*AUS, *GAZE]), 1.0, _SIDE_TASK_IMPORTANCE)
    return np.asarray(shares / (lessons.renders.targets.var(axis=0) + 0.05), np.float32)


def _export(layers: Layers, lessons: Lessons) -> Encoder:
    weights, biases = map(list, zip(*layers, strict=True))
    weights[0] = lessons.basis.fold(weights[0])
    weights[-1] = weights[-1] * lessons.units
    biases[-1] = biases[-1] * lessons.units
    # Half precision halves what a frame must read. The mean is taken out after the rounding.
    rounded = tuple(w.astype(np.float16).astype(np.float32) for w in weights)
    biases[0] = biases[0] - lessons.basis.mean[: len(rounded[0])] @ rounded[0]
    return Encoder(rounded, tuple(biases), tuple(lessons.outputs))
