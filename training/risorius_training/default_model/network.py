"""Training a small network of the encoder's form with JAX."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from numpy.random import Generator

from risorius.arrays import Floats

Layers = list[tuple[Any, Any]]
Batch = tuple[Floats, Floats]  # Inputs; targets, NaN where unknown.


def forward(layers: Layers, values: Any) -> Any:
    """What `risorius.features.encode` does, for JAX or numpy arrays."""
    for i, (weights, bias) in enumerate(layers[:-1]):
        values = values @ weights + bias
        values = values * (values > 0) if i else values
    return values @ layers[-1][0] + layers[-1][1]


def train_network(
    draw_batch: Callable[[Generator], Batch],
    sizes: Sequence[int],
    *,
    importance: Floats,
    floored: Floats,
    steps: int,
    seed: int,
    learning_rate: float = 2e-3,
    weight_decay: float = 0.1,
) -> Layers:
    """Minimise squared error, weighted by each output's `importance`.

    Where a `floored` output's target is 0, any value below 0 is right too. So the network need
    not flatten all resting faces onto one value, and still says which are nearer to moving.
    """
    rng = np.random.default_rng(seed)
    layers: Layers = [
        (rng.normal(0, 0.7 / np.sqrt(a), (a, b)).astype(np.float32), np.zeros(b, np.float32))
        for a, b in pairwise(sizes)
    ]
    schedule = optax.warmup_cosine_decay_schedule(0, learning_rate, steps // 20, steps)
    optimiser = optax.adamw(schedule, weight_decay=weight_decay)

    def loss(layers: Layers, inputs: Any, targets: Any) -> Any:
        errors = forward(layers, inputs) - jnp.nan_to_num(targets)
        errors = jnp.where(floored & (targets <= 0), jax.nn.relu(errors), errors)
        return jnp.mean(jnp.where(jnp.isnan(targets), 0, importance * errors**2))

    @jax.jit
    def step(layers: Layers, state: Any, batch: Batch) -> tuple[Layers, Any]:
        updates, state = optimiser.update(jax.grad(loss)(layers, *batch), state, layers)
        return optax.apply_updates(layers, updates), state

    state = optimiser.init(layers)
    for _ in range(steps):
        layers, state = step(layers, state, draw_batch(rng))
    return [(np.asarray(weights), np.asarray(bias)) for weights, bias in layers]
