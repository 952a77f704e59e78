"""What the user names as input, and the pictures that each input holds."""

import io
import os
import re
import signal
import stat
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Final, Literal, NamedTuple, TypeVar

from risorius import SAMPLE_CLIP, decode
from risorius.arrays import Image
from risorius.decode import PICTURE_SUFFIXES, VIDEO_SUFFIXES
from risorius.decode.addresses import CameraAddress, is_address
from risorius.decode.timing import USUAL_FPS, Frame, LazyFrame, Selection
from risorius.decode.window import LazyPicture
from risorius.errors import BadOption, BadVideo

ANNOTATED = ".annotated"  # Marks our own pictures and videos, so that a rerun does not read them.
_KINDS_SHOWN = 6
_PIPE: Final = "-"

Kind = Literal["video", "photos", "sequence", "camera"]
T = TypeVar("T")
_Resolve = Callable[[Path], Path]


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
    """A video, one picture, the pictures of one folder, or a "camera".

    That is anything that can be read only once: a camera, here or on the network, or a pipe.
    """

    kind: Kind
    name: str  # As the user would write it, but for a camera's password.
    path: Path = field(default_factory=Path)  # Absolute.
    pictures: tuple[str, ...] = ()  # The names within `path`, if it is a folder.
    depth: int = 1  # How many parts of `path` lie below the folder that the user named.
    camera: int | CameraAddress | Literal["-"] = 0

    @property
    def files(self) -> list[Path]:
        if self.kind == "camera":
            return []
        return [self.path / name for name in self.pictures] or [self.path]


class Shot(NamedTuple):
    name: str
    index: int  # type: ignore[assignment]
    timestamp: float
    content: Image | bytes | LazyPicture | OSError  # An error: a file that could not be read.

    @property
    def picture(self) -> Image | bytes | OSError:
        """The content, with a video's frame converted whole."""
        return self.content.whole() if isinstance(self.content, LazyPicture) else self.content


@dataclass
class Listing:
    sources: list[Source] = field(default_factory=list)
    # What the folders hold besides, counted by suffix or by another reason.
    passed_over: Counter[str] = field(default_factory=Counter)

    @property
    def note(self) -> str:
        """Such as "3 files passed over (2 .txt, 1 hidden)"; empty if there are none."""
        total, kinds = self.passed_over.total(), self.passed_over.most_common(_KINDS_SHOWN)
        shown = ", ".join(f"{count:,} {kind}" for kind, count in kinds)
        more = ", ..." if len(self.passed_over) > len(kinds) else ""
        return f"{total:,} file{'s' * (total > 1)} passed over ({shown}{more})" if total else ""


def list_inputs(inputs: Iterable[str | os.PathLike[str]], *, sequence: bool = False) -> Listing:
    """Everything that `inputs` name, once each. Folders are searched at every depth."""
    found: dict[tuple[Path, object], Source] = {}
    others: dict[Path, str] = {}
    resolve = cache(Path.resolve)  # Thousands of arguments share a few folders.
    for given in inputs:
        for source in _sources_of(given, sequence, resolve, others):
            found.setdefault((source.path, source.camera), source)
    unnamed = (why for path, why in others.items() if (path, 0) not in found)
    return Listing(list(found.values()), Counter(unnamed))


def find_sources(
    inputs: Iterable[str | os.PathLike[str]], *, sequence: bool = False
) -> list[Source]:
    return list_inputs(inputs, sequence=sequence).sources


def read_source(source: Source, span: Span, cores: int = 1) -> Iterator[Shot]:
    if source.kind == "photos":
        for index, (name, path) in enumerate(_picture_files(source)):
            yield Shot(name, index, 0.0, _read(path))
    elif source.kind == "sequence":
        for index, timestamp, (name, path) in timed(_picture_files(source), span):
            yield Shot(name, index, timestamp, _read(path))
    elif source.kind == "camera":
        yield from _camera_shots(source, span)
    else:
        yield from _video_shots(source, span, cores)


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


def _sources_of(
    given: str | os.PathLike[str], sequence: bool, resolve: _Resolve, others: dict[Path, str]
) -> list[Source]:
    text, path = os.fspath(given), Path(given)
    if not os.path.lexists(text) and (word := _word(text, is_typed=isinstance(given, str))):
        return [word]
    if not path.is_dir():
        kind: Kind = "photos" if path.suffix.lower() in PICTURE_SUFFIXES else "video"
        return [Source(kind, _printable(text), _absolute(path, resolve))]
    here: dict[Path, str] = {}
    sources = list(_search(path, sequence, resolve, here))
    if not sources:
        note = Listing(passed_over=Counter(here.values())).note
        raise BadOption(f"{text} holds no videos or pictures{'; ' * bool(note)}{note}")
    others.update(here)
    return sources


def _word(text: str, *, is_typed: bool) -> Source | None:
    """What `text` stands for, if no file has that name."""
    if is_address(text):
        address = CameraAddress.parse(text)
        return Source("camera", address.name, camera=address)
    if text == "sample":
        return Source("video", text, SAMPLE_CLIP)
    if text == _PIPE:
        return Source("camera", "stdin", camera=_PIPE)
    # A bare number is one digit: `07` and `12` are participants' folders, even when missing.
    if is_typed and (match := re.fullmatch(r"camera(?::([0-9]{1,2}))?|([0-9])", text)):
        index = int(match[1] or match[2] or 0)
        return Source("camera", f"camera:{index}", camera=index)
    return None


def _search(
    root: Path, sequence: bool, resolve: _Resolve, others: dict[Path, str]
) -> Iterator[Source]:
    visited = set()
    closed: list[OSError] = []
    for where, folders, names in os.walk(root, onerror=closed.append, followlinks=True):
        folder = Path(where)
        visited.add(real := resolve(folder))
        folders[:] = [
            name
            for name in sorted(folders, key=natural_order)
            if not _set_aside(name) and resolve(folder / name) not in visited
        ]
        pictures, videos = [], []
        for name in sorted(names, key=natural_order):
            suffix, aside = Path(name).suffix.lower(), _set_aside(name)
            if suffix in PICTURE_SUFFIXES and not aside:
                pictures.append(name)
            elif suffix in VIDEO_SUFFIXES and not aside:
                videos.append(name)
            else:
                others[real / name] = aside or _printable(suffix) or "without a suffix"
        depth = len(folder.relative_to(root).parts)
        if pictures:
            kind: Kind = "sequence" if sequence else "photos"
            path = _absolute(folder, resolve)
            yield Source(kind, _printable(folder), path, tuple(pictures), max(depth, 1))
        for name in videos:
            yield Source("video", _printable(folder / name), real / name, depth=depth + 1)
    # As inputs, folders that cannot be listed are reported in their turn while the rest go on.
    for path in (Path(error.filename) for error in closed):
        yield Source("video", _printable(path), _absolute(path, resolve))


def _set_aside(name: str) -> str:
    return "hidden" if name.startswith(".") else "annotated" if ANNOTATED in name else ""


def _absolute(path: Path, resolve: _Resolve) -> Path:
    """A link keeps its own name: data stores point well-named links at files named by hash."""
    return resolve(path) if path.name in ("", "..") else resolve(path.parent) / path.name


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


def _video_shots(source: Source, span: Span, cores: int) -> Iterator[Shot]:
    try:
        for frame in decode.read_video_lazily(source.path, **asdict(span), cores=cores):
            yield Shot(source.name, *frame)
    except OSError as error:
        raise BadVideo(error.strerror or str(error)) from None


def _camera_shots(source: Source, span: Span) -> Iterator[Shot]:
    with _stop_request() as stop:
        try:
            for frame in _live_frames(source, span, stop):
                yield Shot(source.name, *frame)
                if stop.is_set():
                    return
        except BadVideo:
            if not stop.is_set():  # Ctrl-C also ends the program that feeds a pipe, mid-frame.
                raise


class _StandardInput(io.FileIO):
    def seekable(self) -> bool:
        """Windows says so of pipes too."""
        return stat.S_ISREG(os.fstat(self.fileno()).st_mode)


def _live_frames(source: Source, span: Span, stop: threading.Event) -> Iterator[Frame | LazyFrame]:
    if isinstance(source.camera, CameraAddress):
        yield from decode.network_frames(source.camera, Selection(**asdict(span)), stop)
    elif isinstance(source.camera, int):
        yield from decode.read_camera(source.camera, **asdict(span))
    elif sys.stdin.isatty():
        raise BadVideo("`-` reads a video from a pipe, and none is connected")
    else:
        with _StandardInput(sys.stdin.fileno(), closefd=False) as pipe:
            yield from decode.read_pipe(pipe, **asdict(span))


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
