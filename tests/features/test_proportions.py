from pathlib import Path

import cv2
import numpy as np
import pytest
from skimage.data import astronaut

from risorius.faces import FaceFinder
from risorius.features import SHAPE, describe
from risorius.features.descriptor import PIXELS
from risorius.features.hog import alignment
from risorius.features.proportions import stretch_of

RENDERS = Path(__file__).parents[1] / "data" / "renders"
PICTURES = {name: cv2.imread(str(RENDERS / f"{name}.jpg")) for name in ("rest", "left_brow")}
PICTURES["astronaut"] = astronaut()[:256, 96:352, ::-1].copy()


def stretched(picture, times):
    return cv2.resize(picture, None, fx=times**-0.5, fy=times**0.5, interpolation=cv2.INTER_CUBIC)


def descriptor_of(picture):
    return describe(picture, FaceFinder().find(picture)[0])


@pytest.mark.parametrize("path", sorted(RENDERS.glob("*.jpg")), ids=lambda path: path.stem)
def test_poses_and_expressions_are_not_taken_for_a_stretch(path):
    assert stretch_of(descriptor_of(cv2.imread(str(path)))[SHAPE]) == 1


@pytest.mark.parametrize("name", PICTURES)
@pytest.mark.parametrize("times", [4 / 3, 3 / 4])
def test_a_stretched_face_is_described_in_its_own_proportions(name, times):
    plain, found = (descriptor_of(stretched(PICTURES[name], each)) for each in (1, times))
    assert stretch_of(found[SHAPE]) == pytest.approx(times, rel=0.1)
    assert np.corrcoef(plain[PIXELS], found[PIXELS])[0, 1] > 0.8


@pytest.mark.parametrize("name", PICTURES)
@pytest.mark.parametrize("times", [4 / 3, 3 / 4])
def test_a_wrong_aspect_ratio_leaves_the_brows_and_lids_alone(analyzer, name, times):
    plain, found = (
        analyzer.analyze(stretched(PICTURES[name], each))["faces"][0]["aus"] for each in (1, times)
    )
    for au in ("AU01", "AU02", "AU04", "AU05"):
        assert found[au] == pytest.approx(plain[au], abs=0.5, rel=0.35), au


def test_patches_stay_on_their_landmarks_in_a_shortened_face():
    landmarks = FaceFinder().find(PICTURES["astronaut"])[0].landmarks
    matrix, patches = alignment(landmarks, 1.3)
    centres = (patches[:, :2] + patches[:, 2:] / 2) @ matrix[:, :2].T + matrix[:, 2]
    np.testing.assert_allclose(centres[[16, 22, 23]], landmarks[[9, 61, 291], :2], atol=0.01)
