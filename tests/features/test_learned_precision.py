import numpy as np
import pytest

from risorius.features import encode
from risorius_models.bundle import Encoder


@pytest.mark.parametrize("stored_as", [np.float16, np.float32])
@pytest.mark.parametrize("scale", [1e-5, 1.0])  # The first gives subnormal float16 values.
def test_weights_of_either_precision_give_the_matrix_product(stored_as, scale):
    rng = np.random.default_rng(0)
    weights = (scale * rng.normal(size=(101, 3))).astype(stored_as)
    inputs = rng.normal(size=(4, 101)).astype(np.float32)
    encoder = Encoder((weights,), (np.zeros(3),), ("a", "b", "c"))
    expected = inputs @ weights.astype(np.float64)
    np.testing.assert_allclose(encode(encoder, inputs), expected, atol=2e-5 * scale)
