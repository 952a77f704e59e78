"""Convolutions in 16-bit integers, against onnxruntime's floats."""

import numpy as np
import pytest

from risorius.runtime.compiled.cache import Blueprint, cached_program
from risorius.runtime.compiled.compiler import compile_network
from risorius.runtime.compiled.program import CompiledNetwork, Executable
from risorius.runtime.compiled.targets import X86_TARGETS, host_target
from risorius.runtime.sessions import SessionNetwork
from risorius_models.conversion.vision import vision_graph
from risorius_models.parts import Convolution

pytestmark = pytest.mark.skipif(host_target() not in X86_TARGETS, reason="needs AVX2")

RNG = np.random.default_rng(0)


def layer(kernel, stride=1):
    return Convolution(np.asarray(kernel, np.float32), np.zeros(len(kernel), np.float32), stride)


@pytest.fixture(params=X86_TARGETS, ids=lambda target: target.cpu)
def target(request):
    if request.param.lanes > host_target().lanes:
        pytest.skip("this processor lacks it")
    return request.param


def assert_agrees(target, layers, pictures, tolerance):
    graph = vision_graph(layers, *pictures[0].shape)
    ours = CompiledNetwork(Executable(compile_network(graph, target), target))
    reference = SessionNetwork(graph)
    for picture in pictures:
        image = picture.astype(np.uint8)[None, :, :, None]
        expected = reference(image)["map"]
        atol = tolerance * np.abs(expected).max()
        np.testing.assert_allclose(ours(image)["map"], expected, atol=atol, rtol=0)


@pytest.mark.parametrize(
    ("channels", "side", "stride"), [(64, 1, 1), (43, 3, 1), (20, 3, 2), (24, 4, 2)]
)
def test_every_shape_of_layer_is_nearly_exact(target, channels, side, stride):
    first = layer(RNG.normal(size=(channels, 1, 3, 3)))
    second = layer(RNG.normal(size=(37, channels, side, side)), stride)
    assert_agrees(target, [first, second], RNG.integers(256, size=(3, 8, 16)), 2e-3)


def test_a_wide_first_layer_is_nearly_exact(target):
    first = layer(RNG.normal(size=(128, 1, 3, 3)))
    assert_agrees(target, [first], RNG.integers(256, size=(3, 4, 32)), 2e-3)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_the_largest_possible_sums_do_not_overflow(target, scale):
    """All of a row's length lies in one pixel, which points the way that the weights do."""
    direction = RNG.uniform(0.5, 1, 64)
    spike = np.eye(64)[0]
    picture = np.full((2, 6), 128)
    picture[0, 3] = 255
    for values in (direction, spike):
        first = layer(scale * values.reshape(64, 1, 1, 1))
        second = layer(np.outer(np.geomspace(0.5, 2, 32), values).reshape(32, 64, 1, 1))
        assert_agrees(target, [first, second], [picture, np.full((2, 6), 128)], 2e-4)


def test_only_a_rounded_network_gets_integers(target, tmp_path):
    graph = vision_graph([layer(RNG.normal(size=(128, 1, 3, 3)))], 4, 32)

    def code(rounded):
        return cached_program(Blueprint(tmp_path / "a-0.onnx", lambda: graph, rounded), target).code

    assert code(rounded=True) != code(rounded=False)
