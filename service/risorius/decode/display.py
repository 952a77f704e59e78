"""A decoded video frame as a player shows it: BGR, with square pixels, upright and unmirrored.

Decoding and this step are apart, so that what nobody looks at is never converted.
"""

import struct
import threading
from functools import cache
from typing import Any

import cv2
import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream
from numpy.typing import DTypeLike, NDArray

from risorius.arrays import Image
from risorius.decode.headers import check_size
from risorius.decode.orientation import orientation_of_matrix, stored_window, upright, upright_size
from risorius.decode.pyav import display_matrix, to_bgr, transfer_curve
from risorius.decode.window import FramePart, FrameWindow, LazyPicture

_PQ_CURVE = 16
_HDR_WHITE_NITS = 203  # ITU-R BT.2408.
# FFmpeg converts these two rows by two pixels at a time, so a part comes out as in the whole.
_IN_BLOCKS = "yuv420p", "yuvj420p", "yuv420p10le"
_WORTH_CUTTING = 0.4  # Of the frame's pixels.


class _Reformatters(threading.local):
    """Each thread's own. One is set up anew whenever the size changes."""

    def __init__(self) -> None:
        self.whole, self.part = VideoReformatter(), VideoReformatter()


class Display:
    def __init__(self, stream: VideoStream, max_pixels: int) -> None:
        self._stream, self._max_pixels = stream, max_pixels
        self._reformatters = _Reformatters()
        self._first_aspect = stream.codec_context.sample_aspect_ratio
        self._orientation = 1
        check_size(stream.codec_context.width, stream.codec_context.height, max_pixels)

    def aspect(self) -> float:
        """The width of the latest frame's pixels: camcorders and DVDs store ones not square."""
        now = self._stream.codec_context.sample_aspect_ratio
        # The container overrules the codec, until a broadcast changes its shape.
        aspect = float(
            (self._stream.sample_aspect_ratio if now == self._first_aspect else now) or 1
        )
        return aspect if 1 / 3 < aspect < 3 else 1.0

    def show(self, frame: VideoFrame, aspect: float) -> "VideoPicture":
        """Each frame has its own size: a phone that is turned during a call changes it."""
        width = max(round(frame.width * aspect), 1)
        check_size(width, frame.height, self._max_pixels)
        if (matrix := display_matrix(frame)) is not None:
            self._orientation = orientation_of_matrix(*struct.unpack_from("2i4x2i", matrix))
        is_pq = transfer_curve(frame, self._stream) == _PQ_CURVE
        return VideoPicture(frame, width, self._orientation, is_pq, self._reformatters)


class VideoPicture(LazyPicture):
    """It stays valid while later frames are decoded, and any thread may convert it."""

    def __init__(
        self,
        frame: VideoFrame,
        width: int,
        orientation: int,
        is_pq: bool,
        reformatters: _Reformatters,
    ) -> None:
        self._frame, self._width, self._orientation, self._is_pq = frame, width, orientation, is_pq
        self._reformatters = reformatters
        self._whole: Image | None = None
        self.size = upright_size((width, frame.height), orientation)

    def whole(self) -> Image:
        if self._whole is None:
            frame = self._frame
            # FFmpeg has a fast path to BGR from 8 bits, and none from the 10 that phones record.
            if frame.format.name == "yuv420p10le":
                frame = _in_eight_bits(frame, FrameWindow(0, 0, frame.width, frame.height))
            image = self._to_bgr(frame, self._reformatters.whole)
            if self._width != frame.width:
                image = cv2.resize(image, (self._width, frame.height))
            self._whole = upright(image, self._orientation)
        return self._whole

    def part(self, window: FrameWindow, shrink: int) -> FramePart:
        frame, (width, height) = self._frame, self.size
        if (
            self._whole is not None
            or window.width * window.height > _WORTH_CUTTING * width * height
            or frame.format.name not in _IN_BLOCKS
            or self._width != frame.width
            or frame.width % 16  # On some processors, other sizes are rounded differently.
            or frame.height % 2
        ):
            return super().part(window, shrink)
        cut = _in_eight_bits(frame, stored_window(window, self.size, self._orientation))
        image = upright(self._to_bgr(cut, self._reformatters.part), self._orientation)
        return FramePart(image, window, 1, self.size)

    def _to_bgr(self, frame: VideoFrame, reformatter: VideoReformatter) -> Image:
        converted = to_bgr(reformatter, frame)
        image: Image = np.ascontiguousarray(converted.to_ndarray(), np.uint8)
        if converted is frame:  # The decoder may build the next frame on this memory.
            image = image.copy()
        return cv2.LUT(image, _pq_to_ordinary(), image) if self._is_pq else image


def _in_eight_bits(frame: VideoFrame, window: FrameWindow) -> VideoFrame:
    """A copy of a window of a 4:2:0 frame."""
    is_deep = frame.format.name == "yuv420p10le"
    copy = VideoFrame(window.width, window.height, "yuv420p" if is_deep else frame.format.name)
    copy.colorspace, copy.color_range = frame.colorspace, frame.color_range
    for source, plane, step in zip(frame.planes, copy.planes, (1, 2, 2), strict=True):
        samples = _samples(source, np.uint16 if is_deep else np.uint8)
        samples = samples[window.y // step :, window.x // step :][: plane.height, : plane.width]
        if is_deep:
            cv2.convertScaleAbs(samples, _samples(plane, np.uint8), 1 / 4)
        else:
            _samples(plane, np.uint8)[:] = samples
    return copy


def _samples(plane: Any, dtype: DTypeLike) -> NDArray[Any]:
    return np.frombuffer(plane, dtype).reshape(plane.height, -1)[:, : plane.width]


@cache
def _pq_to_ordinary() -> NDArray[np.uint8]:
    """HDR10's curve (SMPTE ST 2084) would leave a face flat and grey. HLG needs no such help."""
    root = np.linspace(0, 1, 256) ** (32 / 2523)
    nits = 1e4 * (np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)) ** (
        8192 / 1305
    )
    level = (nits / _HDR_WHITE_NITS) ** (1 / 2.4)
    eased = np.where(level < 0.8, level, 0.8 + 0.2 * np.tanh((level - 0.8) / 0.2))
    return np.round(255 * eased).astype(np.uint8)
