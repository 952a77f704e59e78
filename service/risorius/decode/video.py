"""Video files and pipes."""

import itertools
import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from risorius.decode.containers import is_cut_off
from risorius.decode.display import Display
from risorius.decode.headers import MAX_PIXELS
from risorius.decode.seeking import Shortcut, find_shortcut
from risorius.decode.streams import (
    QUICK_START,
    Decoder,
    NeedsOneThread,
    nominal_fps,
    own_time_s,
    share_decoding,
    video_stream,
)
from risorius.decode.timing import USUAL_FPS, Frame, FrameClock, LazyFrame, Selection, converted
from risorius.errors import BadVideo

__all__ = [
    "USUAL_FPS",
    "Selection",
    "VideoInfo",
    "probe_video",
    "read_pipe",
    "read_video",
    "read_video_lazily",
]

# A playlist under a video's name would otherwise have FFmpeg open other files and addresses.
_NOTHING_ELSE = {"protocol_whitelist": "none"}
_UNREADABLE = (
    "no frame can be read: this is not a video, is cut off or damaged, or uses an unsupported codec"
)
_UNREADABLE_PIPE = (
    "no frame can be read from the pipe; send Matroska or MPEG-TS, as most MP4 files need seeking"
)


class VideoInfo(NamedTuple):
    """What the container claims: an estimate. `duration_s` is 0 where it does not say."""

    fps: float
    duration_s: float


def probe_video(path: str | os.PathLike[str]) -> VideoInfo:
    with _open_file(Path(path)) as file, _open(file) as container:
        stream = video_stream(container)
        whole_s = (container.duration or 0) / av.time_base
        duration_s = float(stream.time_base * stream.duration) if stream.duration else whole_s
        return VideoInfo(nominal_fps(stream), max(duration_s, 0.0))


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
    return converted(
        read_video_lazily(path, fps=fps, start_s=start_s, end_s=end_s, max_pixels=max_pixels)
    )


def read_video_lazily(
    path: str | os.PathLike[str],
    *,
    fps: float | None = None,
    start_s: float = 0.0,
    end_s: float | None = None,
    max_pixels: int = MAX_PIXELS,
    cores: int = 1,
) -> Generator[LazyFrame, None, None]:
    """As `read_video`, with pictures of which a stream converts only what it needs.

    On any number of `cores` the frames are the same, but for pixels that damage has spoiled.
    """
    selection, index = Selection(fps, start_s, end_s), -1
    with _open_file(Path(path)) as file:
        try:
            for frame in _from(file, start_s, selection, max_pixels, cores):
                index, start_s = frame.index, frame.timestamp
                yield frame
        except NeedsOneThread:
            file.seek(0)
            again = _from(file, start_s, selection, max_pixels, cores=1)
            yield from (frame for frame in again if frame.index > index)


def _from(
    file: BinaryIO, start_s: float, selection: Selection, max_pixels: int, cores: int
) -> Iterator[LazyFrame]:
    """Frames before `start_s` may be left out."""
    shortcut = None
    if start_s:
        with _open(file) as container:
            stream = video_stream(container)
            shortcut = find_shortcut(stream, container.demux(stream), start_s)
        file.seek(0)
    with _open(file) as container:
        yield from every_frame(container, selection, max_pixels, file, shortcut, cores)


def read_pipe(
    pipe: BinaryIO, *, fps: float | None = None, start_s: float = 0.0, end_s: float | None = None
) -> Generator[Frame, None, None]:
    """As `read_video`, each frame as soon as it has come. `pipe` should be unbuffered."""
    selection = Selection(fps, start_s, end_s)
    with _open(pipe) as container:
        yield from converted(every_frame(container, selection, MAX_PIXELS, pipe))


def every_frame(
    container: InputContainer,
    selection: Selection,
    max_pixels: int,
    file: BinaryIO | None = None,
    shortcut: Shortcut | None = None,
    cores: int = 1,
) -> Generator[LazyFrame, None, None]:
    stream = video_stream(container)
    share_decoding(stream, cores)
    display, timeline = Display(stream, max_pixels), _timeline(stream, shortcut)
    packets = itertools.islice(container.demux(stream), shortcut.packets if shortcut else 0, None)
    decoder = Decoder(stream, packets)
    index, timestamp = -1, 0.0
    for frame in decoder:
        index = shortcut.index_of(frame.pts or 0) if shortcut and index < 0 else index + 1
        timestamp = timeline.place(own_time_s(frame, stream))
        if selection.is_over(timestamp):
            return
        if selection.takes(timestamp):
            yield LazyFrame(index, timestamp, display.show(frame, display.aspect()))
    if index < 0:
        raise _unreadable(file)
    if decoder.failed or (file and file.seekable() and is_cut_off(file, stream, decoder.last_dts)):
        raise BadVideo(f"the video is cut off or damaged; reading ended at {timestamp:.2f} s")


def _timeline(stream: VideoStream, shortcut: Shortcut | None) -> FrameClock:
    origin_s = float(stream.time_base * shortcut.shown[0]) if shortcut else None
    return FrameClock(nominal_fps(stream), origin_s)


@contextmanager
def _open_file(path: Path) -> Iterator[BinaryIO]:
    """FFmpeg never sees the name: it would take "a:b.mp4" for an address, and "%d" for a series."""
    with path.open("rb") as named, open(named.fileno(), "rb", closefd=False) as file:
        if not file.seekable():
            raise BadVideo("a video must be a file, not a pipe; `-` reads standard input")
        if not file.peek(1):
            raise BadVideo("the file is empty (0 bytes)")
        yield file


def _open(file: BinaryIO) -> InputContainer:
    options = _NOTHING_ELSE if file.seekable() else _NOTHING_ELSE | QUICK_START
    try:
        return av.open(file, "r", container_options=options)
    except av.FFmpegError:
        raise _unreadable(file) from None


def _unreadable(file: BinaryIO | None) -> BadVideo:
    return BadVideo(_UNREADABLE_PIPE if file and not file.seekable() else _UNREADABLE)
