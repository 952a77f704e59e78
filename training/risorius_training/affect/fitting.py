"""Training (section 3.6): Adam with weight decay and warm restarts, on windows of sequences."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import jax
import numpy as np
import optax

from risorius.arrays import Floats
from risorius.temporal.network import Direction, TemporalSettings
from risorius_models.bundle import Temporal
from risorius_training.affect import gru
from risorius_training.affect.export import to_onnx

# Draws a stretch of at most so many steps: values (steps, features) and labels (steps, targets).
Draw = Callable[[np.random.Generator, int], tuple[Floats, Floats]]

_CYCLES = (1, 2, 4)  # Relative lengths of the cosine cycles; the paper gives none.
_SCALING_BATCHES = 20


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The defaults are the paper's, but for `updates`, which it does not state."""

    window: int = 100
    batch: int = 4
    updates: int = 20_000
    learning_rate: float = 1e-4
    weight_decay: float = 1e-4
    gru_dropout: float = 0.5
    head_dropout: float = 0.25


PRESETS = {
    "paper": Recipe(),
    "quick": Recipe(window=32, batch=16, updates=700, learning_rate=3e-3),
}


def learning_rates(recipe: Recipe) -> Any:
    """Cosine annealing with warm restarts, as a function of the update's number."""
    lengths = [max(1, -(-recipe.updates * share // sum(_CYCLES))) for share in _CYCLES]
    cycles = [optax.cosine_decay_schedule(recipe.learning_rate, length) for length in lengths]
    return optax.join_schedules(cycles, np.cumsum(lengths[:-1]).tolist())


def _optimiser(recipe: Recipe) -> Any:
    # The decay joins the gradient, as an L2 penalty does.
    decay = optax.add_decayed_weights(recipe.weight_decay)
    return optax.chain(decay, optax.adam(learning_rates(recipe)))


def batches(draw: Draw, recipe: Recipe, rng: np.random.Generator) -> Iterator[tuple[Floats, ...]]:
    """Values, labels and starts, each (window, batch, ...). Short stretches share a row."""
    while True:
        stretches, size = [], recipe.window * recipe.batch
        fresh, filled = np.zeros(size, bool), 0
        while filled < size:
            fresh[filled] = True
            stretches.append(draw(rng, recipe.window - filled % recipe.window))
            filled += len(stretches[-1][0])
        values, labels = (np.concatenate(p, dtype=np.float32) for p in zip(*stretches, strict=True))
        yield tuple(
            part.reshape(recipe.batch, recipe.window, *part.shape[1:]).swapaxes(0, 1)
            for part in (values, labels, fresh)
        )


@partial(jax.jit, static_argnames=("recipe", "targets"), donate_argnames=("weights", "moments"))
def _update(
    weights: gru.Weights,
    moments: Any,
    batch: tuple[Any, ...],
    seed: Any,
    recipe: Recipe,
    targets: tuple[str, ...],
) -> tuple[gru.Weights, Any]:
    values, labels, fresh = batch
    dropout = [recipe.gru_dropout] * (gru.LAYERS - 1) + [recipe.head_dropout]

    def objective(weights: gru.Weights) -> jax.Array:
        outputs = gru.forward(weights, values, fresh, dropout=dropout, key=jax.random.key(seed))
        return gru.loss(outputs, labels, targets)

    changes, moments = _optimiser(recipe).update(jax.grad(objective)(weights), moments, weights)
    return optax.apply_updates(weights, changes), moments


def fit(
    draw: Draw,
    targets: Sequence[str],
    *,
    direction: Direction,
    step_s: float,
    recipe: Recipe,
    seed: int = 0,
) -> Temporal:
    """Train on stretches whose steps are `step_s` apart. The same seed gives the same bytes."""
    settings = TemporalSettings(
        direction=direction, targets=tuple(targets), step_s=step_s, window=recipe.window
    )
    rng = np.random.default_rng(seed)
    stream = batches(draw, recipe, rng)
    sample = np.concatenate([batch[0] for batch in islice(stream, _SCALING_BATCHES)])
    mean, spread = sample.mean(axis=(0, 1), dtype=float), sample.std(axis=(0, 1), dtype=float)
    mean, scale = mean.astype(np.float32), np.where(spread > 1e-6, spread, 1).astype(np.float32)
    weights = gru.initial_weights(
        len(mean), len(targets), bidirectional=direction == "bidirectional", rng=rng
    )
    moments = jax.jit(_optimiser(recipe).init)(weights)
    for values, labels, fresh in islice(stream, recipe.updates):
        batch = ((values - mean) / scale, labels, fresh)
        dropout_seed = rng.integers(2**32, dtype=np.uint32)
        weights, moments = _update(weights, moments, batch, dropout_seed, recipe, settings.targets)
    onnx = to_onnx(jax.device_get(weights), mean, scale, targets)
    return Temporal(onnx, settings.model_dump(mode="json"))
