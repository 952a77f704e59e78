"""Video files and cameras."""

import itertools
import math
import os
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import cv2

from risorius.arrays import Image
from risorius.decode.containers import ends_blank, is_cut_off
from risorius.decode.headers import MAX_PIXELS, check_size
from risorius.errors import BadOption, BadVideo

USUAL_FPS = 30.0
_FRAMES_PAST_A_FAULT = 2000
_TOLERANCE_S = 0.001  # Matroska rounds its timestamps to this.

# FFmpeg would print its own account of each fault that we raise as an error.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


class Frame(NamedTuple):
    index: int  # type: ignore[assignment]
    timestamp: float
    image: Image


class VideoInfo(NamedTuple):
    """What the container claims: an estimate. `duration_s` is 0 where it does not say."""

    fps: float
    duration_s: float


class Selection:
    """Picks frames by time: from `start_s`, before `end_s`, and at most `fps` a second."""

    def __init__(
        self, fps: float | None = None, start_s: float = 0.0, end_s: float | None = None
    ) -> None:
        if fps is not None and not 0 < fps < math.inf:
            raise BadOption(f"fps must be above 0, got {fps}")
        if not 0 <= start_s < math.inf:
            raise BadOption(f"the start must be 0 or later, got {start_s}")
        if end_s is not None and not end_s > start_s:
            raise BadOption(f"the end ({end_s} s) must come after the start ({start_s} s)")
        self._fps, self._start_s, self._end_s = fps, start_s, end_s
        self._due_s = start_s

    def is_over(self, timestamp: float) -> bool:
        return self._end_s is not None and timestamp + _TOLERANCE_S >= self._end_s

    def takes(self, timestamp: float) -> bool:
        timestamp += _TOLERANCE_S
        if timestamp < self._due_s:
            return False
        if self._fps is not None:
            ticks = math.floor((timestamp - self._start_s) * self._fps) + 1
            self._due_s = self._start_s + ticks / self._fps
        return True


def probe_video(path: str | os.PathLike[str]) -> VideoInfo:
    with _open(Path(path)) as capture:
        return _info(capture)


def read_video(
    path: str | os.PathLike[str],
    *,
    fps: float | None = None,
    start_s: float = 0.0,
    end_s: float | None = None,
    max_pixels: int = MAX_PIXELS,
) -> Generator[Frame, None, None]:
    """A file's frames as a player shows them, with their own times: seconds from the first.

    `index` counts the file's frames from 0, those left out by `fps` or `start_s` included.
    A cut-off or damaged file gives the frames before the fault, then raises `BadVideo`.
    """
    selection = Selection(fps, start_s, end_s)
    with _open(Path(path)) as capture:
        width = int(capture.get(cv2.CAP_PROP_FRAME_WIDTH))
        height = int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
        shown = _shown_size(capture, width, height)
        check_size(*shown, max_pixels)
        index, timestamp = -1, 0.0
        for index, timestamp in enumerate(_timestamps(capture)):
            if selection.is_over(timestamp):
                return
            if selection.takes(timestamp):
                image = _retrieve(capture)
                image = image if shown == (width, height) else cv2.resize(image, shown)
                yield Frame(index, timestamp, image)
        if index < 0:
            raise BadVideo(_why_unreadable(Path(path)))
        if _stopped_early(Path(path), capture, index + 1):
            raise BadVideo(f"the video is cut off or damaged; reading ended at {timestamp:.2f} s")


def read_camera(
    index: int, *, fps: float | None = None, start_s: float = 0.0, end_s: float | None = None
) -> Generator[Frame, None, None]:
    """A camera's frames, timed in seconds from the first."""
    selection = Selection(fps, start_s, end_s)
    with _quiet():
        capture = cv2.VideoCapture(index)
    try:
        if not capture.grab():
            raise BadVideo(f"camera {index} is missing, in use, or closed to this program")
        began = time.perf_counter()
        timestamp = 0.0
        for number in itertools.count():
            if selection.takes(timestamp):
                yield Frame(number, timestamp, _retrieve(capture))
            if not capture.grab():
                raise BadVideo(f"camera {index} stopped after {timestamp:.1f} s")
            timestamp = time.perf_counter() - began
            if selection.is_over(timestamp):
                return
    finally:
        capture.release()


@contextmanager
def _quiet() -> Iterator[None]:
    level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    try:
        yield
    finally:
        cv2.utils.logging.setLogLevel(level)


@contextmanager
def _open(path: Path) -> Iterator[cv2.VideoCapture]:
    with path.open("rb") as file:
        if not file.seekable():
            raise BadVideo("a video must be a file, not a pipe")
        # FFmpeg would take "a:b.mp4" for a URL, and OpenCV crashes on a name that is not UTF-8.
        name = f"/dev/fd/{file.fileno()}" if os.name == "posix" else str(path.absolute())
        with _quiet():
            capture = cv2.VideoCapture(name, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
        try:
            if not capture.isOpened():
                raise BadVideo(_why_unreadable(path))
            capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
            yield capture
        finally:
            capture.release()


def _why_unreadable(path: Path) -> str:
    if path.stat().st_size == 0:
        return "the file is empty (0 bytes)"
    with path.open("rb") as file:
        if is_cut_off(file):
            return "the video is cut off, and no frame of it can be read"
    return "no frame can be read: this is not a video, is damaged, or uses an unsupported codec"


def _info(capture: cv2.VideoCapture) -> VideoInfo:
    fps = capture.get(cv2.CAP_PROP_FPS)
    fps = fps if 0 < fps < math.inf else USUAL_FPS
    return VideoInfo(fps, max(capture.get(cv2.CAP_PROP_FRAME_COUNT), 0.0) / fps)


def _shown_size(capture: cv2.VideoCapture, width: int, height: int) -> tuple[int, int]:
    """Camcorders and DVDs store pixels that are not square, which would distort a face."""
    across, down = capture.get(cv2.CAP_PROP_SAR_NUM), capture.get(cv2.CAP_PROP_SAR_DEN)
    if down <= 0 or not 1 / 3 < across / down < 3:
        return width, height
    if capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180:
        return width, round(height * across / down)
    return round(width * across / down), height


def _timestamps(capture: cv2.VideoCapture) -> Iterator[float]:
    """Step through the frames. One without a usable time follows the last at the nominal rate."""
    step_s = 1 / _info(capture).fps
    first_ms, last = None, -step_s
    while capture.grab():
        now_ms = capture.get(cv2.CAP_PROP_POS_MSEC)
        first_ms = now_ms if first_ms is None else first_ms
        timestamp = round((now_ms - first_ms) / 1000, 6)
        last = timestamp if timestamp > last else round(last + step_s, 6)
        yield last


def _retrieve(capture: cv2.VideoCapture) -> Image:
    decoded, image = capture.retrieve()
    if not decoded:
        raise BadVideo("a frame cannot be decoded")
    return image


def _stopped_early(path: Path, capture: cv2.VideoCapture, frames_read: int) -> bool:
    # A frame that cannot be decoded looks like the end, except that more frames follow it.
    if any(capture.grab() for _ in range(_FRAMES_PAST_A_FAULT)):
        return True
    with path.open("rb") as file:
        short = frames_read < capture.get(cv2.CAP_PROP_FRAME_COUNT)
        return is_cut_off(file) or (short and ends_blank(file))
