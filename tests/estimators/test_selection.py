import numpy as np
from scipy import stats
from sklearn.metrics import mutual_info_score

from risorius_training.estimators.selection import FeatureTable, quantise


def table_of(X):
    return FeatureTable(lambda columns: X[:, columns], X.shape[1])


def test_conditional_entropy_is_entropy_less_mutual_information():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 1100)).astype(np.float32)
    y = np.digitize(X[:, 1030] ** 2 + 0.1 * rng.normal(size=300), [0.3, 1, 2]).astype(float)
    levels = (stats.rankdata(X, axis=0) - 1) // 50
    columns = [0, 7, 1007, 1008, 1030, 1099]
    for rows in np.arange(300), np.flatnonzero(X[:, 0] > 0.5):
        entropy = stats.entropy(np.bincount(y[rows].astype(int)))
        expected = [entropy - mutual_info_score(y[rows], levels[rows, c]) for c in columns]
        found = table_of(X).conditional_entropy(y, rows)
        np.testing.assert_allclose(found[columns], expected, atol=1e-9)
        assert found.argmin() == 1030


def test_binary_features_count_whichever_value_is_rare():
    y = (np.arange(200) < 10).astype(float)
    entropies = table_of(np.column_stack([y, 1 - y, np.ones(200)])).conditional_entropy(
        y, np.arange(200)
    )
    np.testing.assert_allclose(entropies, [0, 0, stats.entropy([10, 190])], atol=1e-9)


def test_correlation_agrees_with_scipy_and_is_zero_for_a_constant():
    X = np.random.default_rng(1).normal(size=(50, 4))
    X[:, 3] = 0.1
    rows = np.arange(5, 40)
    expected = [stats.pearsonr(X[rows, c], X[rows, 0]).statistic for c in range(3)]
    np.testing.assert_allclose(table_of(X).correlation(X[:, 0], rows), [*expected, 0])


def test_a_crowd_of_zeros_leaves_five_levels_for_the_rest():
    levels = quantise(np.concatenate([np.zeros(500), np.linspace(0.1, 5, 100)]))
    assert np.bincount(levels).tolist() == [500, 20, 20, 20, 20, 20]
