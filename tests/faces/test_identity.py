import cv2
import numpy as np
import pytest

from portraits import scene
from risorius.faces import FaceFinder, Tracker
from risorius.faces.likeness import look_of, unlikeness
from risorius.faces.recall import MEMORY_S

COLLINS, HOPPER, EMPTY = scene(("collins", 240)), scene(("hopper", 240)), scene()


@pytest.fixture(scope="module")
def finder():
    return FaceFinder()


def follow(finder, pictures, max_faces=1, fps=25):
    """For each picture, the ids from left to right."""
    tracker = Tracker(finder, max_faces)
    frames = (tracker.update(picture, i / fps) for i, picture in enumerate(pictures))
    return [[face.id for face in sorted(faces, key=lambda face: face.box.x)] for faces in frames]


@pytest.mark.parametrize(("back", "front"), [("collins", "hopper"), ("hopper", "collins")])
@pytest.mark.parametrize("step", [4, 12])
def test_ids_survive_a_crossing(finder, back, front, step):
    pictures = [scene((back, x), (front, 480 - x)) for x in range(120, 361, step)]
    ids = follow(finder, pictures, max_faces=2)
    assert len(ids[0]) == 2
    assert ids[-1] == ids[0][::-1]


def test_a_passer_by_does_not_take_the_only_id(finder):
    pictures = [COLLINS] + [scene(("collins", 240), ("hopper", x)) for x in range(100, 241, 7)]
    ids = follow(finder, pictures + pictures[-1:] * 3 + pictures[::-1])
    assert ids[0] == ids[-1] == [0] and ids[len(pictures) + 2] == []
    assert all(seen in ([], [0]) for seen in ids)


@pytest.mark.parametrize("gap", [EMPTY, np.zeros_like(EMPTY)], ids=["steps out", "blackout"])
def test_an_id_survives_a_brief_loss(finder, gap):
    ids = follow(finder, [COLLINS] * 2 + [gap] * 10 + [scene(("collins", 150))] * 3, fps=5)
    assert ids[0] == ids[-1] == [0] and ids[5] == []


def test_a_long_loss_ends_the_track(finder):
    assert follow(finder, [COLLINS, EMPTY, COLLINS], fps=1.9 / MEMORY_S) == [[0], [], [1]]


@pytest.mark.parametrize("between", [[], [EMPTY] * 3], ids=["cut", "after a loss"])
def test_another_person_in_the_same_place_gets_another_id(finder, between):
    ids = follow(finder, [COLLINS] * 3 + between + [HOPPER] * 3)
    assert ids[:3] == [[0]] * 3 and ids[-3:] == [[1]] * 3


def test_people_who_change_places_at_a_cut_keep_their_own_ids(finder):
    before, after = (scene(("collins", x), ("hopper", 480 - x)) for x in (140, 340))
    ids = follow(finder, [before] * 2 + [after] * 2, max_faces=2)
    assert len(ids[0]) == 2 and ids[-1] == ids[0][::-1]


def test_a_jump_in_exposure_is_no_new_person(finder):
    dim = cv2.convertScaleAbs(COLLINS, alpha=0.6)
    assert follow(finder, [COLLINS] * 2 + [dim] * 2) == [[0]] * 4


def test_a_hand_over_the_mouth_is_no_new_person(finder):
    covered = cv2.ellipse(COLLINS.copy(), (240, 172), (40, 22), 0, 0, 360, (90, 120, 170), -1)
    assert follow(finder, [COLLINS] * 2 + [covered] * 2) == [[0]] * 4


def test_unlikeness_agrees_with_numpy(finder):
    a, b = (look_of(picture, finder.find(picture)[0]) for picture in (COLLINS, HOPPER))
    partly = np.where(np.arange(len(a)) < len(a) // 3, b, a + 0.01 * np.sin(np.arange(len(a))))
    for other in (b, partly.astype(np.float32)):
        change = a - other
        mean = np.abs(change - change.mean()).mean()
        part = 1.9 * np.quantile(np.abs(change - np.median(change)), 0.4)
        assert unlikeness(a, other, 0.0) == pytest.approx(min(mean, part), rel=0.02)


def test_a_look_is_the_log_colour_at_each_point(finder):
    [face] = finder.find(COLLINS)
    rows, columns = np.indices((240, 480))
    ramp = np.dstack([columns // 2, rows, 0 * rows]).astype(np.uint8)
    colours = np.exp(look_of(ramp, face).reshape(-1, 3)) - 16
    assert colours[:156, :2] == pytest.approx(face.landmarks[:468:3, :2] * (0.5, 1), abs=0.8)
