from dataclasses import astuple

import numpy as np
import pytest

from risorius.features import (
    DESCRIPTOR_SIZE,
    FRONT_END,
    HIDDEN,
    HOG,
    HOG_IDS,
    N_MEASURES,
    learned_ids,
)
from risorius.pipeline.regression import Predictor
from risorius_models.bundle import Bundle, Encoder
from risorius_training.estimators import fit_regressor, predict
from risorius_training.estimators.targets import draw_rows

RNG = np.random.default_rng(0)
DESCRIPTORS = RNG.normal(size=(500, DESCRIPTOR_SIZE)).astype(np.float16)
LABELS = np.maximum(0, DESCRIPTORS[:, HOG.start + 9] + DESCRIPTORS[:, HIDDEN.start]).astype(float)
PEOPLE = np.arange(500) // 50
ENCODER = Encoder((np.eye(N_MEASURES, 1, -HIDDEN.start),), (np.zeros(1),), ("hidden",))


def fit(**options):
    labels = np.where(PEOPLE < 8, LABELS, np.nan)
    shared = {"encoder": ENCODER, "start": learned_ids(ENCODER), "max_features": 7, "step": 6}
    candidates = [*range(500), *HOG_IDS[:500]]
    return fit_regressor(DESCRIPTORS, labels, PEOPLE, candidates=candidates, **shared, **options)


def test_half_the_draw_is_active_and_weights_restore_the_prior():
    labels = np.repeat([0, 3, np.nan], [900, 100, 500])
    rows, weights = draw_rows(labels, 120, seed=0)
    assert labels[rows].tolist() == [0] * 60 + [3] * 60
    assert np.average(labels[rows], weights=weights) == pytest.approx(0.3)
    assert weights.mean() == pytest.approx(1)


@pytest.mark.parametrize(("counts", "drawn"), [((900, 10), (90, 10)), ((0, 500), (0, 100))])
def test_the_common_kind_fills_up_for_a_rare_one(counts, drawn):
    labels = np.repeat([0.0, -1.0], counts)
    rows, _ = draw_rows(labels, 100, seed=0)
    assert ((labels[rows] == 0).sum(), (labels[rows] < 0).sum()) == drawn


def test_a_regressor_predicts_new_people_as_the_service_does():
    regressor = fit(alpha="auto")
    assert {HOG_IDS[9], learned_ids(ENCODER)[0]} <= set(regressor.features)
    assert regressor.projection.any(axis=0).all()
    predictions = predict([regressor], DESCRIPTORS, ENCODER, np.arange(400, 500))[:, 0]
    assert np.corrcoef(predictions, LABELS[400:])[0, 1] > 0.95
    served = Predictor(Bundle({"x": regressor}, np.zeros(N_MEASURES), FRONT_END, ENCODER))
    expected = [served(row).values[0] for row in DESCRIPTORS[400:].astype(np.float32)]
    np.testing.assert_allclose(predictions, expected, atol=1e-3)


def test_the_seed_decides_the_regressor():
    first, again, other = (fit(n_samples=150, max_iter=5, seed=seed) for seed in (1, 1, 2))
    np.testing.assert_equal(astuple(first), astuple(again))
    assert not np.array_equal(first.labels, other.labels)
