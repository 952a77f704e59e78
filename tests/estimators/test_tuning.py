import numpy as np
import pytest
from scipy.optimize import check_grad

from risorius.pipeline.regression import kernel_regression
from risorius_models.bundle import Regressor
from risorius_training.estimators.targets import project
from risorius_training.estimators.tuning import TuningInputs, concordance, tune
from risorius_training.evaluation.metrics import ccc

LEVELS = np.linspace(0, 5, 51)
# It reads feature 0 as it is.
OLD = Regressor([0], [0], [1], [[2]], 2 * LEVELS[:, None], LEVELS, np.ones(51))
INPUTS = TuningInputs(np.arange(10), np.ones(10))


def faces(seed, n=200):
    return np.random.default_rng(seed).uniform(-1, 4, (n, 10))


def read(regressor, values):
    points = project(regressor, values[:, regressor.features])
    return kernel_regression(points, regressor.references, regressor.labels, regressor.weights)


def tuned(values, labels, people=5):
    return tune(OLD, INPUTS, values, labels, np.ones(len(labels)), np.arange(len(labels)) % people)


def test_the_concordance_and_its_gradient_are_right():
    labels, guess = faces(0, 20)[:, :2].T
    weights = np.ones(20)
    assert concordance(labels, guess, weights)[0] == pytest.approx(ccc(labels, guess))
    parts = (lambda x, at=at: concordance(labels, x, weights)[at] for at in (0, 1))
    assert check_grad(*parts, guess) < 1e-5


def test_tuning_learns_a_coders_scale_and_a_confusion_between_aus():
    def coder(values):
        return (1.4 * values[:, 0] - 0.5 * values[:, 3] - 1).clip(0, 5)

    regressor, new = tuned(faces(0), coder(faces(0))).regressor, faces(1)
    assert ccc(coder(new), read(regressor, new)) > 0.97 > 0.8 > ccc(coder(new), read(OLD, new))
    distances = np.abs(project(regressor, new) - regressor.references.T).min(axis=1)
    assert np.percentile(distances, 99) < 3  # Or the service would call them unfamiliar.


def test_noisy_labels_do_not_spoil_a_model_that_is_right():
    new, scores = faces(99), []
    for seed in range(10):
        values, noise = faces(seed, 40), np.random.default_rng(seed).normal(0, 0.7, 40)
        regressor = tuned(values, (values[:, 0].clip(0) + noise).round().clip(0, 5)).regressor
        scores.append(ccc(new[:, 0].clip(0), read(regressor, new)))
    assert np.mean(scores) > 0.99 and min(scores) > 0.96


def test_a_movement_that_the_corpus_hardly_shows_does_not_become_a_false_alarm():
    values = faces(0, 2000)
    labels = (values[:, 0] + 0.5).clip(0)
    values[:, 5] = 0.03 * labels  # A faint echo of the label, where other faces reach 4.
    regressor = tuned(values + np.eye(10)[0] * faces(1, 2000) / 4, labels, people=100).regressor
    assert read(regressor, np.array([[-1, 0, 0, 0, 0, 4, 0, 0, 0, 0]])) < 0.5


def test_one_person_cannot_show_that_a_move_helps():
    assert tuned(faces(0), faces(0)[:, 1].clip(0), people=1).regressor is OLD
