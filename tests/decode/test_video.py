import os
import shutil
from io import FileIO
from pathlib import Path

import cv2
import numpy as np
import pytest

from risorius.decode import probe_video, read_camera, read_video
from risorius.errors import BadOption, BadVideo, FrameTooLarge

CLIPS = Path(__file__).with_name("clips")


def source_frame(frame):
    """Which frame of the source this is, from its grey level (see clips/make.sh)."""
    return round(frame.image[-8:, 24:40].mean() * 219 / 255 / 6)


@pytest.mark.parametrize("name", ["plain.mp4", "browser.webm", "reordered.avi", "longer_sound.mkv"])
def test_every_frame_comes_with_its_time(name):
    frames = list(read_video(CLIPS / name))
    assert [frame.index for frame in frames] == list(map(source_frame, frames)) == list(range(30))
    assert [frame.timestamp for frame in frames] == pytest.approx(np.arange(30) / 10)


@pytest.mark.parametrize("name", ["variable_rate.mp4", "variable_rate.mkv"])
def test_variable_rate_gives_true_times(name):
    times = [frame.timestamp for frame in read_video(CLIPS / name)]
    assert times == pytest.approx([0, 0.1, 0.2, 0.3, 0.4, 0.7, 1.4, 2.1, 2.8])


def test_trimmed_video_is_whole_although_it_stores_more_frames():
    assert list(map(source_frame, read_video(CLIPS / "trimmed.mp4"))) == list(range(5, 30))


def test_phone_rotation_is_applied():
    image = next(read_video(CLIPS / "portrait.mov")).image
    assert image.shape == (64, 48, 3)
    assert image[:12, -12:].mean() > 240 and image[:12, :12].mean() < 15


def test_wide_pixels_are_made_square():
    assert next(read_video(CLIPS / "wide_pixels.mp4")).image.shape == (48, 96, 3)


@pytest.mark.parametrize(
    ("selection", "indices"),
    [
        ({"start_s": 1.0, "end_s": 1.3}, [10, 11, 12]),
        ({"fps": 2}, [0, 5, 10, 15, 20, 25]),
        ({"fps": 4, "start_s": 2}, [20, 23, 25, 28]),
        ({"fps": 100, "end_s": 0.3}, [0, 1, 2]),
    ],
)
def test_selected_frames_keep_their_numbers(selection, indices):
    frames = list(read_video(CLIPS / "plain.mp4", **selection))
    assert [frame.index for frame in frames] == list(map(source_frame, frames)) == indices


@pytest.mark.parametrize("selection", [{"fps": 0}, {"start_s": -1}, {"start_s": 2, "end_s": 1}])
def test_impossible_selections_are_refused(selection):
    with pytest.raises(BadOption):
        next(read_video(CLIPS / "plain.mp4", **selection))


@pytest.mark.parametrize("name", ["интервью 面接.MP4", "take:1 100%d.mp4", "caf\udce9.mp4"])
def test_any_name_is_a_file_name(tmp_path, name):
    assert len(list(read_video(shutil.copy(CLIPS / "plain.mp4", tmp_path / name)))) == 30


def noisy_clip(path, codec):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 10, (64, 48))
    for image in np.random.default_rng(0).integers(0, 255, (40, 48, 64, 3), dtype=np.uint8):
        writer.write(image)
    writer.release()
    return path.read_bytes()


@pytest.mark.parametrize("fault", ["cut", "blank end", "hole"])
@pytest.mark.parametrize("name", ["clip.avi", "clip.mkv"])
def test_damage_is_raised_after_the_frames_before_it(tmp_path, name, fault):
    data = noisy_clip(tmp_path / name, "MJPG")
    half = len(data) // 2
    rest = {"cut": b"", "blank end": bytes(half), "hole": bytes(9000) + data[half + 9000 :]}
    (tmp_path / name).write_bytes(data[:half] + rest[fault])
    frames = []
    with pytest.raises(BadVideo, match="cut off or damaged"):
        frames.extend(read_video(tmp_path / name))
    assert 15 <= len(frames) < 40


@pytest.mark.parametrize("name", ["plain.mp4", "browser.webm", "portrait.mov"])
def test_a_missing_end_is_noticed(tmp_path, name):
    (tmp_path / name).write_bytes((CLIPS / name).read_bytes()[:-70])
    with pytest.raises(BadVideo, match="cut off"):
        list(read_video(tmp_path / name))


@pytest.mark.parametrize("blank", [slice(-300, -200), slice(-300, None)])
def test_blanked_mp4_frames_are_noticed(tmp_path, blank):
    data = bytearray((CLIPS / "plain.mp4").read_bytes())
    data[blank] = bytes(len(data[blank]))
    (tmp_path / "clip.mp4").write_bytes(data)
    with pytest.raises(BadVideo, match="damaged"):
        list(read_video(tmp_path / "clip.mp4"))


def test_data_that_a_phone_appends_is_no_damage(tmp_path):
    (tmp_path / "clip.mp4").write_bytes((CLIPS / "plain.mp4").read_bytes() + b"Image_UTC_Data" * 9)
    assert len(list(read_video(tmp_path / "clip.mp4"))) == 30


@pytest.mark.parametrize(("data", "message"), [(b"", "empty"), (b"hello" * 99, "not a video")])
def test_unreadable_files_are_refused_without_noise(tmp_path, capfd, data, message):
    (tmp_path / "clip.mp4").write_bytes(data)
    with pytest.raises(BadVideo, match=message):
        next(read_video(tmp_path / "clip.mp4"))
    assert capfd.readouterr().err == ""


def test_a_pipe_is_refused():
    reading, writing = os.pipe()
    with FileIO(reading), FileIO(writing, "w"), pytest.raises(BadVideo, match="not a pipe"):
        next(read_video(f"/dev/fd/{reading}"))


def test_the_pixel_limit_holds_for_video():
    with pytest.raises(FrameTooLarge, match="64x48"):
        next(read_video(CLIPS / "plain.mp4", max_pixels=1000))


def test_probe_gives_rate_and_duration():
    assert probe_video(CLIPS / "plain.mp4") == pytest.approx((10, 3))


def test_camera_frames_are_timed_and_its_loss_is_raised(monkeypatch):
    stand_in = cv2.VideoCapture(str(CLIPS / "plain.mp4"))
    monkeypatch.setattr(cv2, "VideoCapture", lambda index: stand_in)
    frames = []
    with pytest.raises(BadVideo, match="camera 0 stopped"):
        frames.extend(read_camera(0))
    assert list(map(source_frame, frames)) == list(range(30))
    assert frames[0].timestamp == 0 and (np.diff([frame.timestamp for frame in frames]) > 0).all()


def test_a_missing_camera_is_named():
    with pytest.raises(BadVideo, match="camera 63 is missing"):
        next(read_camera(63))
