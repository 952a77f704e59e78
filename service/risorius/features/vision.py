"""An encoder's branch over the face's pixels."""

import hashlib
import math
import threading

import numpy as np

from risorius.arrays import Floats, Image
from risorius.features.dense import DenseLayers
from risorius.features.descriptor import INNER_FACE, N_MEASURES
from risorius.features.hog import HEIGHT, WIDTH
from risorius.jit import kernel
from risorius.runtime import Blueprint, load_graph
from risorius_models.networks import converted_path
from risorius_models.parts import Vision

_TOP, _BOTTOM, _LEFT, _RIGHT = (end for span in INNER_FACE for end in (span.start, span.stop))
_SPREAD, _NOISE_FLOOR = 36.0, 3.0


class VisionBranch:
    def __init__(self, vision: Vision) -> None:
        self._blueprint = blueprint(vision)
        self._head = DenseLayers(vision.weights, vision.biases)
        self._map_size = len(vision.weights[0])
        self._own = threading.local()

    def __call__(self, pixels: Floats) -> Floats:
        """(n, HEIGHT * WIDTH) grey levels to (n, outputs)."""
        if not hasattr(self._own, "network"):
            self._own.network = load_graph(self._blueprint)
        maps = np.empty((len(pixels), self._map_size), np.float32)
        for row, face in enumerate(pixels):
            maps[row] = self._own.network(standardised(face)[None, :, :, None])["map"]
        return self._head(maps)


def blueprint(vision: Vision) -> Blueprint:
    def graph() -> bytes:
        from risorius_models.conversion.vision import vision_graph  # Slow to import.

        return vision_graph(layers, HEIGHT, WIDTH)

    layers, digest = vision.convolutions, hashlib.sha256()
    for layer in layers:
        digest.update(repr((layer.kernel.shape, layer.stride)).encode())
        digest.update(layer.kernel.tobytes() + layer.bias.tobytes())
    return Blueprint(converted_path(f"vision{digest.hexdigest()[:12]}"), graph, rounded=True)


def fits_pixels(vision: Vision) -> bool:
    step = math.prod(layer.stride for layer in vision.convolutions)
    size = HEIGHT // step * (WIDTH // step) * len(vision.convolutions[-1].kernel)
    sizes = HEIGHT % step, WIDTH % step, len(vision.weights[0]), len(vision.stand_in)
    return sizes == (0, 0, size, N_MEASURES + 1)


@kernel
def standardised(pixels: Floats) -> Image:
    """The flat `pixels` as a (HEIGHT, WIDTH) picture whose inner face has one mean and contrast."""
    total = squares = np.float32(0)
    for y in range(_TOP, _BOTTOM):
        for value in pixels[y * WIDTH + _LEFT : y * WIDTH + _RIGHT]:
            total += value
            squares += value * value
    count = (_BOTTOM - _TOP) * (_RIGHT - _LEFT)
    mean = total / count
    gain = np.float32(_SPREAD / (math.sqrt(abs(squares / count - mean * mean)) + _NOISE_FLOOR))
    offset = np.float32(128.5 - gain * mean)
    out = np.empty(HEIGHT * WIDTH, np.uint8)
    for i in range(HEIGHT * WIDTH):
        out[i] = np.int32(min(max(gain * pixels[i] + offset, np.float32(0)), np.float32(255)))
    return out.reshape(HEIGHT, WIDTH)
