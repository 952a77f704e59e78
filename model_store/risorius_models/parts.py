"""The parts of a bundle. Each checks its own shapes, so that compiled code may trust them."""

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

MAX_KERNEL_SIDE, MAX_CHANNELS = 4, 256


@dataclass(frozen=True, eq=False)
class Regressor:
    """One target's kernel regressor over the features whose ids are `features`.

    With z = projection @ ((x - mean) / scale) and k = weights * exp(-|z - references|^2), the
    prediction is sum(k * labels) / sum(k).
    """

    features: Array  # (d,) int32; every other array is float32
    mean: Array  # (d,)
    scale: Array  # (d,)
    projection: Array  # (r, d)
    references: Array  # (n, r)
    labels: Array  # (n,)
    weights: Array  # (n,)

    def __post_init__(self) -> None:
        (r, d), n = np.shape(self.projection), len(self.labels)
        shapes = [(d,), (d,), (d,), (r, d), (n, r), (n,), (n,)]
        for part, shape in zip(fields(self), shapes, strict=True):
            dtype = np.int32 if part.name == "features" else np.float32
            array = checked(part.name, getattr(self, part.name), shape, dtype)
            object.__setattr__(self, part.name, array)
        if n == 0 or (self.weights <= 0).any() or (self.scale <= 0).any():
            raise ValueError("a regressor needs references, and weights and scales above zero")


@dataclass(frozen=True, eq=False)
class Convolution:
    """A square kernel, padded by (side - 1) // 2 zeros all round, and then a ReLU."""

    kernel: Array  # (outputs, inputs, side, side)
    bias: Array
    stride: int

    def __post_init__(self) -> None:
        outputs, inputs, side, _ = np.shape(self.kernel)
        shape = (outputs, inputs, side, side)
        object.__setattr__(self, "kernel", checked("kernel", self.kernel, shape))
        object.__setattr__(self, "bias", checked("bias", self.bias, (outputs,)))
        object.__setattr__(self, "stride", int(self.stride))
        if (
            self.stride not in (1, 2)
            or not 0 < side <= MAX_KERNEL_SIDE
            or side % 2 < 2 - self.stride
        ):
            raise ValueError(f"a kernel of side {side} cannot have a stride of {self.stride}")
        if not 0 < outputs <= MAX_CHANNELS:
            raise ValueError(f"a convolution has 1 to {MAX_CHANNELS} outputs, got {outputs}")


@dataclass(frozen=True, eq=False)
class Vision:
    """An encoder's branch over the face's pixels: convolutions, then dense layers.

    Pixels cannot be shifted onto a usual rest, so such an encoder is calibrated on its outputs:
    what a resting face reads above `calm` is taken off, less and less on the way to `top`.
    """

    convolutions: tuple[Convolution, ...]
    weights: tuple[Array, ...]
    biases: tuple[Array, ...]
    calm: Array  # (outputs,); no lower than `top` for an output that is left as it is.
    top: Array
    # (measures + 1, outputs), the last row a bias: the encoder's outputs for a resting face, from
    # a baseline that it did not take itself.
    stand_in: Array

    def __post_init__(self) -> None:
        n = len(self.calm)
        _set_layers(self, n)
        for name, shape in (("calm", (n,)), ("top", (n,)), ("stand_in", (len(self.stand_in), n))):
            object.__setattr__(self, name, checked(name, getattr(self, name), shape))
        given = [1, *(len(layer.kernel) for layer in self.convolutions[:-1])]
        if given != [layer.kernel.shape[1] for layer in self.convolutions]:
            raise ValueError("each convolution should take the channels that the last one gives")


@dataclass(frozen=True, eq=False)
class Encoder:
    """A ReLU network over the descriptor, whose named outputs are the learned features.

    With `vision`, it reads no HOG, and that branch's outputs are added to its own.
    """

    weights: tuple[Array, ...]  # each (inputs, outputs) float32
    biases: tuple[Array, ...]
    outputs: tuple[str, ...]
    vision: Vision | None = None

    def __post_init__(self) -> None:
        _set_layers(self, len(self.outputs))
        object.__setattr__(self, "outputs", tuple(self.outputs))
        if self.vision and len(self.vision.calm) != len(self.outputs):
            raise ValueError("both branches of an encoder should give the same outputs")


@dataclass(frozen=True)
class Temporal:
    onnx: bytes = field(repr=False)
    settings: dict[str, Any]


def _set_layers(network: Encoder | Vision, n_outputs: int) -> None:
    sizes = [*map(len, network.weights), n_outputs]
    layers = list(zip(network.weights, network.biases, sizes[:-1], sizes[1:], strict=True))
    weights = tuple(checked("weights", w, (i, o)) for w, _, i, o in layers)
    object.__setattr__(network, "weights", weights)
    object.__setattr__(
        network, "biases", tuple(checked("biases", b, (o,)) for _, b, _, o in layers)
    )


def checked(
    name: str, values: ArrayLike, shape: tuple[int, ...], dtype: type = np.float32
) -> Array:
    array: Array = np.ascontiguousarray(values, dtype=dtype)
    if array.shape != shape:
        raise ValueError(f"{name} should have shape {shape}, got {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} should be finite, got NaN or infinity")
    return array
