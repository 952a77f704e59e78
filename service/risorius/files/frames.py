"""What a Python caller hands over in an iterable: names of inputs, or a video's frames."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from typing import Any

from risorius.decode.timing import Frame, Selection
from risorius.errors import BadOption
from risorius.files.sources import Shot, Span, timed

ARRAYS = "array"  # The `source` of frames that come from no file.
_END = object()


def names_or_frames(items: Iterable[Any]) -> tuple[bool, Iterable[Any]]:
    """Whether `items` are names, judged by the first; and all of them, that one included."""
    rest = iter(items)
    first = next(rest, _END)
    if first is _END:
        raise BadOption("there is nothing to analyse: the list of inputs or frames is empty")
    return isinstance(first, str | os.PathLike), chain([first], rest) if rest is items else items


def frame_shots(frames: Iterable[Any], times: list[float] | None, span: Span) -> Iterator[Shot]:
    """Arrays are timed by `times` or the span's rate. `read_video`'s frames keep their own."""
    rest = iter(frames)
    first = next(rest, _END)
    if first is _END:
        raise BadOption("the frames are used up: an iterator can be read once, a list many times")
    frames = chain([first], rest)
    if times is None and not isinstance(first, Frame):
        yield from (Shot(ARRAYS, *frame) for frame in timed(frames, span))
        return
    selection = Selection(span.fps, span.start_s, span.end_s)
    for index, timestamp, picture in frames if times is None else _retimed(frames, times):
        if selection.is_over(timestamp):
            return
        if selection.takes(timestamp):
            yield Shot(ARRAYS, index, timestamp, picture)


def _retimed(frames: Iterable[Any], times: list[float]) -> Iterator[Frame]:
    for index, (timestamp, frame) in enumerate(zip_longest(times, frames)):
        if timestamp is None or frame is None:
            raise BadOption(f"there must be one timestamp a frame; got {len(times)} timestamps")
        is_frame = isinstance(frame, Frame)
        yield frame._replace(timestamp=timestamp) if is_frame else Frame(index, timestamp, frame)
