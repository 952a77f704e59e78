import cv2
import numpy as np
import pytest

from portraits import acting, scene
from risorius.decode import decode_picture, read_video, read_video_lazily
from risorius.decode.pictures import EncodedPicture
from risorius.decode.window import ArrayPicture, FrameWindow
from risorius.errors import BadPicture
from risorius.faces import Tracker

FPS = 30


class Watched(ArrayPicture):
    """Notes whether anything but a window of it was asked for."""

    was_whole = False

    def shrunk(self, shrink):
        self.was_whole = True
        return super().shrunk(shrink)

    def part(self, window, shrink):
        return super().shrunk(shrink).cut(window)


def faces(analyzer, pictures):
    stream = analyzer.stream(outputs="landmarks")
    return [stream.process(picture, n / FPS)["faces"] for n, picture in enumerate(pictures)]


def moving(places):
    for x, actor in zip(places, acting(), strict=False):
        frame = np.full((720, 960, 3), 128, np.uint8)
        frame[260:460, x : x + 150] = actor
        yield frame


def test_windows_give_what_whole_frames_give_even_through_a_jump(analyzer, monkeypatch):
    frames = list(moving([*range(100, 136, 3), *range(160, 166), *range(420, 426)]))
    watched = [Watched(frame) for frame in frames]
    windowed = faces(analyzer, watched)
    assert watched[12].was_whole and watched[18].was_whole
    assert sum(picture.was_whole for picture in watched) <= 9
    monkeypatch.setattr(Tracker, "window", lambda *_: None)
    for (face,), (expected,) in zip(windowed, faces(analyzer, frames), strict=True):
        assert (face["id"], face["flags"]) == (0, expected["flags"])
        np.testing.assert_allclose(face["landmarks"], expected["landmarks"], atol=0.5)
        assert face["aus"] == pytest.approx(expected["aus"], abs=0.1)


def test_a_video_gives_the_same_numbers_whether_or_not_it_is_converted_whole(analyzer, tmp_path):
    path = str(tmp_path / "clip.mp4")
    writer = cv2.VideoWriter(path, cv2.VideoWriter.fourcc(*"mp4v"), FPS, (960, 720))
    for frame in moving(range(100, 130, 3)):
        writer.write(frame)
    writer.release()
    lazy = faces(analyzer, (frame.picture for frame in read_video_lazily(path)))
    assert lazy == faces(analyzer, (frame.image for frame in read_video(path))) and all(lazy)


def test_jpegs_give_the_same_numbers_as_their_pixels(analyzer):
    jpegs = [cv2.imencode(".jpg", frame)[1].tobytes() for frame in moving(range(100, 130, 3))]
    assert faces(analyzer, jpegs) == faces(analyzer, map(decode_picture, jpegs))


@pytest.mark.parametrize("shrink", [1, 2, 4])
@pytest.mark.parametrize(
    "settings",
    [
        [],
        [cv2.IMWRITE_JPEG_RST_INTERVAL, 7],
        [cv2.IMWRITE_JPEG_PROGRESSIVE, 1],
        [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_422],
        [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444],
    ],
)
def test_part_of_a_jpeg_has_the_pixels_of_the_whole(settings, shrink):
    noise = np.random.default_rng(0).integers(0, 256, (360, 200, 3), np.uint8)
    jpeg, window = cv2.imencode(".jpg", noise, settings)[1].tobytes(), FrameWindow(64, 64, 128, 128)
    part = EncodedPicture(jpeg).part(window, shrink)
    expected = EncodedPicture(jpeg).shrunk(shrink).cut(window)
    assert part[1:] == expected[1:]
    np.testing.assert_array_equal(part.image, expected.image)


@pytest.mark.parametrize(("share", "is_read"), [(0.3, False), (0.6, False), (0.97, True)])
def test_a_followed_face_is_read_only_if_a_jpegs_damage_lies_below_it(analyzer, share, is_read):
    jpegs = [cv2.imencode(".jpg", frame)[1].tobytes() for frame in moving([100] * 8)]
    stream = analyzer.stream()
    for number, jpeg in enumerate(jpegs[:-1]):
        stream.process(jpeg, number / FPS)
    cut = jpegs[-1][: int(share * len(jpegs[-1]))] + b"\xff\xd9"
    if is_read:
        assert (
            stream.process(cut, 7 / FPS)["faces"][0]["aus"] == faces(analyzer, jpegs)[-1][0]["aus"]
        )
    else:
        with pytest.raises(BadPicture):
            stream.process(cut, 7 / FPS)


def test_a_cut_to_another_person_is_seen_in_its_first_frame(analyzer):
    names = ["collins"] * 3 + ["hopper"] * 2
    frames = [scene((name, 400), width=960, height=540) for name in names]
    ids = [[face["id"] for face in seen] for seen in faces(analyzer, frames)]
    assert ids == [[0], [0], [0], [1], [1]]
