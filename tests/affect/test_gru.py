import jax
import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import log_loss

from random_gru import N_FEATURES, TARGETS, random_weights
from risorius.runtime import open_session
from risorius_training.affect import gru
from risorius_training.affect.export import to_onnx
from risorius_training.evaluation import metrics

forward = jax.jit(gru.forward)
loss = jax.jit(gru.loss, static_argnums=2)


@pytest.mark.parametrize("direction", ["causal", "bidirectional"])
def test_onnxruntime_agrees_with_jax_on_sequences_packed_into_rows(direction):
    rng = np.random.default_rng(0)
    targets = (*TARGETS, "AU12")
    weights = random_weights(direction, targets)
    values = rng.normal(3, 2, (30, 2, N_FEATURES)).astype(np.float32)
    mean, scale = rng.normal(3, 1, N_FEATURES), rng.uniform(1, 2, N_FEATURES)
    fresh = np.zeros((30, 2), bool)
    fresh[[0, 11, 12]] = True
    raw = np.asarray(forward(weights, (values - mean) / scale, fresh))
    expected = np.dstack([raw[..., :2].clip(-1, 1), softmax(raw[..., 2:9], axis=-1), raw[..., 9:]])

    session = open_session(to_onnx(weights, mean, scale, targets))
    state = {"state": np.zeros((2, 2, 128), np.float32)} if direction == "causal" else {}
    parts = [session.run(None, {"values": v} | state)[0] for v in np.split(values, [11, 12])]
    np.testing.assert_allclose(np.concatenate(parts), expected, atol=1e-5)


def test_affect_loss_is_one_minus_ccc_plus_mse_over_the_known_labels():
    outputs, labels = np.random.default_rng(0).normal(0.3, 0.5, (2, 40, 2))
    labels += 0.5 * outputs
    labels[:7, 0] = np.nan
    pairs = (labels[7:, 0], outputs[7:, 0]), (labels[:, 1], outputs[:, 1])
    expected = np.mean([1 - metrics.ccc(*pair) + metrics.mse(*pair) for pair in pairs])
    assert loss(outputs, labels, TARGETS[:2]) == pytest.approx(expected, rel=1e-5)


def test_intensities_add_their_mse_and_classes_their_cross_entropy():
    rng = np.random.default_rng(0)
    outputs, classes, au = rng.normal(size=(40, 8)), np.arange(40) % 7, rng.uniform(0, 5, 40)
    labels = np.column_stack([np.eye(7)[classes], au])
    labels[30:, :7] = np.nan
    entropy = log_loss(classes[:30], softmax(outputs[:30, :7], axis=1))
    expected = entropy + metrics.mse(au, outputs[:, 7])
    assert loss(outputs, labels, (*TARGETS[2:], "AU12")) == pytest.approx(expected, rel=1e-5)


def test_a_batch_without_labels_teaches_nothing():
    gradient = jax.jit(jax.grad(gru.loss), static_argnums=2)
    assert not np.any(gradient(np.zeros((4, 9)), np.full((4, 9), np.nan), TARGETS))
