import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from risorius.faces.pose import RIGID, TEMPLATE, normalise_pose


def frontal(rng, noise):
    points = rng.normal(size=(478, 3))
    points[RIGID] = TEMPLATE
    return points + rng.normal(0, noise, points.shape)


@pytest.mark.parametrize("angles", [(0, 0, 0), (35, -20, 10), (-70, 30, -150)])
def test_known_turn_is_recovered_and_removed(angles):
    yaw, pitch, roll = angles
    points, shape = frontal(np.random.default_rng(0), 0), np.empty(478 * 3, np.float32)
    turn = Rotation.from_euler("yxz", [-yaw, -pitch, roll], degrees=True)
    found = normalise_pose((60 * turn.apply(points) + [300, 200, 5]).astype(np.float32), shape)
    np.testing.assert_allclose(found, (*angles, 60), atol=1e-3)
    np.testing.assert_allclose(shape.reshape(-1, 3), points, atol=1e-4)


def test_turn_is_scipys_least_squares_one():
    points, shape = frontal(np.random.default_rng(1), 0.1), np.empty(478 * 3, np.float32)
    points = Rotation.from_rotvec([0.2, 0.5, -0.3]).apply(points)
    *_, scale = normalise_pose(points.astype(np.float32), shape)
    centred = points - points[RIGID].mean(axis=0)
    back = Rotation.align_vectors(TEMPLATE, centred[RIGID])[0]
    np.testing.assert_allclose(shape.reshape(-1, 3), back.apply(centred) / scale, atol=1e-4)
