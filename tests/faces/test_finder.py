import cv2
import numpy as np
import pytest
from skimage import data

from portraits import scene
from risorius.faces import FaceFinder


@pytest.fixture(scope="module")
def finder():
    return FaceFinder()


def test_small_face_is_found(finder):
    image = np.full((480, 640, 3), 110, np.uint8)
    image[150:406, 220:476] = cv2.pyrDown(data.astronaut()[..., ::-1])
    (face,) = finder.find(image)
    assert face.box.width < 50
    np.testing.assert_allclose(face.box.centre, (332, 211), atol=10)


def test_tight_close_up_is_found(finder):
    image = cv2.resize(data.astronaut()[85:165, 188:260, ::-1], (576, 640))
    (face,) = finder.find(image)
    assert face.box.width > 576


@pytest.mark.parametrize("name", ["coffee", "rocket", "colorwheel"])
def test_picture_without_a_face_gives_none(finder, name):
    assert finder.find(np.ascontiguousarray(getattr(data, name)()[..., ::-1]), 4) == []


def test_max_faces_is_kept(finder):
    image = scene(("collins", 120), ("hopper", 360))
    assert [len(finder.find(image, n)) for n in (1, 2, 3)] == [1, 2, 2]
