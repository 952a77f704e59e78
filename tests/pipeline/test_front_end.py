import cv2
import numpy as np
import pytest

from portraits import acting, scene
from risorius.decode import decode_picture, read_video, read_video_lazily
from risorius.decode.window import ArrayPicture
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


def test_a_cut_to_another_person_is_seen_in_its_first_frame(analyzer):
    names = ["collins"] * 3 + ["hopper"] * 2
    frames = [scene((name, 400), width=960, height=540) for name in names]
    ids = [[face["id"] for face in seen] for seen in faces(analyzer, frames)]
    assert ids == [[0], [0], [0], [1], [1]]
