from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import softmax

from risorius.features import compute_features
from risorius.pipeline.regression import Predictor, kernel_regression
from risorius_models.bundle import BundleError

rng = np.random.default_rng(0)
REFERENCES, LABELS = 2 * rng.normal(size=(301, 4)), rng.uniform(0, 5, 301)
WEIGHTS = rng.uniform(0.1, 3, 301)


def plain(points, references, labels, weights):
    return softmax(np.log(weights) - cdist(points, references, "sqeuclidean"), axis=1) @ labels


def test_kernel_agrees_with_its_formula():
    points = 3 * rng.normal(size=(50, 4))
    arguments = points, REFERENCES, LABELS, WEIGHTS
    np.testing.assert_allclose(kernel_regression(*arguments), plain(*arguments), atol=1e-4)


@pytest.mark.parametrize("distance", [1e3, 1e30])
def test_distant_point_gets_a_value_among_the_labels(distance):
    (value,) = kernel_regression(np.full((1, 4), distance), REFERENCES, LABELS, WEIGHTS)
    assert LABELS.min() <= value <= LABELS.max()


def test_packed_bundle_agrees_with_its_regressors_one_by_one(analyzer, smiling):
    bundle, descriptor = analyzer.bundle, analyzer.stream().observe(smiling).faces[0].descriptor
    expected = []
    for r in bundle.regressors.values():
        x = (compute_features(descriptor[None], r.features, bundle.encoder) - r.mean) / r.scale
        expected.extend(plain(x @ r.projection.T, r.references, r.labels, r.weights))
    np.testing.assert_allclose(Predictor(bundle)(descriptor).values, expected, atol=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"front_end": "other/9"}, "trained on front end 'other/9'"),
        ({"encoder": None}, "selects features outside"),
        ({"rest": np.zeros(3)}, "descriptors of"),
    ],
)
def test_bundle_that_does_not_fit_is_refused(analyzer, change, message):
    with pytest.raises(BundleError, match=message):
        Predictor(replace(analyzer.bundle, **change))
