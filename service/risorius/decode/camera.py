"""Cameras that are plugged in. OpenCV finds them by number on every system, which PyAV cannot."""

import itertools
import time
from collections.abc import Generator

import cv2

from risorius.arrays import Image
from risorius.decode.libraries import quiet_opencv
from risorius.decode.timing import Frame, Selection
from risorius.errors import BadVideo


def read_camera(
    index: int, *, fps: float | None = None, start_s: float = 0.0, end_s: float | None = None
) -> Generator[Frame, None, None]:
    """A camera's frames, timed in seconds from the first."""
    selection = Selection(fps, start_s, end_s)
    with quiet_opencv():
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


def _retrieve(capture: cv2.VideoCapture) -> Image:
    decoded, image = capture.retrieve()
    if not decoded:
        raise BadVideo("a frame cannot be decoded")
    return image
