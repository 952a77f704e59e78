import threading
import time
import traceback
from contextlib import closing
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import pytest

from cameras import FPS, PASSWORD, http_camera, needs_mediamtx, rtsp_camera
from risorius.decode import decode_picture, read_network_camera
from risorius.errors import BadVideo

CLIP = Path(__file__).with_name("clips") / "longer_sound.mkv"


class Counter:
    """Films its own count of frames as ten stripes, one for each bit."""

    count = 0

    def __call__(self, number):
        self.count += 1
        bits = (self.count >> np.arange(10) & 1).astype(np.uint8) * 255
        return np.ascontiguousarray(np.broadcast_to(bits.repeat(16)[:, None], (96, 160, 3)))


def count_of(frame):
    return int((frame.image[48, 8::16, 0] > 127) @ (1 << np.arange(10)))


def assert_stays_current(url, counter):
    with closing(read_network_camera(url)) as frames:
        first = next(frames)
        time.sleep(1)
        filmed = counter.count
        late = next(frames)
    assert count_of(late) > filmed - FPS / 2  # Else it would be a whole second behind.
    assert late.index - first.index == count_of(late) - count_of(first)
    return first, late


@needs_mediamtx
def test_a_slow_reader_gets_an_rtsp_cameras_newest_frame_at_its_true_time(tmp_path):
    with rtsp_camera(tmp_path, counter := Counter()) as camera:
        first, late = assert_stays_current(camera.url, counter)
    assert late.timestamp == pytest.approx(late.index / FPS, abs=0.01)
    assert first[:2] == (0, 0)


def test_a_slow_reader_gets_an_http_cameras_newest_frame():
    with http_camera(counter := Counter()) as url:
        assert_stays_current(f"{url}/video", counter)


@needs_mediamtx
def test_an_rtsp_camera_is_found_again_after_its_server_restarts(tmp_path, caplog, capfd):
    with (
        rtsp_camera(tmp_path, counter := Counter()) as camera,
        closing(read_network_camera(camera.url, end_s=25)) as frames,
    ):
        before = next(frames)
        camera.stop()
        last_filmed = counter.count
        time.sleep(0.4)
        camera.start()
        after = next(frame for frame in frames if count_of(frame) > last_filmed)
    assert after.timestamp > before.timestamp + 0.4 and after.index > before.index
    assert f"Lost {camera.name}" in caplog.text and f"{camera.name} is back" in caplog.text
    assert "s3cr" not in caplog.text + capfd.readouterr().err


def test_time_and_numbers_go_on_over_many_connections():
    with http_camera(Counter(), frames_a_connection=3) as url:
        frames = list(islice(read_network_camera(f"{url}/video", end_s=20), 8))
    assert len(frames) == 8
    assert (np.diff([frame[:2] for frame in frames], axis=0) > 0).all()


def test_a_motion_jpeg_camera_gives_its_jpegs_own_pixels_and_leaves_out_damaged_ones():
    noise = np.random.default_rng(0).integers(0, 256, (96, 160, 3), np.uint8)
    jpeg = cv2.imencode(".jpg", noise)[1].tobytes()
    damaged = jpeg[: len(jpeg) // 2] + jpeg[-2:]
    with http_camera(lambda number: damaged if number % 2 else jpeg) as url:
        frames = list(islice(read_network_camera(f"{url}/video", end_s=20), 4))
    assert [np.array_equal(frame.image, decode_picture(jpeg)) for frame in frames] == [True] * 4
    assert all(frame.index % 2 == 0 for frame in frames)


@pytest.mark.parametrize("ended_by", ["end_s", "stop"])
def test_reading_can_end_while_the_camera_is_away(ended_by):
    stop = threading.Event()
    with http_camera(Counter()) as url:
        end_s = 1 if ended_by == "end_s" else None
        frames = read_network_camera(f"{url}/video", end_s=end_s, stop=stop)
        next(frames)
    if ended_by == "stop":
        threading.Timer(0.3, stop.set).start()
    assert len(list(frames)) < FPS


def assert_refused(url, message):
    with pytest.raises(BadVideo, match=message) as raised:
        next(read_network_camera(url))
    assert raised.value.__context__ is None
    assert "s3cr" not in "".join(traceback.format_exception(raised.value))


@needs_mediamtx
def test_rtsp_refusals_name_the_cause_and_not_the_password(tmp_path):
    with rtsp_camera(tmp_path, Counter()) as camera:
        assert_refused(camera.url.replace(PASSWORD, PASSWORD + "x"), "user name or password")
    assert_refused(camera.url, "refused")


def test_http_refusals_name_the_cause_and_not_the_password():
    with http_camera(Counter(), files={"/": b"<html>Log in</html>"}) as url:
        assert_refused(url.replace(PASSWORD, PASSWORD + "x"), "user name or password")
        assert_refused(f"{url}/", "not of its web page")


def test_a_recording_at_an_address_is_read_once_in_full():
    with http_camera(Counter(), files={"/a.mkv": CLIP.read_bytes()}) as url:
        assert [frame.index for frame in read_network_camera(f"{url}/a.mkv")] == list(range(30))


@pytest.mark.parametrize("path", ["/now.jpg", "/snapshot.cgi"])
def test_a_snapshot_is_fetched_again_and_again(path, caplog):
    jpeg = cv2.imencode(".jpg", Counter()(0))[1].tobytes()
    with http_camera(Counter(), files={path: jpeg}) as url:
        frames = list(islice(read_network_camera(url + path, end_s=20), 2))
    assert list(map(count_of, frames)) == [1, 1] and not caplog.text
