"""The encoder's two branches as PyTorch trains them, and as a bundle holds them."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from risorius.arrays import Floats
from risorius.features.hog import HEIGHT, WIDTH
from risorius_models.parts import Convolution

Layers = tuple[list[Floats], list[Floats]]  # Weights (inputs, outputs), and biases.

# Channels, kernel side and stride: 16 million multiply-adds in all.
_CONVOLUTIONS = [
    *((16, 4, 2), (24, 3, 2), (48, 3, 2), (48, 3, 1)),
    *((80, 3, 2), (80, 3, 1), (112, 3, 2), (112, 3, 1)),
]
_SHRINK = 32
_HEAD_WIDTHS = (128, 256)


class Dense(nn.Sequential):
    """As in `DenseLayers`, the first layer and the last are linear."""

    def __init__(self, *widths: int, dropout: float) -> None:
        first, *inner, last = (nn.Linear(*pair) for pair in pairwise(widths))
        rectified = [part for layer in inner for part in (layer, nn.ReLU(), nn.Dropout(dropout))]
        super().__init__(first, *rectified, last)

    def layers(self) -> Layers:
        linear = [layer for layer in self if isinstance(layer, nn.Linear)]
        return [_array(one.weight.T) for one in linear], [_array(one.bias) for one in linear]


class _Layer(nn.Module):
    """Its normalisation, and any shortcut around it, fold into the kernel."""

    def __init__(self, inputs: int, outputs: int, side: int, stride: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(inputs, outputs, side, stride, (side - 1) // 2, bias=False)
        self.norm = nn.BatchNorm2d(outputs)
        self.shortcut = stride == 1 and inputs == outputs

    def forward(self, values: Tensor) -> Tensor:
        change: Tensor = self.norm(self.convolution(values))
        return (change.add_(values) if self.shortcut else change).relu_()

    def folded(self) -> Convolution:
        joined = nn.utils.fuse_conv_bn_eval(self.convolution, self.norm)
        assert joined.bias is not None
        kernel = _array(joined.weight)
        if self.shortcut:
            kernel[:, :, 1, 1] += np.eye(len(kernel), dtype=np.float32)
        return Convolution(kernel, _array(joined.bias), joined.stride[0])


class PixelNetwork(nn.Module):
    def __init__(self, n_outputs: int) -> None:
        super().__init__()
        inputs = [1, *(channels for channels, _, _ in _CONVOLUTIONS)]
        self.stack = [
            _Layer(given, *own) for given, own in zip(inputs, _CONVOLUTIONS, strict=False)
        ]
        self.body = nn.Sequential(*self.stack)
        self.map_size = HEIGHT // _SHRINK * (WIDTH // _SHRINK) * inputs[-1]
        self.head = Dense(self.map_size, *_HEAD_WIDTHS, n_outputs, dropout=0.05)
        self.to(memory_format=torch.channels_last)

    def maps(self, faces: Tensor) -> Tensor:
        """The last convolution's values, by row, column and channel."""
        return self.body(faces).permute(0, 2, 3, 1).flatten(1)

    def forward(self, faces: Tensor) -> Tensor:
        return self.head(nn.functional.dropout(self.maps(faces), 0.1, self.training))


def _array(values: Tensor) -> Floats:
    return np.array(values.detach().numpy(), np.float32, order="C")
