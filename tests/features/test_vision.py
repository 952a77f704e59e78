from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import correlate

from random_encoders import random_encoder
from risorius.features import DESCRIPTOR_SIZE, FRONT_END, HOG, N_MEASURES, PIXELS, encode
from risorius.features.learned import fits_descriptor
from risorius.features.vision import standardised
from risorius_models.bundle import Bundle, load_bundle, save_bundle

RNG = np.random.default_rng(0)
DESCRIPTORS = RNG.normal(size=(3, DESCRIPTOR_SIZE)).astype(np.float32)
DESCRIPTORS[:, PIXELS] = RNG.integers(60, 120, DESCRIPTORS[:, PIXELS].shape)


def by_definition(encoder, descriptor):
    values = standardised(descriptor[PIXELS])[None] / 128 - 1
    for layer in encoder.vision.convolutions:
        padded, step = np.pad(values, [(0, 0), (1, 1), (1, 1)]), layer.stride
        sums = [correlate(padded, kernel, "valid")[0, ::step, ::step] for kernel in layer.kernel]
        values = np.maximum(sums + layer.bias[:, None, None], 0)
    seen = values.transpose(1, 2, 0).ravel() @ encoder.vision.weights[0] + 1
    return seen + np.delete(descriptor[:N_MEASURES], HOG) @ encoder.weights[0]


@pytest.mark.parametrize("runtime", ["auto", "onnxruntime"])
def test_both_branches_add_up_as_defined(runtime, monkeypatch):
    monkeypatch.setenv("RISORIUS_RUNTIME", runtime)
    encoder = random_encoder()
    expected = [by_definition(encoder, descriptor) for descriptor in DESCRIPTORS]
    np.testing.assert_allclose(encode(encoder, DESCRIPTORS), expected, atol=2e-3)


def test_threads_may_share_an_encoder():
    encoder, rows = random_encoder(), np.arange(300) % 3
    with ThreadPoolExecutor(3) as pool:
        values = list(pool.map(lambda row: encode(encoder, DESCRIPTORS[[row]])[0], rows))
    np.testing.assert_array_equal(values, encode(encoder, DESCRIPTORS)[rows])


def test_exposure_hardly_changes_the_standardised_face():
    pixels = RNG.integers(0, 128, PIXELS.stop - PIXELS.start).astype(np.float32)
    assert np.abs(standardised(pixels) - standardised(1.5 * pixels + 40).astype(int)).max() <= 2


def test_vision_is_saved_whole(tmp_path):
    encoder = random_encoder()
    save_bundle(Bundle({}, np.zeros(N_MEASURES), FRONT_END, encoder), tmp_path / "bundle")
    opened = load_bundle(tmp_path / "bundle").encoder
    np.testing.assert_array_equal(encode(opened, DESCRIPTORS), encode(encoder, DESCRIPTORS))


def test_layers_that_would_read_past_their_input_are_refused():
    encoder = random_encoder()
    first, second, *others = encoder.vision.convolutions
    with pytest.raises(ValueError, match="channels that the last one gives"):
        replace(encoder.vision, convolutions=(first, *others))
    with pytest.raises(ValueError, match="side 4 cannot have a stride of 1"):
        replace(first, stride=1)
    coarser = replace(encoder.vision, convolutions=(first, replace(second, stride=1), *others))
    assert fits_descriptor(encoder)
    assert not fits_descriptor(replace(encoder, vision=coarser))
