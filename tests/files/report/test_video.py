import av
import numpy as np
import pytest

from chromium import chromium
from commands import PATIENCE_S
from risorius.decode import read_video
from risorius.files.report.video import annotated_video

RATE = 16_000


def record(path, sound_from_s):
    """Two seconds that begin at 5 s by the file's clock; a flash and a beep come after one."""
    with av.open(path, "w") as output:
        video = output.add_stream("mjpeg", 10, width=64, height=48, pix_fmt="yuvj420p")
        audio = output.add_stream("pcm_s16le", RATE, layout="mono")
        for n in range(20):
            picture = np.full((48, 64, 3), 255 * (n == 10), np.uint8)
            frame = av.VideoFrame.from_ndarray(picture, "bgr24")
            frame.pts = 50 + n
            output.mux(video.encode(frame))
            if n >= 10 * sound_from_s:
                samples = 20_000 * (n == 10) * np.sin(np.arange(RATE // 10) / 3)
                sound = av.AudioFrame.from_ndarray(samples.astype(np.int16)[None], layout="mono")
                sound.sample_rate, sound.pts = RATE, (50 + n) * RATE // 10
                output.mux(audio.encode(sound))


def annotate(tmp_path, start_s=0.0, sound_from_s=0.0):
    record(original := tmp_path / "a.mkv", sound_from_s)
    with annotated_video(tmp_path / "b.mp4", original, 10, ("AU12",), 1) as add:
        for index, timestamp, image in read_video(original, start_s=start_s):
            add(image, {"frame": index, "timestamp": timestamp, "size": [64, 48], "faces": []})
    return tmp_path / "b.mp4"


@pytest.mark.parametrize(("start_s", "sound_from_s"), [(0, 0), (0.6, 0), (0, 0.4)])
def test_sound_and_picture_stay_together(tmp_path, start_s, sound_from_s):
    path = annotate(tmp_path, start_s, sound_from_s)
    [flash_s] = [frame.timestamp for frame in read_video(path) if frame.image[200, 200, 0] > 200]
    with av.open(path) as container:
        beep_s = next(f.time for f in container.decode(audio=0) if f.to_ndarray().max() > 0.2)
    assert flash_s == pytest.approx(1 - start_s) and beep_s == pytest.approx(flash_s, abs=0.03)


def test_a_browser_plays_it(tmp_path):
    with chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(1000 * PATIENCE_S)
        page.goto(annotate(tmp_path).as_uri())
        video = "document.querySelector('video')"
        page.wait_for_function(f"{video}.readyState >= 2 && {video}.webkitAudioDecodedByteCount")
        assert page.evaluate(f"[{video}.duration, {video}.videoHeight]") == pytest.approx(
            [2, 480], abs=0.05
        )
