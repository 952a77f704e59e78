import numpy as np
import pytest
from matplotlib.tri import LinearTriInterpolator, Triangulation
from scipy.spatial import ConvexHull

from risorius_training.rendering.raster import interpolate, rasterise, vertex_normals
from risorius_training.rendering.scene import View


def test_values_agree_with_matplotlibs_interpolation():
    points = np.random.default_rng(0).uniform(-5, 45, (30, 3)).astype(np.float32)
    mesh = Triangulation(points[:, 0], points[:, 1])
    triangles = np.ascontiguousarray(mesh.triangles[:, ::-1])
    nearest, hits = rasterise(points, triangles, 32, 40)
    expected = LinearTriInterpolator(mesh, points[:, 2])(*np.meshgrid(range(40), range(32)))
    np.testing.assert_array_equal(nearest < 0, expected.mask)
    drawn = interpolate(points, triangles, nearest, hits)[..., 2]
    np.testing.assert_allclose(drawn, expected.filled(0), atol=1e-2)


def test_nearer_triangle_wins_and_one_that_faces_away_is_not_drawn():
    corners = np.array([[0, 0], [0, 9], [9, 0]])
    points = np.vstack([np.c_[corners, [depth] * 3] for depth in (5, 3, 1)]).astype(np.float32)
    nearest, _ = rasterise(points, np.array([[0, 1, 2], [3, 4, 5], [8, 7, 6]], np.int32), 8, 8)
    assert nearest[2, 2] == 1


def test_normals_of_a_sphere_point_outward():
    points = np.random.default_rng(0).normal(size=(2000, 3)).astype(np.float32)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    triangles = ConvexHull(points).simplices
    inward = np.linalg.det(points[triangles]) < 0
    triangles[inward] = triangles[inward, ::-1]
    np.testing.assert_allclose(vertex_normals(points, triangles), points, atol=0.15)


def test_view_has_the_signs_of_a_result():
    nose, crown = np.array([[0, 0.5, 13]], np.float32), np.array([[0, 9, 8]], np.float32)
    assert View(yaw=20).project(nose, (100, 100))[0, 0] > 60
    assert View(pitch=20).project(nose, (100, 100))[0, 1] < 40
    assert View(roll=20).project(crown, (100, 100))[0, 0] > 60
    assert View(yaw=20, look=(-5, 0)).gaze == pytest.approx((15, 0), abs=1e-3)
    assert View(pitch=10, look=(0, 5)).gaze == pytest.approx((0, 15), abs=1e-3)
