import doctest

import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from risorius_training import IRKR, LassoMLKR
from risorius_training.estimators import irkr, mlkr


@parametrize_with_checks([LassoMLKR(max_iter=3), IRKR(max_iter=3, step=4, alpha="auto")])
def test_scikit_learns_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("module", [mlkr, irkr])
def test_the_docstrings_examples_run(module):
    assert doctest.testmod(module) == (0, 4 if module is mlkr else 3)


def sparse_problem(seed, n=300):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 12))
    return X, np.sin(1.5 * X[:, 0]) + X[:, 1] ** 2 / 2 + rng.normal(scale=0.3, size=n)


def test_the_lasso_gives_exact_zeros_and_generalises_better():
    plain, lasso = (LassoMLKR(alpha=alpha).fit(*sparse_problem(0)) for alpha in (0, "cv"))
    assert plain.components_.all()
    assert (lasso.components_ == 0).mean() > 0.5
    assert lasso.components_[:, :2].any(axis=0).all()
    assert lasso.score(*sparse_problem(1)) > max(0.8, plain.score(*sparse_problem(1)))


def test_the_units_of_features_and_labels_do_not_matter():
    X, y = sparse_problem(0, 150)
    usual = LassoMLKR(alpha="auto", max_iter=8).fit(X, y).predict(X)
    odd = LassoMLKR(alpha="auto", max_iter=8).fit(X * 1e-6 + 3, y * 1e9).predict(X * 1e-6 + 3)
    np.testing.assert_allclose(odd / 1e9, usual, atol=0.01)


def twins():
    """Ten near copies of each of 30 people, whose labels nothing predicts."""
    rng = np.random.default_rng(0)
    people = np.repeat(np.arange(30), 10)
    X = rng.normal(size=(30, 4))[people] + rng.normal(scale=0.01, size=(300, 4))
    return X, rng.normal(size=30)[people], np.char.add("P", people.astype(str))


def test_leaving_out_the_person_stops_frames_predicting_their_twins():
    X, y, people = twins()
    errors = {
        unit: np.var(
            LassoMLKR(alpha="auto", leave_out=unit).fit(X, y, people).left_out_predictions_ - y
        )
        for unit in ("sample", "group")
    }
    assert errors["sample"] < 0.02 * y.var()
    assert errors["group"] > 0.2 * y.var()


def test_the_search_for_alpha_splits_by_person():
    X, y, people = twins()
    model = LassoMLKR(leave_out="sample", max_iter=15)
    assert model.fit(X, y, people).alpha_ > 10 * model.fit(X, y).alpha_


def test_a_fit_can_go_on_from_a_projection():
    X, y = sparse_problem(0)
    first = LassoMLKR(alpha="auto").fit(X, y)
    scores = [
        LassoMLKR(alpha="auto", init=init, max_iter=1).fit(X, y).score(X, y)
        for init in (None, first.components_)
    ]
    assert scores[0] + 0.1 < scores[1] == pytest.approx(first.score(X, y), abs=0.01)
    with pytest.raises(ValueError, match=r"shape \(4, 12\), got shape \(4, 3\)"):
        LassoMLKR(init=np.ones((4, 3))).fit(X, y)


def test_a_distant_sample_gets_a_finite_prediction():
    model = LassoMLKR(alpha="auto", max_iter=3).fit(*sparse_problem(0, 50))
    assert np.isfinite(model.predict(np.full((1, 12), 1e9))).all()
