"""Who is measured when there are more faces than `max_faces`."""

import cv2
import numpy as np
import pytest

from portraits import acting, beside, head, scene
from risorius.faces.choice import choose_face
from risorius.faces.liveness import movement

FPS = 15
WALL = scene(("hopper", 380))
LARGE_WALL = scene()
LARGE_WALL[:, 280:472] = cv2.resize(head("hopper"), (192, 240))


def watch(analyzer, pictures, fps=FPS, **options):
    stream = analyzer.stream(**options)
    return [stream.process(picture, i / fps) for i, picture in enumerate(pictures)]


def who(results):
    """For each frame: the id, and whether that face is on the left."""
    return [next(((f["id"], f["box"][0] < 160) for f in r["faces"]), None) for r in results]


def said(results, code):
    return [notice for r in results for notice in r.get("notices", ()) if notice["code"] == code]


@pytest.mark.parametrize("hidden", [1, 90])
def test_a_portrait_does_not_take_the_seat_of_a_hidden_face(analyzer, hidden):
    present = [beside(actor, WALL) for actor in acting()]
    pictures = [beside(acting()[0], scene()), *present[:30], *[WALL] * hidden, *present[30:]]
    results = watch(analyzer, pictures)
    assert who(results) == [(0, True)] * 31 + [None] * hidden + [(0, True)] * 10
    assert not said(results, "person_changed")
    assert said(results[-1:], "more_faces")[0]["count"] == 1


@pytest.mark.parametrize("wall", [WALL, LARGE_WALL], ids=["portrait", "large poster"])
def test_a_living_face_that_comes_late_takes_over_from_a_picture(analyzer, wall):
    results = watch(analyzer, [wall] * 8 + [beside(actor, wall) for actor in acting()])
    assert who(results)[0] == (0, False)
    assert who(results)[-15:] == [(1, True)] * 15
    [change] = said(results, "person_changed")
    assert (change["face_id"], change["previous_id"]) == (1, 0)


def dressed(actor, number):
    """Above a larger stencil of a face, which ripples as cloth does."""
    grey = cv2.GaussianBlur(cv2.resize(head("collins"), (200, 250)).mean(axis=2), (0, 0), 2)
    stencil = np.where(grey > 160, 220, 30).astype(np.uint8)
    y, x = np.indices(stencil.shape, np.float32)
    rippled = cv2.remap(stencil, x + 2 * np.sin(y / 12 + number), y, cv2.INTER_LINEAR)
    picture = np.full((520, 400, 3), 30, np.uint8)
    picture[240:490, 100:300] = rippled[..., None]
    if actor is not None:
        picture[20:220, 125:275] = actor
    return picture


@pytest.mark.parametrize("late", [0, 8])
def test_a_print_on_a_shirt_does_not_keep_the_seat_from_its_wearer(analyzer, late):
    actors = [None] * late + acting()
    results = watch(analyzer, [dressed(actor, i) for i, actor in enumerate(actors)])
    is_wearer = [[face["box"][1] < 200 for face in r["faces"]] for r in results]
    assert is_wearer[0] == [not late]
    assert all(faces == [True] for faces in is_wearer[25 * bool(late) :])


def test_a_living_face_keeps_its_seat_from_a_larger_living_one(analyzer):
    pictures = [beside(actor, scene()) for actor in acting()]
    for picture, other in zip(pictures[15:], acting(80), strict=False):
        picture[:, 290:470] = 255 - (255 - cv2.resize(other[:, ::-1], (180, 240))) // (1, 2, 2)
    results = watch(analyzer, pictures)
    assert set(who(results)) == {(0, True)}
    assert said(results[-1:], "more_faces")


def test_a_face_that_was_long_away_gets_its_seat_back(analyzer):
    first, second = scene(("collins", 100)), scene(("hopper", 380))
    both = scene(("collins", 100), ("hopper", 380))
    results = watch(analyzer, [first] * 10 + [second] * 40 + [both] * 20, fps=5)
    assert (who(results)[49], who(results)[-1]) == ((1, False), (0, True))
    assert [change["face_id"] for change in said(results, "person_changed")] == [1, 0]


@pytest.mark.parametrize("max_faces", [1, 4])
def test_people_in_turn_are_told_apart_and_known_again(analyzer, max_faces):
    people = [scene(("collins", 240)), scene(("hopper", 240)), scene(("collins", 250)) // 3 * 2]
    results = watch(analyzer, [p for p in people for _ in range(4)], 0.2, max_faces=max_faces)
    assert [face["id"] for r in results for face in r["faces"]] == [0] * 4 + [1] * 4 + [0] * 4
    assert [change["previous_id"] for change in said(results, "person_changed")] == [0, 1]


def test_moving_a_picture_is_no_movement_but_covering_an_eye_is():
    face = cv2.resize(cv2.cvtColor(head("hopper")[45:125, 20:100], cv2.COLOR_BGR2GRAY), (64, 64))
    matrix = cv2.getRotationMatrix2D((30, 34), 2, 1.02)
    shaken = cv2.warpAffine(face, matrix, (64, 64), borderMode=cv2.BORDER_REPLICATE)
    noisy = np.clip(0.8 * shaken + np.random.default_rng(0).normal(0, 3, face.shape), 0, 255)
    assert movement(face, noisy.astype(np.uint8)) < 0.1
    assert movement(face, cv2.circle(face.copy(), (20, 16), 5, 200, -1)) > 0.3


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ("left", 4),
        ("right", 2),
        ("middle", 7),
        ("top", 2),
        ("bottom", 4),
        ("largest", 7),
        (2, 2),
        (3, None),
    ],
)
def test_a_face_is_chosen_by_place_or_id(choice, expected):
    boxes = {2: (80, 0, 10, 10), 4: (0, 80, 10, 10), 7: (40, 40, 20, 20)}
    assert choose_face(choice, boxes, (100, 100)) == expected


def test_a_lone_face_on_the_right_is_not_the_left_one():
    assert choose_face("left", {0: (70, 0, 10, 10)}, (100, 100)) is None
