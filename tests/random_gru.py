"""Untrained recurrent networks, in a form that a bundle takes."""

import jax
import numpy as np

from risorius.features import FRONT_END, HOG_IDS, N_MEASURES
from risorius.temporal.network import AFFECT, CLASS_PREFIX, EXPRESSIONS
from risorius_models.bundle import Bundle, Temporal
from risorius_training.affect.export import to_onnx
from risorius_training.affect.gru import initial_weights

TARGETS = (*AFFECT, *(CLASS_PREFIX + name for name in EXPRESSIONS))
N_FEATURES = 5
WINDOW = 12
STEP_S = 0.1


def random_weights(direction, targets=TARGETS, gain=2.0):
    """The gain makes the state matter; PyTorch's scale would nearly forget it in a step."""
    weights = initial_weights(
        N_FEATURES,
        len(targets),
        bidirectional=direction == "bidirectional",
        rng=np.random.default_rng(0),
    )
    return jax.tree.map(lambda array: gain * array, weights)


def random_model(direction, targets=TARGETS, gain=2.0, **settings):
    weights = random_weights(direction, targets, gain)
    return Temporal(
        to_onnx(weights, np.zeros(N_FEATURES), np.ones(N_FEATURES), targets),
        {
            "direction": direction,
            "targets": targets,
            "step_s": STEP_S,
            "window": WINDOW,
            "features": list(HOG_IDS[:N_FEATURES]),
        }
        | settings,
    )


def bundle_of(*models, encoder=None):
    temporal = {str(index): model for index, model in enumerate(models)}
    return Bundle({}, np.zeros(N_MEASURES), FRONT_END, encoder, temporal)


def movement(times):
    """Features that swing about once in two seconds, as a face does."""
    phases = np.outer(times, np.linspace(2, 4, N_FEATURES)) + np.arange(N_FEATURES)
    return (2 * np.sin(phases)).astype(np.float32)


def overlap_added(run_window, values):
    """The definition that both runs follow: half-overlapping windows under triangular weights."""
    total, weight = np.zeros((len(values), len(TARGETS))), np.zeros((len(values), 1))
    triangle = np.minimum(np.arange(WINDOW) + 0.5, np.arange(WINDOW)[::-1] + 0.5)[:, None]
    for start in range(0, len(values), WINDOW // 2):
        outputs = run_window(values[start : start + WINDOW])
        total[start : start + WINDOW] += triangle[: len(outputs)] * outputs
        weight[start : start + WINDOW] += triangle[: len(outputs)]
    return total / weight
