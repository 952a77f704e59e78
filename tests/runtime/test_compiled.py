import dataclasses
import logging
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import skimage.data

from risorius.runtime.compiled import cache, compiler
from risorius.runtime.compiled.cache import Blueprint, cached_program, load_compiled
from risorius.runtime.compiled.program import (
    CompiledNetwork,
    Executable,
)
from risorius.runtime.compiled.targets import host_target
from risorius.runtime.sessions import SessionNetwork
from risorius_models.networks import NETWORK_NAMES, network_path

HOST = host_target()
pytestmark = pytest.mark.skipif(HOST is None, reason="this processor has no compiled target")


def inputs(name):
    """A face, the face off-centre and upside down, and noise."""
    side = 128 if name == "detector_short" else 192
    photo = skimage.data.astronaut()[..., ::-1]
    noise = np.random.default_rng(0).integers(256, size=(side, side, 3), dtype=np.uint8)
    crops = [photo[30:, 140:], photo[80:, 200:], photo[210::-1, 130:], noise]
    return [crop[None, :side, :side].copy() for crop in crops]


@pytest.mark.parametrize("name", NETWORK_NAMES)
@pytest.mark.parametrize(("lanes", "registers"), [(4, 32), (8, 16), (16, 32)])
def test_every_vector_width_agrees_with_onnxruntime(name, lanes, registers):
    # LLVM splits vectors that are too wide for this processor.
    target = dataclasses.replace(HOST, lanes=lanes, registers=registers, integers=False)
    compiled = compiler.compile_network(network_path(name).read_bytes(), target)
    ours = CompiledNetwork(Executable(compiled, target))
    reference = SessionNetwork(network_path(name))
    for image in inputs(name):
        got, expected = ours(image), reference(image)
        assert got.keys() == expected.keys()
        for output, values in expected.items():
            tolerance = 2e-4 * max(np.abs(values).max(), 1)
            np.testing.assert_allclose(got[output], values, atol=tolerance, rtol=0, strict=True)


@pytest.mark.parametrize("rounded", [False, True])
def test_a_result_does_not_depend_on_earlier_inputs(rounded):
    mesh, (image, *others) = (
        load_compiled(Blueprint.of_file(network_path("mesh"), rounded=rounded), HOST),
        inputs("mesh"),
    )
    expected = mesh(image)["landmarks"].copy()
    for other in (*others, np.zeros_like(image), np.full_like(image, 255)):
        mesh(other)
    np.testing.assert_array_equal(mesh(image)["landmarks"], expected)


def test_strided_input_is_read_correctly():
    mesh, image = load_compiled(Blueprint.of_file(network_path("mesh")), HOST), inputs("mesh")[0]
    expected = mesh(image)["landmarks"].copy()
    np.testing.assert_array_equal(mesh(np.asfortranarray(image))["landmarks"], expected)


@pytest.mark.parametrize(
    "image", [np.zeros((1, 96, 96, 3), "u1"), np.zeros((1, 192, 192, 3), "f4")]
)
def test_wrong_input_is_refused(image):
    with pytest.raises(ValueError, match=r"expected uint8 \(1, 192, 192, 3\)"):
        load_compiled(Blueprint.of_file(network_path("mesh")), HOST)(image)


def test_threads_do_not_disturb_each_other():
    def run(image):
        mesh = load_compiled(Blueprint.of_file(network_path("mesh")), HOST)
        return [mesh(image)["hidden"].copy() for _ in range(15)]

    images = inputs("mesh")
    with ThreadPoolExecutor(len(images)) as pool:
        np.testing.assert_array_equal(list(pool.map(run, images)), list(map(run, images)))


@pytest.fixture
def network(tmp_path):
    return Blueprint(tmp_path / "detector.onnx", network_path("detector_short").read_bytes)


def test_superseded_and_long_unused_programs_are_removed(network):
    superseded, unused, recent = (
        network.path.with_name(f"{name}-0-0-cpu.program") for name in ("detector", "old", "other")
    )
    for path in (superseded, unused, recent):
        path.touch()
    os.utime(unused, (0, 0))
    cached_program(network, HOST)
    assert [path.exists() for path in (superseded, unused, recent)] == [False, False, True]
    assert len(list(network.path.parent.glob("*.program"))) == 2


def test_program_is_compiled_once_and_again_when_damaged(network, monkeypatch):
    first = cached_program(network, HOST)
    with monkeypatch.context() as patch:
        patch.delattr(compiler, "compile_network")
        assert cached_program(network, HOST).code == first.code
    (kept,) = network.path.parent.glob("*.program")
    data = bytearray(kept.read_bytes())
    data[2000] ^= 0xFF
    kept.write_bytes(data)
    assert cached_program(network, HOST).code == first.code
    assert kept.read_bytes() != data


def test_read_only_folder_compiles_in_memory(network, monkeypatch, caplog):
    def refuse(path, data):
        raise OSError(30, "Read-only file system")

    monkeypatch.setattr(cache, "write_atomically", refuse)
    with caplog.at_level(logging.WARNING):
        outputs = load_compiled(network, HOST)(inputs("detector_short")[0])
    assert outputs["scores"].max() > 0
    assert "Read-only file system" in caplog.text
