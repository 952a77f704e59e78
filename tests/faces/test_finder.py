import cv2
import numpy as np
import pytest
from skimage import data

from portraits import render, scene
from risorius.faces import FaceFinder
from risorius.faces.detection import Detector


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


@pytest.mark.parametrize(("degrees", "detections"), [(0, 1), (8, 1), (25, 2), (-25, 2)])
def test_only_a_tilted_portrait_is_detected_again(finder, monkeypatch, degrees, detections):
    calls, detect = [], Detector.__call__
    monkeypatch.setattr(Detector, "__call__", lambda *a, **k: calls.append(1) or detect(*a, **k))
    image = render("rest")
    height, width = image.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    assert finder.find(
        cv2.warpAffine(image, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)
    )
    assert len(calls) == detections
