"""What releases of PyAV differ in. These also run on the oldest, so they use nothing newer."""

import av
import numpy as np
import pytest

from risorius.decode import read_video
from risorius.errors import BadVideo


def record(path, yuv, tags=(), **container_options):
    with av.open(str(path), "w", options=container_options) as container:
        stream = container.add_stream("libx264", 10, {"qp": "0"})
        for name, value in {"width": 64, "height": 48, **dict(tags)}.items():
            setattr(stream.codec_context, name, value)
        for number in range(10):
            frame = av.VideoFrame(64, 48, "yuv420p")
            for plane, value in zip(frame.planes, yuv, strict=True):
                plane.update(bytes([round(value)]) * plane.buffer_size)
            frame.pts = number
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize(
    ("matrix", "kr", "kb"), [(1, 0.2126, 0.0722), (5, 0.299, 0.114), (9, 0.2627, 0.0593)]
)
def test_colours_follow_the_standards_formulas(tmp_path, matrix, kr, kb, full_range):
    blue, green, red = bgr = np.array([40, 90, 220]) / 255
    luma = kr * red + (1 - kr - kb) * green + kb * blue
    black, white, chroma = (0, 255, 255) if full_range else (16, 235, 224)
    yuv = (
        black + (white - black) * luma,
        128 + chroma * (blue - luma) / (2 - 2 * kb),
        128 + chroma * (red - luma) / (2 - 2 * kr),
    )
    clip = record(tmp_path / "a.mp4", yuv, {"colorspace": matrix, "color_range": 1 + full_range})
    assert next(read_video(clip)).image[20, 30] == pytest.approx(255 * bgr, abs=3)


def test_an_mp4_that_is_cut_between_two_frames_is_noticed(tmp_path):
    clip = record(tmp_path / "a.mp4", (99, 128, 128), movflags="faststart")
    with av.open(str(clip)) as container:
        seventh = list(container.demux())[6].pos
    clip.write_bytes(clip.read_bytes()[:seventh])
    frames = []
    with pytest.raises(BadVideo, match="cut off"):
        frames.extend(read_video(clip))
    assert len(frames) == 6
