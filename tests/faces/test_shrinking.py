import io

import cv2
import numpy as np
import pytest
from PIL import Image
from skimage.data import astronaut

import risorius
from risorius.decode import decode_picture
from risorius.decode.pictures import EncodedPicture
from risorius.faces import Face, FaceFinder, Tracker
from risorius.faces.crop import Box
from risorius.faces.shrinking import choose_shrink, rescaled
from risorius.pipeline.front_end import observe

HEAD = astronaut()[:240, 104:344, ::-1]  # The face is about 115 pixels high.


@pytest.fixture(scope="module")
def finder():
    return FaceFinder()


def frame(zoom, width=1920, height=1080):
    matrix = np.array([[zoom, 0, width / 2 - 120 * zoom], [0, zoom, height / 2 - 120 * zoom]])
    image = cv2.warpAffine(HEAD, matrix, (width, height), flags=cv2.INTER_CUBIC)
    return cv2.imencode(".jpg", image)[1].tobytes()


def observe_all(finder, pictures):
    tracker = Tracker(finder)
    for number, picture in enumerate(pictures):
        yield observe(tracker, picture, number, number / 30), tracker.shrink_for(1920)


def test_shrunk_frames_give_the_full_size_result_under_one_id(finder):
    jpegs = [frame(zoom) for zoom in np.geomspace(7, 1.6, 24)]
    shrunk, shrinks = zip(*observe_all(finder, jpegs), strict=True)
    assert set(shrinks) == {4, 2, 1}
    for ours, (full, _) in zip(
        shrunk, observe_all(finder, map(decode_picture, jpegs)), strict=True
    ):
        (face,), (expected,) = ours.faces, full.faces
        assert (face.id, ours.size) == (0, (1920, 1080))
        np.testing.assert_allclose(face.box, expected.box, atol=0.04 * expected.box[3])
        assert np.abs(face.landmarks - expected.landmarks).mean() < 0.005 * expected.box[3]


def test_a_photo_file_gives_what_its_bytes_give(tmp_path):
    analyzer, photo = risorius.Analyzer(), tmp_path / "large.jpg"
    photo.write_bytes(frame(4))
    (result,) = risorius.analyze(photo, analyzer=analyzer)
    assert result["size"] == [1920, 1080]
    assert result["faces"] == analyzer.analyze(photo.read_bytes())["faces"] != []


def test_a_shrunk_pixel_lies_at_the_centre_of_its_block():
    face = Face(0, np.array([[0, 2, 1]], np.float32), 1.0, np.empty(0), Box(0, 2, 5, 6))
    assert rescaled(face, 4).landmarks.tolist() == [[1.5, 9.5, 4]]
    assert rescaled(face, 4).box == (1.5, 9.5, 20, 24)
    assert rescaled(rescaled(face, 4), 1 / 4).box == face.box


def test_small_face_in_a_large_photo_is_read_at_full_size(finder):
    jpeg = frame(1.5)
    tracker, shrinks = Tracker(finder), []
    update = tracker.update
    tracker.update = lambda *arguments: shrinks.append(arguments[2]) or update(*arguments)
    assert [face.id for face in observe(tracker, jpeg, 0, 0.0).faces] == [0]
    assert shrinks == [2, 1]


@pytest.mark.parametrize(
    ("longer_side", "sides", "searching", "last", "expected"),
    [
        (1024, [900], False, 1, 1),
        (4000, [], True, 1, 4),
        (1280, [400], True, 1, 1),
        (1920, [700, 330], False, 1, 2),
        (1920, [280], False, 1, 1),
        (1920, [280], False, 2, 2),
    ],
)
def test_shrink_keeps_faces_large_enough(longer_side, sides, searching, last, expected):
    assert choose_shrink(longer_side, sides, searching, last) == expected


@pytest.mark.parametrize(
    ("size", "kind", "expected"),
    [((160, 96), "JPEG", 4), ((162, 96), "JPEG", 2), ((161, 96), "JPEG", 1), ((160, 96), "PNG", 1)],
)
def test_shrunk_picture_is_upright_and_averages_whole_blocks(size, kind, expected):
    exif = Image.Exif()
    exif[0x0112] = 6
    saved = io.BytesIO()
    Image.fromarray(astronaut()).resize(size).save(saved, kind, exif=exif, quality=95)
    image, _, shrink, _ = EncodedPicture(saved.getvalue()).shrunk(4)
    full = decode_picture(saved.getvalue())
    averaged = cv2.resize(full, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    assert shrink == expected
    assert np.mean(cv2.absdiff(image, averaged)) < 2
