"""The paper's network (section 3.3) and losses (3.6): two GRU layers and a linear head, in JAX.

Weights are laid out as ONNX's GRU has them, with the gates in the order update, reset, candidate.
"""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from risorius_training.corpora.labels import kind_of

LAYERS = 2
UNITS = 128

Weights = dict[str, Any]


def initial_weights(
    n_inputs: int, n_outputs: int, *, bidirectional: bool, rng: np.random.Generator
) -> Weights:
    directions = 2 if bidirectional else 1

    def draw(*shape: int, fan_in: int = UNITS) -> Any:
        return (rng.uniform(-1, 1, shape) / np.sqrt(max(fan_in, UNITS))).astype(np.float32)

    layers = [
        {
            "input": draw(directions, 3 * UNITS, width, fan_in=width),
            "recurrent": draw(directions, 3 * UNITS, UNITS),
            "bias": draw(directions, 2, 3 * UNITS),
        }
        for width in [n_inputs] + [directions * UNITS] * (LAYERS - 1)
    ]
    return {"layers": layers, "head": draw(directions * UNITS, n_outputs), "bias": draw(n_outputs)}


def _sweep(layer: Weights, direction: int, values: jax.Array, fresh: jax.Array) -> jax.Array:
    recurrent, (input_bias, state_bias) = layer["recurrent"][direction].T, layer["bias"][direction]

    def step(state: jax.Array, frame: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        drive, forget = frame
        state = jnp.where(forget[:, None], 0, state)
        echo = state @ recurrent + state_bias
        update, reset = jnp.split(jax.nn.sigmoid((drive + echo)[:, : 2 * UNITS]), 2, axis=1)
        candidate = jnp.tanh(drive[:, 2 * UNITS :] + reset * echo[:, 2 * UNITS :])
        state = candidate + update * (state - candidate)
        return state, state

    drives = values @ layer["input"][direction].T + input_bias
    # Going backwards, a sequence starts just before the next one's first frame.
    forget = jnp.roll(fresh, -direction, axis=0)
    blank = jnp.zeros((values.shape[1], UNITS))
    return jax.lax.scan(step, blank, (drives, forget), reverse=bool(direction))[1]


def forward(
    weights: Weights,
    values: jax.Array,
    fresh: jax.Array,
    *,
    dropout: Sequence[float] = (),
    key: jax.Array | None = None,
) -> jax.Array:
    """The head's raw outputs (time, batch, outputs) for values (time, batch, inputs).

    A batch row may hold several sequences end to end; `fresh` (time, batch) marks their starts.
    With a `key`, each layer's output is dropped at its rate in `dropout`.
    """
    for index, layer in enumerate(weights["layers"]):
        sweeps = [_sweep(layer, way, values, fresh) for way in range(len(layer["input"]))]
        values = jnp.concatenate(sweeps, axis=-1)
        if key is not None:
            keep = 1 - dropout[index]
            values *= (
                jax.random.bernoulli(jax.random.fold_in(key, index), keep, values.shape) / keep
            )
    outputs: jax.Array = values @ weights["head"] + weights["bias"]
    return outputs


def loss(outputs: jax.Array, labels: jax.Array, targets: Sequence[str]) -> jax.Array:
    """1 - CCC + MSE for affect, MSE for intensities, cross-entropy for classes, summed.

    Each is a mean over the batch's frames and its own targets. A NaN label counts for nothing.
    """
    outputs, labels = outputs.reshape(-1, len(targets)), labels.reshape(-1, len(targets))
    kinds = np.array([kind_of(target) for target in targets])
    total = jnp.zeros(())
    for kind in dict.fromkeys(kinds):
        columns = np.flatnonzero(kinds == kind)
        known = ~jnp.isnan(labels[:, columns])
        shares = known / jnp.maximum(known.sum(axis=0), 1)
        truth, guess = jnp.nan_to_num(labels[:, columns]), outputs[:, columns]
        if kind == "expression":
            total -= jnp.sum(shares * truth * jax.nn.log_softmax(guess))
            continue
        errors = jnp.sum(shares * jnp.square(truth - guess), axis=0)
        if kind == "affect":
            errors += known.any(axis=0) * (1 - _ccc(truth, guess, shares))
        total += errors.mean()
    return total


def _ccc(truth: jax.Array, guess: jax.Array, shares: jax.Array) -> jax.Array:
    """Lin's, per column, with the factor 2 that the paper's equation 4 lacks."""
    truth_mean, guess_mean = (shares * truth).sum(axis=0), (shares * guess).sum(axis=0)
    truth, guess = truth - truth_mean, guess - guess_mean
    spread = (shares * (truth**2 + guess**2)).sum(axis=0) + (truth_mean - guess_mean) ** 2
    return 2 * (shares * truth * guess).sum(axis=0) / (spread + 1e-8)
