"""A baseline goes to its own person, and to nobody else."""

import cv2
import pytest

from portraits import acting, beside, render, scene
from risorius.carryover import Carryover
from risorius.errors import BadBaseline, BadOption
from risorius.options import parse_face

HOPPER = scene(("hopper", 380))


@pytest.fixture(scope="module")
def pair():
    return beside(acting()[0], HOPPER)


@pytest.fixture(scope="module")
def baselines(analyzer, pair):
    return {place: analyzer.baseline(pair, place) for place in ("left", "right")}


def calibrated(result):
    """From left to right."""
    return [face["calibrated"] for face in sorted(result["faces"], key=lambda face: face["box"])]


def test_two_people_need_a_choice(analyzer, pair):
    in_turn = [(HOPPER, 0.0), (beside(acting()[0], scene()), 10.0)]
    for frames in ([(pair, None)], [(pair, 0.0), (pair, 0.1)], in_turn):
        with pytest.raises(BadBaseline, match=r"2 faces.*choose one.*left, right"):
            analyzer.baseline_of(frames)
    with pytest.raises(BadBaseline, match="no face was found as 5"):
        analyzer.baseline(pair, 5)


@pytest.mark.parametrize("place", ["left", "right"])
def test_baseline_finds_its_person_after_they_change_places(analyzer, baselines, place):
    swapped = beside(acting()[20], HOPPER)[:, ::-1]
    result = analyzer.analyze(swapped, baseline=baselines[place], max_faces=2)
    assert calibrated(result) == [place == "right", place == "left"]
    assert "notices" not in result


@pytest.mark.parametrize("place", ["left", "right"])
def test_the_only_seat_goes_to_the_baselines_person(analyzer, baselines, pair, place):
    [face] = analyzer.analyze(pair, baseline=baselines[place])["faces"]
    assert face["calibrated"]
    assert (face["box"][0] < 160) == (place == "left")


def test_each_of_two_baselines_finds_its_person(analyzer, baselines, pair):
    stream = analyzer.stream(max_faces=2)
    for baseline in baselines.values():
        stream.set_baseline(baseline)
    stream.process(pair)
    assert {place: stream.baseline(place) for place in baselines} == baselines


def test_a_stranger_is_refused_until_the_person_comes(analyzer, baselines):
    stream = analyzer.stream(baseline=baselines["left"])
    result = stream.process(HOPPER, 0.0)
    assert calibrated(result) == [False]
    assert [notice["code"] for notice in result["notices"]] == ["baseline_unused"]
    with pytest.raises(BadBaseline, match="--baseline-face"):
        stream.check_baselines()
    assert calibrated(stream.process(beside(acting()[5], scene()), 10.0)) == [True]
    stream.check_baselines()


def test_a_chosen_face_is_taken_on_trust(analyzer, baselines, pair):
    result = analyzer.analyze(pair, baseline=baselines["left"], baseline_face="right", max_faces=2)
    assert calibrated(result) == [False, True]


@pytest.mark.parametrize("name", ["left_smile", "left_wink", "yaw_25", "pitch_15"])
def test_expression_and_pose_do_not_hide_the_person(analyzer, name):
    baseline = analyzer.baseline(render("rest"))
    assert calibrated(analyzer.analyze(render(name), baseline=baseline)) == [True]


def test_calibration_outlasts_an_absence(analyzer):
    stream = analyzer.stream()
    stream.calibrate(0.0)
    for time_s, picture in ((0, HOPPER), (1, scene()), (60, scene()), (61, scene(("hopper", 99)))):
        result = stream.process(picture, time_s)
    assert [(face["id"], face["calibrated"]) for face in result["faces"]] == [(0, True)]


def test_one_face_of_two_can_be_calibrated(analyzer, pair):
    stream = analyzer.stream(max_faces=2)
    stream.reset(first_face_id=10)
    stream.calibrate(0.1, "right")
    stream.process(pair, 0.0)
    assert stream.calibrating and stream.take_calibration() is None
    result = stream.process(pair, 0.1)
    assert calibrated(result) == [False, True]
    [(face_id, baseline)] = stream.take_calibration().baselines.items()
    assert face_id in (10, 11) and baseline.frames == 2
    assert not stream.calibrating and stream.take_calibration() is None
    with pytest.raises(BadBaseline, match="follows no face 3"):
        stream.set_baseline(baseline, 3)


def test_choices_are_read_as_typed():
    assert [parse_face(text) for text in (" Left ", "1", 2.0, 0)] == ["left", 1, 2, 0]
    for bad in ("-1", "first", 1.5, True):
        with pytest.raises(BadOption, match="chosen by its id or by left"):
            parse_face(bad)


def test_carryover_keeps_each_persons_latest_baseline():
    kept = Carryover()
    for name, face in (("a", 0), ("b", 1), ("c", 0), ("b", None)):
        kept.give({"name": name}, face)
    assert [baseline["name"] for baseline in kept.baselines] == ["c", "b"]


def test_a_look_alike_who_was_in_view_with_the_owner_never_gets_the_baseline(analyzer):
    twin = scene()
    twin[20:220, 270:470] = cv2.resize(render("rest"), (200, 200), interpolation=cv2.INTER_AREA)
    stream = analyzer.stream(max_faces=2)
    stream.process(beside(acting()[0], twin), 0)
    stream.set_baseline(analyzer.baseline(acting()[0]), "left")
    assert calibrated(stream.process(beside(acting()[0], twin), 0.1)) == [True, False]
    assert calibrated(stream.process(twin, 1)) == [False]
