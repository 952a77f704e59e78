"""One training loop for every network."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from rich.console import Console
from rich.progress import track
from scipy.special import expit, softmax
from torch import Tensor, nn

from risorius.arrays import Floats, Ints
from risorius_models.atomic import publish, staging
from risorius_training.default_model.lessons import Lessons
from risorius_training.default_model.outputs import Outputs

Draw = Callable[[Generator, int], tuple[Floats, Floats, Floats]]  # Inputs, targets, weights.
Network = Callable[[Tensor], Tensor]

_SOFTNESS = 0.25
_SAVE_EVERY = 200
_WARM_UP = 0.03


@dataclass(frozen=True, kw_only=True)
class Schedule:
    steps: int
    batch: int
    learning_rate: float
    weight_decay: float
    until: float = 1.0  # Stop after this share of the steps, to go on later.
    orthogonal: bool = True  # Muon for the inner layers; it suits a network that starts from noise.


def intensities(raw: Floats) -> Floats:
    return np.asarray(_SOFTNESS * np.logaddexp(0, raw / _SOFTNESS))


def expected(raw: Floats, outputs: Outputs) -> Floats:
    """From a network's outputs to the targets that they stand for."""
    values = raw.copy()
    values[:, outputs.aus] = intensities(raw[:, outputs.aus])
    values[:, outputs.shapes] = raw[:, outputs.shapes].clip(0)
    values[:, outputs.flags] = expit(raw[:, outputs.flags])
    values[:, outputs.classes] = softmax(raw[:, outputs.classes], axis=1)
    return values


def importance(lessons: Lessons, outputs: Outputs, *, rendered: float) -> Floats:
    """Mostly by each output's own variance, or rare movements would go unlearned.

    `rendered` is how much the outputs count that only renders label.
    """
    shares = lessons.weights * lessons.chances[:, None].astype(np.float32)
    shares /= shares.sum(axis=0) + 1e-12
    mean, square = (shares * lessons.targets).sum(axis=0), (shares * lessons.targets**2).sum(axis=0)
    counts = (square - mean**2 + 0.1) ** -0.7
    counts[outputs.leads] *= 0.6 * rendered
    counts[outputs.shapes] *= 0.25 * rendered
    counts[outputs.gaze] *= 4 * rendered
    counts[outputs.flags], counts[outputs.classes] = 4, 2.5
    counts[outputs.affect] *= 2
    return np.asarray(counts)


def fit(
    network: nn.Module,
    draw: Draw,
    outputs: Outputs,
    counts: Floats,
    schedule: Schedule,
    saved: Path,
    seed: int,
) -> None:
    """Train `network`, going on from the state in `saved` if there is one.

    The gradient at the outputs is `expected` less the targets: least squares for what is linear,
    cross-entropy for flags and classes, and no penalty on an AU far below zero that is absent.
    """
    optimisers, start = _optimisers(network, schedule), 0
    parts = [network, *optimisers]
    if saved.exists():
        start, states = torch.load(saved)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    rng = np.random.default_rng([seed, start])
    torch.manual_seed(rng.integers(2**31))
    network.train()
    steps = range(start, round(schedule.until * schedule.steps))
    for step in track(steps, f"Training the {saved.stem}", console=Console(stderr=True)):
        inputs, targets, weights = draw(rng, schedule.batch)
        raw = network(torch.from_numpy(inputs))
        errors = expected(raw.detach().numpy(), outputs) - targets
        raw.backward(torch.from_numpy(errors * weights * counts / schedule.batch))
        nn.utils.clip_grad_norm_(network.parameters(), 20)
        done = (step + 0.5) / schedule.steps
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = schedule.learning_rate * min(done / _WARM_UP, 1, 1.4 * (1 - done))
            optimiser.step()
            optimiser.zero_grad()
        if (step + 1) % _SAVE_EVERY == 0 or step + 1 == steps.stop:
            with staging(saved) as staged:
                torch.save((step + 1, [part.state_dict() for part in parts]), staged / saved.name)
                publish(staged / saved.name, saved)
    network.eval()


def _optimisers(network: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
    learning = [values for values in network.parameters() if values.requires_grad]
    matrices = [values for values in learning if values.ndim > 1]
    inner = matrices[1:-1] if schedule.orthogonal else []
    groups = [
        {"params": [matrices[0], matrices[-1]] if inner else matrices},
        {"params": [values for values in learning if values.ndim == 1], "weight_decay": 0},
    ]
    adam = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=schedule.weight_decay)
    return [adam, _Muon(inner, {"weight_decay": schedule.weight_decay})] if inner else [adam]


class _Muon(torch.optim.Optimizer):
    """Steps along the nearest orthogonal matrix to the momentum, scaled to the size of Adam's.

    PyTorch's own takes no convolutions, and works in bfloat16, which many processors lack.
    """

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for values in group["params"]:
            momentum = self.state[values].setdefault("momentum", torch.zeros_like(values))
            ahead = values.grad.lerp(momentum.lerp_(values.grad, 0.08), 0.92).flatten(1)
            change = _orthogonal(ahead) * (0.2 * math.sqrt(max(ahead.shape)))
            values.mul_(1 - group["lr"] * group["weight_decay"])
            values.sub_(change.reshape(values.shape), alpha=group["lr"])


def _orthogonal(matrix: Tensor) -> Tensor:
    """Newton-Schulz iterations, which bring every singular value near to 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        square = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * square @ square - 4.775 * square) @ matrix
    return matrix


def run(network: Network, inputs: Callable[[Ints], Floats], rows: Ints) -> Floats:
    """The network's outputs for the `inputs` of `rows`."""
    with torch.no_grad():
        chunks = (inputs(rows[start : start + 64]) for start in range(0, len(rows), 64))
        return np.vstack([network(torch.from_numpy(chunk)).numpy() for chunk in chunks])
