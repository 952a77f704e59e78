"""A decoded video frame as a player shows it: BGR, with square pixels, upright and unmirrored.

Decoding and this step are apart, so that a frame that nobody looks at is never converted.
"""

import struct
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
from risorius.decode.orientation import orientation_of_matrix, upright
from risorius.decode.pyav import to_bgr, transfer_curve

_PQ_CURVE = 16
_HDR_WHITE_NITS = 203  # ITU-R BT.2408.


class Display:
    def __init__(self, stream: VideoStream, max_pixels: int) -> None:
        self._stream, self._max_pixels = stream, max_pixels
        self._reformatter = VideoReformatter()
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

    def show(self, frame: VideoFrame, aspect: float) -> Image:
        """Each frame has its own size: a phone that is turned during a call changes it."""
        width = max(round(frame.width * aspect), 1)
        check_size(width, frame.height, self._max_pixels)
        converted = to_bgr(self._reformatter, _in_eight_bits(frame))
        image: Image = np.ascontiguousarray(converted.to_ndarray(), np.uint8)
        if converted is frame:  # The decoder may build the next frame on this memory.
            image = image.copy()
        if transfer_curve(frame, self._stream) == _PQ_CURVE:
            image = cv2.LUT(image, _pq_to_ordinary(), image)
        if width != frame.width:
            image = cv2.resize(image, (width, frame.height))
        if (matrix := frame.side_data.get("DISPLAYMATRIX")) is not None:
            self._orientation = orientation_of_matrix(*struct.unpack_from("2i4x2i", bytes(matrix)))
        return upright(image, self._orientation)


def _in_eight_bits(frame: VideoFrame) -> VideoFrame:
    """FFmpeg has a fast path to BGR from 8 bits, and none from the 10 that phones record."""
    if frame.format.name != "yuv420p10le":
        return frame
    narrow = VideoFrame(frame.width, frame.height, "yuv420p")
    narrow.colorspace, narrow.color_range = frame.colorspace, frame.color_range
    for deep, plane in zip(frame.planes, narrow.planes, strict=True):
        cv2.convertScaleAbs(_samples(deep, np.uint16), _samples(plane, np.uint8), 1 / 4)
    return narrow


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
