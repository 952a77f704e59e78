"""Running the front end over many files once, and keeping what it saw.

Each source has one cache file, which appears only when it is whole. So an interrupted run goes on
where it stopped, and every bundle and setting reuses the same work.
"""

import hashlib
import json
import os
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cache as memoise
from io import BufferedIOBase
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from risorius.arrays import Image
from risorius.decode import VIDEO_SUFFIXES, decode_picture, read_video
from risorius.errors import ClientError, RisoriusError
from risorius.faces import FaceFinder, Tracker
from risorius.faces.points import N_LANDMARKS
from risorius.features import DESCRIPTOR_SIZE, FRONT_END
from risorius.pipeline.front_end import Observation, SeenFace, observe
from risorius_training.pool import run_all

_ARRAYS = {"landmarks": ("<f4", (N_LANDMARKS, 3)), "descriptor": ("<f2", (DESCRIPTOR_SIZE,))}
_PLAIN = [field.name for field in fields(SeenFace) if field.name not in _ARRAYS]


@dataclass(frozen=True)
class Footage:
    """A picture, a video, or picture files that are tracked as one sequence at `fps`."""

    path: Path | tuple[Path, ...]
    fps: float = 25.0
    mirrored: bool = False

    @property
    def files(self) -> tuple[Path, ...]:
        return self.path if isinstance(self.path, tuple) else (self.path,)


@dataclass(frozen=True)
class Extracted:
    """`error` says why a source could not be read."""

    source: Footage
    entry: Path
    error: str | None = None

    def observations(self) -> Iterator[Observation]:
        """One per frame, of one face at most, read as they are asked for."""
        if self.error:
            raise RisoriusError(self.error)
        try:
            with self.entry.open("rb") as file:
                while line := file.readline():
                    yield _read(line, file)
        except (ValueError, KeyError, TypeError):
            self.entry.unlink()
            raise RisoriusError(
                f"the cache of {self.source.files[0]} was damaged and is now removed; run again"
            ) from None


def cache_folder(cache: Path | None = None) -> Path:
    folder = Path(cache or os.environ.get("RISORIUS_CACHE_DIR") or user_cache_path("risorius"))
    folder /= "observations"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # It describes people's faces.
    return folder


def extract(
    sources: Iterable[Footage | Path], *, cache: Path | None = None, workers: int | None = None
) -> list[Extracted]:
    """Observe whatever is not cached yet. A file that cannot be read does not stop the others."""
    folder = cache_folder(cache)
    wanted = [_look_up(s if isinstance(s, Footage) else Footage(s), folder) for s in sources]
    missing = {job.entry: job for job in wanted if not job.error and not job.entry.exists()}
    if missing:
        thread_finder()  # Any fetching of networks happens once, here.
    outcomes = run_all(_fill, [*missing.values()], description="Finding faces", workers=workers)
    errors = dict(zip(missing, outcomes, strict=True))
    return [Extracted(job.source, job.entry, job.error or errors.get(job.entry)) for job in wanted]


def _look_up(source: Footage, folder: Path) -> Extracted:
    try:
        stats = [(str(path.resolve()), path.stat()) for path in source.files]
    except OSError as error:
        return Extracted(source, folder, f"{error.filename}: {error.strerror}")
    files = [(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats]
    key = json.dumps([FRONT_END, _ARRAYS, _PLAIN, source.fps, source.mirrored, files])
    name = hashlib.sha256(key.encode()).hexdigest()[:32]
    return Extracted(source, folder / name[:2] / name[2:])


def thread_finder() -> FaceFinder:
    """One for each thread, kept between jobs."""
    return _finder(threading.get_ident())


@memoise
def _finder(thread: int) -> FaceFinder:
    return FaceFinder()


class Unreadable(ClientError):
    """The source is at fault, as opposed to the disk that holds the cache."""


def source_frames(source: Footage) -> Iterator[tuple[float, Image]]:
    for position, path in enumerate(source.files):
        try:
            if path.suffix.lower() in VIDEO_SUFFIXES:
                yield from ((frame.timestamp, frame.image) for frame in read_video(path))
            else:
                yield position / source.fps, decode_picture(path.read_bytes())
        except (ClientError, OSError) as error:
            raise Unreadable(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def _fill(job: Extracted) -> str | None:
    tracker = Tracker(thread_finder(), 1)
    job.entry.parent.mkdir(exist_ok=True)
    handle, name = tempfile.mkstemp(".part", f"{job.entry.name}.", job.entry.parent)
    try:
        with os.fdopen(handle, "wb") as file:
            for frame, (timestamp, image) in enumerate(source_frames(job.source)):
                picture = image[:, ::-1] if job.source.mirrored else image
                _write(observe(tracker, picture, frame, timestamp), file)
        with suppress(FileNotFoundError):  # Another run finished this source first.
            Path(name).replace(job.entry)
        for left_by_a_killed_run in job.entry.parent.glob(f"{job.entry.name}.*.part"):
            with suppress(OSError):
                left_by_a_killed_run.unlink()
    except Unreadable as error:
        return str(error)
    finally:
        Path(name).unlink(missing_ok=True)
    return None


def _write(seen: Observation, file: BufferedIOBase) -> None:
    """A line of JSON, then each face's arrays."""
    faces = [{name: getattr(face, name) for name in _PLAIN} for face in seen.faces]
    header = [seen.frame, seen.timestamp, faces, sorted(seen.remembered), seen.stages_s]
    file.write(json.dumps(header).encode() + b"\n")
    for face in seen.faces:
        for name, (dtype, _) in _ARRAYS.items():
            file.write(getattr(face, name).astype(dtype).tobytes())


def _read(line: bytes, file: BufferedIOBase) -> Observation:
    frame, timestamp, faces, remembered, stages_s = json.loads(line)
    for face in faces:
        for name, (dtype, shape) in _ARRAYS.items():
            data = file.read(np.dtype((dtype, shape)).itemsize)
            face[name] = np.frombuffer(data, dtype).reshape(shape).astype(np.float32)
    seen = [SeenFace(**face) for face in faces]
    return Observation(frame, timestamp, seen, frozenset(remembered), tuple(stages_s))
