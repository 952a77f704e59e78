"""What the user names as input, and the pictures that each input holds."""

import os
import re
import signal
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from risorius import SAMPLE_CLIP
from risorius.arrays import Image
from risorius.decode import PICTURE_SUFFIXES, VIDEO_SUFFIXES, read_camera, read_video
from risorius.decode.video import USUAL_FPS, Selection
from risorius.errors import BadOption, BadVideo

ANNOTATED = ".annotated"  # Marks our own pictures and videos, so that a rerun does not read them.

Kind = Literal["video", "photos", "sequence", "camera"]
T = TypeVar("T")


@dataclass(frozen=True)
class Span:
    """Which frames to read. For a sequence of pictures, `fps` is the rate they were taken at."""

    fps: float | None = None
    start_s: float = 0.0
    end_s: float | None = None

    def __post_init__(self) -> None:
        Selection(self.fps, self.start_s, self.end_s)


@dataclass(frozen=True)
class Source:
    """A video, a camera, one picture, or the pictures of one folder."""

    kind: Kind
    name: str  # As the user would write it.
    path: Path = field(default_factory=Path)  # Absolute.
    pictures: tuple[str, ...] = ()  # The names within `path`, if it is a folder.
    depth: int = 1  # How many parts of `path` lie below the folder that the user named.
    camera: int = 0

    @property
    def files(self) -> list[Path]:
        if self.kind == "camera":
            return []
        return [self.path / name for name in self.pictures] or [self.path]


class Shot(NamedTuple):
    name: str
    index: int  # type: ignore[assignment]
    timestamp: float
    picture: Image | bytes | OSError  # An error stands for a picture file that could not be read.


def find_sources(
    inputs: Iterable[str | os.PathLike[str]], *, sequence: bool = False
) -> list[Source]:
    """Everything that `inputs` name, once each. Folders are searched at every depth."""
    found: dict[tuple[Path, int], Source] = {}
    for given in inputs:
        for source in _sources_of(os.fspath(given), sequence):
            found.setdefault((source.path, source.camera), source)
    return list(found.values())


def read_source(source: Source, span: Span) -> Iterator[Shot]:
    if source.kind == "photos":
        for index, (name, path) in enumerate(_picture_files(source)):
            yield Shot(name, index, 0.0, _read(path))
    elif source.kind == "sequence":
        for index, timestamp, (name, path) in timed(_picture_files(source), span):
            yield Shot(name, index, timestamp, _read(path))
    elif source.kind == "camera":
        yield from _camera_shots(source, span)
    else:
        yield from _video_shots(source, span)


def timed(items: Iterable[T], span: Span) -> Iterator[tuple[int, float, T]]:
    """Number and time the `items` that fall within `span`."""
    selection = Selection(None, span.start_s, span.end_s)
    for index, item in enumerate(items):
        timestamp = round(index / (span.fps or USUAL_FPS), 6)
        if selection.is_over(timestamp):
            return
        if selection.takes(timestamp):
            yield index, timestamp, item


def natural_order(name: str) -> tuple[Sequence[str | int], str]:
    """A sort key that puts frame2 before frame10."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], name


def _sources_of(text: str, sequence: bool) -> list[Source]:
    path = Path(text)
    if text == "sample" and not path.exists():
        return [Source("video", text, SAMPLE_CLIP)]
    if (match := re.fullmatch(r"camera|(?:camera:)?(\d\d?)", text)) and not os.path.lexists(text):
        index = int(match[1] or 0)
        return [Source("camera", f"camera:{index}", camera=index)]
    if not path.is_dir():
        kind: Kind = "photos" if path.suffix.lower() in PICTURE_SUFFIXES else "video"
        return [Source(kind, _printable(text), _absolute(path))]
    sources = list(_search(path, sequence))
    if not sources:
        raise BadOption(f"{text} holds no videos or pictures")
    return sources


def _search(root: Path, sequence: bool) -> Iterator[Source]:
    visited = set()
    closed: list[OSError] = []
    for where, folders, names in os.walk(root, onerror=closed.append, followlinks=True):
        folder = Path(where)
        visited.add(folder.resolve())
        folders[:] = [name for name in _listed(folders) if (folder / name).resolve() not in visited]
        depth = len(folder.relative_to(root).parts)
        suffixes = {name: Path(name).suffix.lower() for name in _listed(names)}
        pictures = tuple(name for name, suffix in suffixes.items() if suffix in PICTURE_SUFFIXES)
        if pictures:
            kind: Kind = "sequence" if sequence else "photos"
            yield Source(kind, _printable(folder), _absolute(folder), pictures, max(depth, 1))
        for path in (folder / name for name in suffixes if suffixes[name] in VIDEO_SUFFIXES):
            yield Source("video", _printable(path), _absolute(path), depth=depth + 1)
    # As inputs, folders that cannot be listed are reported in their turn while the rest go on.
    for path in (Path(error.filename) for error in closed):
        yield Source("video", _printable(path), _absolute(path))


def _listed(names: list[str]) -> list[str]:
    kept = (name for name in names if not name.startswith(".") and ANNOTATED not in name)
    return sorted(kept, key=natural_order)


def _absolute(path: Path) -> Path:
    """A link keeps its own name: data stores point well-named links at files named by hash."""
    return path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name


def _printable(name: str | Path) -> str:
    return os.fsencode(name).decode(errors="backslashreplace")


def _picture_files(source: Source) -> list[tuple[str, Path]]:
    names = [_printable(Path(source.name, name)) for name in source.pictures] or [source.name]
    return list(zip(names, source.files, strict=True))


def _read(path: Path) -> bytes | OSError:
    try:
        return path.read_bytes()
    except OSError as error:
        return error


def _video_shots(source: Source, span: Span) -> Iterator[Shot]:
    try:
        for frame in read_video(source.path, fps=span.fps, start_s=span.start_s, end_s=span.end_s):
            yield Shot(source.name, *frame)
    except OSError as error:
        raise BadVideo(error.strerror or str(error)) from None


def _camera_shots(source: Source, span: Span) -> Iterator[Shot]:
    with _stop_request() as stop:
        for frame in read_camera(
            source.camera, fps=span.fps, start_s=span.start_s, end_s=span.end_s
        ):
            yield Shot(source.name, *frame)
            if stop.is_set():
                return


@contextmanager
def _stop_request() -> Iterator[threading.Event]:
    """A recording has no end but Ctrl-C, so the first one finishes it and loses nothing."""
    stop = threading.Event()
    in_main = threading.current_thread() is threading.main_thread()
    before = {kind: signal.getsignal(kind) for kind in (signal.SIGINT, signal.SIGTERM) if in_main}

    def restore() -> None:
        for kind, handler in before.items():
            signal.signal(kind, handler)

    def request_stop(*_: object) -> None:
        stop.set()
        restore()

    for kind in before:
        signal.signal(kind, request_stop)
    try:
        yield stop
    finally:
        restore()
