"""Shots through a stream's front end: in turn, or with decoding and tracking on other threads."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from risorius.decode.streams import SMALL_PIXELS
from risorius.decode.window import LazyPicture, Picture
from risorius.errors import BadPicture, ClientError
from risorius.files.ahead import ahead
from risorius.files.sources import Kind, Shot
from risorius.pipeline.analyzer import Analyzer
from risorius.pipeline.front_end import Observation
from risorius.pipeline.stream import Stream


class Seen(NamedTuple):
    shot: Shot
    stream: Stream  # To measure it with. Each photo has its own.
    observation: Observation | ClientError


def observe_shots(
    analyzer: Analyzer,
    new_stream: Callable[[Analyzer], Stream],
    kind: Kind,
    shots: Iterable[Shot],
    *,
    cores: int = 1,
    keep_pictures: bool = False,
) -> Iterator[Seen]:
    """With several `cores`, a video file is decoded on one thread and tracked on another.

    Each stage still takes every frame in order, so the results are the same. Nothing else is read
    ahead: a camera's frames would be late, and a caller's own may share one buffer.
    """
    if cores == 1 or kind != "video":
        yield from _observed(partial(new_stream, analyzer), kind, shots, keep_pictures)
        return
    own_stream = partial(new_stream, analyzer.twin())  # The caller may use theirs meanwhile.
    shots = _converted_if_small(shots)
    with ahead(shots) as read, ahead(_observed(own_stream, kind, read, keep_pictures)) as seen:
        yield from seen


def picture_of(shot: Shot) -> Picture:
    """A file stays encoded, so that it takes the same path as in the service."""
    if isinstance(shot.content, OSError):
        raise BadPicture(shot.content.strerror)
    return shot.content


def _converted_if_small(shots: Iterable[Shot]) -> Iterator[Shot]:
    """Tracking is the slowest stage for small frames, and decoding for large ones."""
    for shot in shots:
        if isinstance(shot.content, LazyPicture) and math.prod(shot.content.size) <= SMALL_PIXELS:
            shot = shot._replace(content=shot.content.whole())
        yield shot


def _observed(
    new_stream: Callable[[], Stream], kind: Kind, shots: Iterable[Shot], keep_pictures: bool
) -> Iterator[Seen]:
    stream = None
    for shot in shots:
        if stream is None or kind == "photos":
            stream = new_stream()
        observation: Observation | ClientError
        try:
            observation = stream.observe(picture_of(shot), shot.timestamp)
        except ClientError as error:
            observation = error
        yield Seen(shot if keep_pictures else shot._replace(content=b""), stream, observation)
