import math

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score, mean_squared_error, roc_auc_score, root_mean_squared_error

from risorius_training.evaluation import metrics

RNG = np.random.default_rng(0)
TRUTH = RNG.choice(5, 400, p=[0.6, 0.15, 0.1, 0.1, 0.05])
PREDICTION = np.round(0.5 * TRUTH + RNG.normal(0.3, 0.7, 400), 1)  # Rounded, so that some tie.


@pytest.mark.parametrize(
    ("ours", "reference"),
    [
        (metrics.mse, mean_squared_error),
        (metrics.rmse, root_mean_squared_error),
        (metrics.cc, lambda a, b: stats.pearsonr(a, b).statistic),
        (lambda a, b: metrics.auc(a > 1, b), lambda a, b: roc_auc_score(a > 1, b)),
        (lambda a, b: metrics.f1(a > 1, b > 1), lambda a, b: f1_score(a > 1, b > 1)),
    ],
)
def test_scores_agree_with_scipy_and_scikit_learn(ours, reference):
    assert ours(TRUTH, PREDICTION) == pytest.approx(reference(TRUTH, PREDICTION))


def test_icc_gives_shrout_and_fleiss_published_value():
    ratings = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    assert metrics.icc_of_ratings(ratings) == pytest.approx(0.71, abs=0.005)


def test_icc_agrees_with_a_two_way_analysis_of_variance():
    table = np.column_stack([TRUTH, PREDICTION])
    rows = table.mean(axis=1, keepdims=True)
    between = 2 * rows.var(ddof=1)
    error = np.square(table - rows - table.mean(axis=0) + table.mean()).sum() / (len(table) - 1)
    assert metrics.icc(TRUTH, PREDICTION) == pytest.approx((between - error) / (between + error))


def test_ccc_is_one_minus_the_error_over_that_of_random_pairs():
    chance = np.square(TRUTH[:, None] - PREDICTION).mean()
    expected = 1 - mean_squared_error(TRUTH, PREDICTION) / chance
    assert metrics.ccc(TRUTH, PREDICTION) == pytest.approx(expected)


def test_r_auc_skips_thresholds_that_no_sample_reaches():
    expected = {t: roc_auc_score(t < TRUTH, PREDICTION) for t in (0.5, 1.5, 2.5, 3.5)}
    assert metrics.threshold_aucs(TRUTH, PREDICTION) == pytest.approx(expected)
    assert metrics.r_auc(TRUTH, PREDICTION) == pytest.approx(np.mean([*expected.values()]))


def test_r_auc_integrates_over_uneven_labels():
    truth = np.array([-1, -0.9, 0.2, 0.25, 3])[TRUTH]
    areas = [roc_auc_score(truth > t, PREDICTION) for t in (-0.95, 0, 0.22, 1)]
    expected = np.average(areas, weights=[0.1, 1.1, 0.05, 2.75])
    assert metrics.r_auc(truth, PREDICTION) == pytest.approx(expected)


def test_the_agreement_index_is_twice_the_shared_aus_over_all_listed():
    coded = np.array([[1, 1, 1, 0], [0, 0, 0, 0], [1, 0, 0, 0]], bool)
    read = np.array([[1, 1, 0, 1], [0, 0, 0, 0], [0, 0, 0, 0]], bool)
    assert metrics.facs_agreement(coded, read) == pytest.approx((4 / 6 + 0) / 2)


def test_undefined_scores_are_nan():
    assert math.isnan(metrics.cc(TRUTH, np.full(400, 0.1)))
    assert math.isnan(metrics.r_auc(np.ones(400), PREDICTION))
    assert math.isnan(metrics.auc(np.zeros(400), PREDICTION))
    assert math.isnan(metrics.icc([1], [2]))


@pytest.mark.parametrize(
    ("truth", "prediction", "reason"),
    [([0, 1], [1], "one length"), ([0, np.nan], [1, 2], "finite"), ([0, 2], [1, 2], "0 or 1")],
)
def test_bad_input_is_refused(truth, prediction, reason):
    with pytest.raises(ValueError, match=reason):
        metrics.auc(truth, prediction)
