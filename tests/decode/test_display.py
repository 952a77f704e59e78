import gc

import av
import cv2
import numpy as np
import pytest
from skimage.data import astronaut

from risorius.decode import read_video, read_video_lazily
from risorius.decode.display import VideoPicture
from risorius.decode.orientation import stored_window, upright
from risorius.decode.window import FramePart, FrameWindow


def write(path, pixels, size=(192, 136), **tags):
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 10, {"preset": "ultrafast"} | tags)
        context = stream.codec_context
        (context.width, context.height), context.pix_fmt = size, pixels
        for shift in range(3):
            image = cv2.resize(np.roll(astronaut(), 40 * shift, axis=1), size)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("pixels", "size", "tags", "is_cut"),
    [
        ("yuv420p", (192, 136), {}, True),
        ("yuv420p", (192, 136), {"colorspace": "bt709"}, True),
        ("yuvj420p", (192, 136), {}, True),
        ("yuv420p10le", (192, 136), {"colorspace": "bt2020nc", "color_trc": "smpte2084"}, True),
        ("yuv420p", (194, 136), {}, False),
        ("yuv444p", (192, 136), {}, False),
    ],
)
def test_a_part_has_the_pixels_of_the_whole_frame(
    tmp_path, monkeypatch, pixels, size, tags, is_cut
):
    path = write(tmp_path / "clip.mp4", pixels, size, **tags)
    wholes = [frame.image for frame in read_video(path)]
    pictures = [frame.picture for frame in read_video_lazily(path)]  # The file is closed by now.
    if is_cut:
        monkeypatch.delattr(VideoPicture, "whole")
    for picture, whole in zip(pictures, wholes, strict=True):
        for x, y, width, height in ((32, 16, 80, 64), (144, 96, size[0] - 144, 40)):
            part = picture.part(FrameWindow(x, y, width, height), 2)
            assert (part.shrink, part.frame_size) == (1, size)
            np.testing.assert_array_equal(part.image, whole[y : y + height, x : x + width])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_window_is_found_in_a_picture_that_is_stored_any_way_up(orientation):
    stored, window = astronaut()[:40, :60], FrameWindow(3, 5, 7, 11)
    shown = FramePart.whole(upright(stored.copy(), orientation))
    cut = FramePart.whole(stored).cut(stored_window(window, shown.frame_size, orientation))
    np.testing.assert_array_equal(upright(cut.image.copy(), orientation), shown.cut(window).image)


def test_frames_are_freed_without_the_garbage_collector(tmp_path):
    def alive():
        return sum(type(each) is av.VideoFrame for each in gc.get_objects())

    path = write(tmp_path / "clip.mp4", "yuv420p")
    gc.disable()
    try:
        before = alive()
        assert len(list(read_video(path))) == 3
        assert alive() - before <= 1  # The first holds the encoder's note, and so itself.
    finally:
        gc.enable()
