"""Faces of every size and roll are found, through the analyzer."""

import cv2
import numpy as np
import pytest
from skimage import data

from portraits import render, scene
from risorius.faces.crop import Box
from risorius.faces.detection import Detector

EYE_SPAN_PX = 63  # In the renders.


def small(eye_span_px=20):
    factor = eye_span_px / EYE_SPAN_PX
    return cv2.resize(render("rest"), None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)


def wide(width, height, *corners, face=None):
    picture, face = np.full((height, width, 3), 90, np.uint8), small() if face is None else face
    for x, y in corners:
        picture[y : y + len(face), x : x + len(face)] = face
    return picture


def jpeg(picture):
    return cv2.imencode(".jpg", picture)[1].tobytes()


def rolled(picture, degrees):
    padded = cv2.copyMakeBorder(picture, *[40] * 4, cv2.BORDER_REPLICATE)
    matrix = cv2.getRotationMatrix2D((len(padded) / 2 - 0.5,) * 2, -degrees, 1)
    return cv2.warpAffine(padded, matrix, padded.shape[:2], flags=cv2.INTER_CUBIC, borderMode=1)


def test_everyone_in_a_gallery_is_found_or_counted(analyzer):
    corners = [(90 + 274 * x, 30 + 154 * y) for x in range(7) for y in range(7)]
    gallery = jpeg(wide(1920, 1080, *corners))
    everyone = analyzer.analyze(gallery, max_faces=64)
    assert [face["id"] for face in everyone["faces"]] == list(range(49))
    assert "notices" not in everyone
    [notice] = analyzer.analyze(gallery, max_faces=4)["notices"]
    assert (notice["code"], notice["count"]) == ("more_faces", 45)


@pytest.mark.parametrize("count", [1, 12])
def test_small_faces_without_a_head_or_body_are_found(analyzer, count):
    x, y, width, height = analyzer.analyze(small())["faces"][0]["box"]
    picture = np.zeros((720, 1280, 3), np.uint8)
    for place in range(count):
        left, top = 150 + 300 * (place % 4), 100 + 230 * (place // 4)
        face = small()[y + 4 : y + height, x + 4 : x + width - 4] // 2
        picture[top : top + len(face), left : left + face.shape[1]] = face
    assert len(analyzer.analyze(picture, max_faces=count)["faces"]) == count


@pytest.mark.parametrize("quarter_turns", [0, 1, 2])
def test_one_small_face_in_4k_is_found_and_followed(analyzer, quarter_turns):
    picture = jpeg(wide(3840, 2160, (3000, 340), face=np.rot90(small(), quarter_turns)))
    stream = analyzer.stream()
    for time_s in (0.0, 0.1):
        [face] = stream.process(picture, time_s)["faces"]
        assert face["id"] == 0
        assert Box(*face["box"]).centre == pytest.approx((3040, 380), abs=15)


def test_small_face_that_enters_is_found_within_three_seconds(analyzer):
    stream, entered = analyzer.stream(), wide(1920, 1080, (1700, 900))
    stream.process(wide(1920, 1080), 0.0)
    assert any(stream.process(entered, i / 10)["faces"] for i in range(1, 30))


@pytest.mark.parametrize(("size", "least"), [((640, 480), 20), ((8192, 200), 40)])
def test_no_face_says_what_can_be_found(analyzer, size, least):
    result = analyzer.analyze(cv2.resize(data.coffee(), size), max_faces=64)
    [notice] = result["notices"]
    assert (result["faces"], notice["code"], notice["min_eye_span_px"]) == ([], "no_face", least)
    assert f"{least} pixels" in notice["message"]


@pytest.mark.parametrize("degrees", [20, -30, 50, 90, 135, 180, -120, -90])
def test_any_roll_gives_the_upright_aus_and_the_true_roll(analyzer, degrees):
    plain, turned = (
        analyzer.analyze(rolled(render("left_smile"), angle))["faces"][0] for angle in (0, degrees)
    )
    assert turned["aus"] == pytest.approx(plain["aus"], abs=0.3)
    assert abs((turned["pose"]["roll"] - plain["pose"]["roll"] - degrees + 180) % 360 - 180) < 2


@pytest.mark.parametrize(
    ("eye_span_px", "quarter_turns", "grey"),
    [(25, 1, 200), (31.5, 1, 90), (31.5, 2, 90), (31.5, 3, 200)],
)
def test_small_rolled_face_is_not_fitted_as_upright(analyzer, eye_span_px, quarter_turns, grey):
    """The short-range detector sees it, but with a box too loose to show which way is up."""
    picture, face = np.full((500, 800, 3), grey, np.uint8), small(eye_span_px)
    face = np.rot90(face, quarter_turns)
    picture[170 : 170 + len(face), 300 : 300 + face.shape[1]] = face
    [found] = analyzer.analyze(picture)["faces"]
    assert abs((found["pose"]["roll"] + 90 * quarter_turns + 180) % 360 - 180) < 5


def test_gaze_turns_with_the_picture(analyzer):
    picture = rolled(render("look_right_20"), 90)
    gaze = analyzer.analyze(picture, outputs="gaze")["faces"][0]["gaze"]
    assert [gaze["yaw"], gaze["pitch"]] == pytest.approx([0, -20], abs=8)


def test_camera_that_is_flipped_keeps_the_face(analyzer):
    stream = analyzer.stream()
    for number, degrees in enumerate((0, 0, 180, 180)):
        [face] = stream.process(rolled(render("rest"), degrees), number / 30)["faces"]
        assert face["id"] == 0
        assert abs(face["pose"]["roll"]) == pytest.approx(degrees, abs=3)


@pytest.mark.parametrize("size", [(960, 480), (240, 400)], ids=["larger", "reshaped"])
def test_frames_that_change_size_keep_the_face(analyzer, size):
    first, stream = scene(("hopper", 240)), analyzer.stream()
    second = (
        cv2.resize(first, size) if size[0] > size[1] else cv2.getRectSubPix(first, size, (240, 120))
    )
    for number, picture in enumerate((first, first, second, second)):
        assert [face["id"] for face in stream.process(picture, number / 30)["faces"]] == [0]


def test_a_lone_face_in_a_still_room_needs_next_to_no_detector(analyzer, monkeypatch):
    calls, detect = [], Detector.__call__
    monkeypatch.setattr(Detector, "__call__", lambda *a, **k: calls.append(1) or detect(*a, **k))
    stream = analyzer.stream()
    stream.process(render("rest"), 0.0)
    assert len(calls) == 1
    for number in range(1, 100):
        stream.process(render("rest"), number / 15)
    assert len(calls) <= 3


def test_a_live_stream_spreads_its_first_search_over_frames(analyzer, monkeypatch):
    calls, detect = [], Detector.__call__
    monkeypatch.setattr(Detector, "__call__", lambda *a, **k: calls.append(1) or detect(*a, **k))
    stream, picture = analyzer.stream(live=True), wide(1920, 1080, (1700, 900))
    for number in range(4):
        calls.clear()
        faces = stream.process(picture, number / 30)["faces"]
        assert len(calls) <= 10
    assert len(faces) == 1
