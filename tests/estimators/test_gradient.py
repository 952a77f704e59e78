import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax

from risorius_training.estimators.gradient import LeaveOutLoss


def plain_predictions(projection, X, y, groups):
    z = X @ projection.T
    logits = np.where(groups[:, None] == groups, -np.inf, -cdist(z, z, "sqeuclidean"))
    return softmax(logits, axis=1) @ y


def problem(n, r, people, spread):
    rng = np.random.default_rng(n + r)
    X = rng.normal(size=(n, 3)) + 50
    y = 1000 + 3 * np.sin(X[:, 0]) + rng.normal(size=n)
    groups = rng.integers(people, size=n) if people else np.arange(n)
    return spread * rng.normal(size=(r, 3)), X, y, groups


# 601 samples cross a tile's edge. A spread of 8 leaves some with no neighbour in float32's range.
@pytest.mark.parametrize(
    ("n", "r", "people", "spread"),
    [
        (601, 2, 0, 1),
        (530, 1, 4, 1),
        (90, 4, 0, 0.5),
        (90, 6, 5, 0.5),
        (60, 4, 0, 8),
        (60, 3, 3, 8),
    ],
)
def test_loss_and_gradient_agree_with_the_formula_and_finite_differences(n, r, people, spread):
    projection, X, y, groups = problem(n, r, people, spread)

    def plain_loss(projection):
        return np.square(plain_predictions(projection, X, y, groups) - y).sum()

    steps = 1e-6 * np.eye(projection.size).reshape(-1, *projection.shape)
    slopes = (
        np.array([plain_loss(projection + h) - plain_loss(projection - h) for h in steps]) / 2e-6
    )
    loss = LeaveOutLoss(X, y, groups if people else None)
    value, gradient = loss(projection)
    assert value == pytest.approx(plain_loss(projection), rel=1e-4)
    np.testing.assert_allclose(gradient.ravel(), slopes, atol=1e-3 * np.abs(slopes).max())
    expected = plain_predictions(projection, X, y, groups)
    np.testing.assert_allclose(loss.predictions(projection), expected, atol=1e-3, rtol=0)


def test_a_single_person_falls_back_to_leaving_one_out():
    projection, X, y, _ = problem(40, 2, 0, 1)
    assert LeaveOutLoss(X, y, np.zeros(40))(projection)[0] == LeaveOutLoss(X, y)(projection)[0]
