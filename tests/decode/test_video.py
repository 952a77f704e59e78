import os
import shutil
import threading
from io import FileIO
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

from risorius.decode import probe_video, read_camera, read_pipe, read_video, read_video_lazily
from risorius.errors import BadOption, BadVideo, FrameTooLarge

CLIPS = Path(__file__).with_name("clips")
THREADS = Path("/proc/self/task")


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


def encode(path, images, codec="libx264", pixels="yuv420p", turn=None, tags=(), **options):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, 10, options)
        stream.codec_context.height, stream.codec_context.width = images[0].shape[:2]
        stream.codec_context.pix_fmt = pixels
        for name, value in dict(tags).items():
            setattr(stream.codec_context, name, value)
        if turn:
            stream.set_display_rotation(*turn)
        for number, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame = frame.reformat(format=pixels, dst_colorspace=dict(tags).get("colorspace"))
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def blocks(height=48, width=64):
    """Flat colours, unlike each of its turns and mirror images."""
    colours = np.random.default_rng(1).integers(40, 215, (2, 2, 3), dtype=np.uint8)
    return cv2.resize(colours, (width, height), interpolation=cv2.INTER_NEAREST)


def ramp(count):
    return [np.full((48, 64, 3), round(6 * n * 255 / 219), np.uint8) for n in range(count)]


def typical_error(a, b):
    assert a.shape == b.shape
    return np.percentile(np.abs(a.astype(int) - b), 85)


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_every_display_matrix_is_applied(tmp_path, degrees, mirrored):
    """PyAV states a turn counter-clockwise, with the mirroring after it."""
    image = next(read_video(encode(tmp_path / "a.mp4", [blocks()], turn=(degrees, mirrored)))).image
    turned = np.rot90(blocks(), degrees // 90)
    assert typical_error(image, turned[:, ::-1] if mirrored else turned) < 8
    assert image.flags.c_contiguous and image.flags.writeable


def test_each_frame_has_its_own_size_and_time_goes_on(tmp_path):
    sizes = [(48, 64), (64, 40)]
    parts = [encode(tmp_path / "a.ts", [blocks(*size)] * 20).read_bytes() for size in sizes]
    (tmp_path / "turned.ts").write_bytes(b"".join(parts))
    frames = list(read_video(tmp_path / "turned.ts"))
    assert [frame.image.shape[:2] for frame in frames] == [sizes[0]] * 20 + [sizes[1]] * 20
    assert [frame.timestamp for frame in frames] == pytest.approx(np.arange(40) / 10)


@pytest.mark.parametrize("pixels", ["yuv420p", "yuv420p10le", "yuv444p", "yuvj420p"])
@pytest.mark.parametrize("colorspace", [1, 5, 9], ids=["709", "601", "2020"])
def test_colours_are_right_at_each_depth_and_standard(tmp_path, pixels, colorspace):
    tags = {"colorspace": colorspace}
    clip = encode(tmp_path / "a.mp4", [blocks(50, 70)], pixels=pixels, tags=tags, qp="2")
    assert typical_error(next(read_video(clip)).image, blocks(50, 70)) <= 4


def test_hdr10_gets_ordinary_contrast(tmp_path):
    """By ITU-R BT.2408, a grey card is at 38% of the signal and white at 58%."""
    greys = [np.full((48, 64, 3), round(255 * level), np.uint8) for level in (0.38, 0.58)]
    clip = encode(tmp_path / "a.mp4", greys, pixels="yuv420p10le", tags={"color_trc": 16}, qp="2")
    assert [frame.image.mean() for frame in read_video(clip)] == pytest.approx([108, 240], abs=8)


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [("a.ts", "mpeg2video", "yuv420p"), ("a.gif", "gif", "gray"), ("a.avi", "rawvideo", "bgr24")],
)
def test_other_containers_give_every_frame(tmp_path, name, codec, pixels):
    frames = list(read_video(encode(tmp_path / name, ramp(12), codec, pixels)))
    assert list(map(source_frame, frames)) == list(range(12))
    assert [frame.timestamp for frame in frames] == pytest.approx(np.arange(12) / 10)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
@pytest.mark.parametrize("settings", ["keyint=5:scenecut=0", "keyint=6:open-gop=1:b-adapt=0"])
def test_a_late_start_gives_the_frames_of_a_full_reading(tmp_path, name, settings):
    clip = encode(tmp_path / name, ramp(36), **{"x264-params": settings})
    whole = list(read_video(clip))
    for first in (3, 17, 24, 35):
        late = list(read_video(clip, start_s=first / 10))
        assert [frame[:2] for frame in late] == [frame[:2] for frame in whole[first:]]
        assert (late[0].image == whole[first].image).all()


def test_a_late_start_in_a_trimmed_video_keeps_its_numbers():
    frame = next(read_video(CLIPS / "trimmed.mp4", start_s=2))
    assert (frame.index, frame.timestamp, source_frame(frame)) == (20, 2, 25)


def test_a_late_start_decodes_only_from_nearby(tmp_path):
    clip = encode(tmp_path / "a.mp4", ramp(36), g="5")
    with av.open(str(clip)) as container:
        early = [packet for packet in container.demux() if packet.size][2]
        data = bytearray(clip.read_bytes())
        data[early.pos : early.pos + early.size] = bytes(early.size)
    clip.write_bytes(data)
    assert next(read_video(clip, start_s=3)).index == 30


def spoil_packet(clip, number):
    with av.open(str(clip)) as container:
        packet = [packet for packet in container.demux() if packet.size][number]
    data = bytearray(clip.read_bytes())
    start = data.index(bytes(packet), packet.pos)
    data[start : start + 4] = b"\x7f" * 4  # The length of its first part.
    clip.write_bytes(data)


def test_a_damaged_first_frame_does_not_shift_the_times_of_the_rest(tmp_path):
    clip = encode(tmp_path / "a.mp4", ramp(12), g="5")
    spoil_packet(clip, 0)
    with pytest.raises(BadVideo, match="damaged"):
        next(read_video(clip))


def reading(clip, **options):
    """Each frame, and then the fault if there is one."""
    try:
        for index, timestamp, picture in read_video_lazily(clip, **options):
            yield index, timestamp, picture.whole().tobytes()
    except BadVideo as error:
        yield str(error)


@pytest.mark.skipif(not THREADS.exists(), reason="counts threads")
@pytest.mark.parametrize(("height", "threads"), [(720, 0), (722, 3)])
def test_only_large_frames_are_decoded_on_several_threads(tmp_path, height, threads):
    clip = encode(tmp_path / "a.mp4", [blocks(height, 1280)] * 2, preset="ultrafast")
    before = set(THREADS.iterdir())
    frames = read_video_lazily(clip, cores=3)
    next(frames)
    assert len(set(THREADS.iterdir()) - before) == threads


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize("codec", ["libx264", "libx265"])
@pytest.mark.parametrize("lost", [None, 1, 17, 34])
def test_several_threads_give_the_frames_and_faults_of_one(
    tmp_path, monkeypatch, name, codec, lost
):
    monkeypatch.setattr("risorius.decode.streams.SMALL_PIXELS", 0)
    clip = encode(tmp_path / name, ramp(36), codec, g="5")
    if lost is not None:
        spoil_packet(clip, lost)
    assert isinstance(list(reading(clip))[-1], str) == (lost is not None)
    for options in ({}, {"fps": 4}, {"start_s": 1.2}):
        assert list(reading(clip, cores=4, **options)) == list(reading(clip, **options))


def test_cover_art_is_no_video():
    with pytest.raises(BadVideo, match="only sound and cover art"):
        next(read_video(CLIPS / "cover_art.mp4"))


def test_a_playlist_opens_no_other_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(CLIPS / "plain.mp4", "other.mp4")
    Path("list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(BadVideo, match="not a video"):
        next(read_video("list.mp4"))


def piped(path):
    reading, writing = os.pipe()

    def write():
        with os.fdopen(writing, "wb") as pipe:
            pipe.write(path.read_bytes())

    threading.Thread(target=write).start()
    with FileIO(reading) as pipe:
        return list(read_pipe(pipe))


@pytest.mark.parametrize("name", ["plain.mp4", "browser.webm", "longer_sound.mkv", "reordered.avi"])
def test_a_pipe_gives_every_frame_with_its_time(name):
    frames = piped(CLIPS / name)
    assert list(map(source_frame, frames)) == list(range(30))
    assert [frame.timestamp for frame in frames] == pytest.approx(np.arange(30) / 10)


def test_an_empty_pipe_says_what_to_send(tmp_path):
    (tmp_path / "empty").touch()
    with pytest.raises(BadVideo, match="send Matroska or MPEG-TS"):
        piped(tmp_path / "empty")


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
