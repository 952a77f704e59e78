"""Learned features: the outputs of a bundle's small network over the descriptor."""

import numpy as np

from risorius.arrays import Floats
from risorius.jit import kernel
from risorius_models.bundle import Encoder

# Names of the outputs that are served as they are, and not only as features.
COEFFICIENT = "coefficient/"
LEFT, RIGHT = "_left", "_right"
GAZE = ("gaze_yaw", "gaze_pitch")
COVERED = "covered"


def encode(encoder: Encoder, descriptors: Floats) -> Floats:
    """(n, DESCRIPTOR_SIZE) to (n, len(encoder.outputs)).

    The first layer, which costs most, only narrows the descriptor; it and the last are linear.
    """
    values = np.ascontiguousarray(descriptors, np.float32)
    last = len(encoder.weights) - 1
    for i, (weights, bias) in enumerate(zip(encoder.weights, encoder.biases, strict=True)):
        values = _dense(values, weights, bias, 0 < i < last)
    return values


@kernel
def _dense(inputs: Floats, weights: Floats, bias: Floats, rectify: bool) -> Floats:
    """inputs @ weights + bias. BLAS would wake a thread on every core for one row."""
    out = np.empty((len(inputs), len(bias)), np.float32)
    whole = len(weights) // 4 * 4
    for row in range(len(inputs)):
        x, y = inputs[row], out[row]
        y[:] = bias
        for i in range(0, whole, 4):
            a, b, c, d = x[i], x[i + 1], x[i + 2], x[i + 3]
            wa, wb, wc, wd = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
            for j in range(len(y)):
                y[j] += a * wa[j] + b * wb[j] + c * wc[j] + d * wd[j]
        for i in range(whole, len(weights)):
            for j in range(len(y)):
                y[j] += x[i] * weights[i, j]
        if rectify:
            for j in range(len(y)):
                y[j] = max(y[j], np.float32(0))
    return out
