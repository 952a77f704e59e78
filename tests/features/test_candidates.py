import numpy as np
import pytest

from risorius import features
from risorius.features.triplets import SOFTENING
from risorius_models.bundle import Encoder

rng = np.random.default_rng(0)
DESCRIPTORS = rng.normal(size=(5, features.DESCRIPTOR_SIZE)).astype(np.float32)


def test_there_are_as_many_features_as_49_points_and_26_patches_give():
    assert (len(features.TRIPLET_IDS), len(features.HOG_IDS)) == (49 * 48 * 47 // 3, 26 * 16 * 8)


def test_triplets_are_complex_ratios():
    ids = rng.choice(features.TRIPLET_IDS, 300)
    points = DESCRIPTORS[:, features.SHAPE].reshape(5, -1, 3) @ [1, 1j, 0]
    first, apex, third = (points[:, k] for k in np.transpose([*map(features.triplet_points, ids)]))
    length = np.abs(third - apex) ** 2
    ratio = (first - apex) / (third - apex) * length / (length + SOFTENING)
    expected = np.where(ids % 2, ratio.imag, ratio.real)
    np.testing.assert_allclose(features.compute_features(DESCRIPTORS, ids), expected, atol=1e-4)


def test_points_that_meet_give_finite_triplets():
    values = features.compute_features(np.zeros_like(DESCRIPTORS), features.TRIPLET_IDS)
    assert np.isfinite(values).all()


def test_hog_and_learned_features_come_in_the_order_asked():
    sizes = [(features.N_MEASURES, 7), (7, 9), (9, 2)]
    w = [rng.normal(size=size) / size[0] ** 0.5 for size in sizes]
    b = [rng.normal(size=size[1]) for size in sizes]
    encoder = Encoder(tuple(w), tuple(b), ("a", "b"))
    measures = DESCRIPTORS[:, : features.N_MEASURES]
    learned = np.maximum((measures @ w[0] + b[0]) @ w[1] + b[1], 0) @ w[2] + b[2]
    ids = [features.learned_ids(encoder)[1], features.HOG_IDS[40], features.learned_ids(encoder)[0]]
    expected = np.c_[learned[:, 1], DESCRIPTORS[:, features.HOG][:, 40], learned[:, 0]]
    values = features.compute_features(DESCRIPTORS, ids, encoder)
    np.testing.assert_allclose(values, expected, atol=1e-4)


@pytest.mark.parametrize("feature", [-1, features.HOG_IDS.stop])
def test_unknown_id_is_refused(feature):
    with pytest.raises(ValueError, match="feature ids should be from 0"):
        features.compute_features(DESCRIPTORS, [feature])
