"""Running the front end over many files once, and keeping what it saw.

Each source has one cache file, which appears only when it is whole. So an interrupted run goes on
where it stopped, and every bundle and setting reuses the same work. The file is a checksummed
record for each frame and then an end mark; one that is found damaged is made again on the spot.
"""

import hashlib
import json
import math
import os
import struct
import threading
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cache as memoise
from importlib.metadata import version
from itertools import islice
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
from risorius_models.atomic import publish, staging
from risorius_training.pool import run_all

_ARRAYS = {"landmarks": ("<f4", (N_LANDMARKS, 3)), "descriptor": ("<f2", (DESCRIPTOR_SIZE,))}
_PLAIN = [field.name for field in fields(SeenFace) if field.name not in _ARRAYS]
_ABOUT_FRAME = [field.name for field in fields(Observation) if field.name != "faces"]
_FORMAT = [version("risorius"), FRONT_END, _ARRAYS, _PLAIN, _ABOUT_FRAME]
_HEAD = struct.Struct("<II")  # A record's length and CRC-32.
_LONGEST_RECORD = 2**20
_END = b"end"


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
        given = 0
        for is_new in (False, True):
            if is_new and (error := _fill(self)):
                raise Unreadable(error)
            for record in islice(_records(self.entry), given, None):
                if record == _END:
                    return
                yield _unpack(record)
                given += 1
        raise RisoriusError(f"{self.entry} does not read back as it was written; check its disk")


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
    key = json.dumps([_FORMAT, source.fps, source.mirrored, files])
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
    try:
        with staging(job.entry) as folder:
            with (folder / job.entry.name).open("wb") as file:
                for frame, (timestamp, image) in enumerate(source_frames(job.source)):
                    picture = image[:, ::-1] if job.source.mirrored else image
                    file.write(_framed(_pack(observe(tracker, picture, frame, timestamp))))
                file.write(_framed(_END))
            publish(folder / job.entry.name, job.entry)
    except Unreadable as error:
        return str(error)
    return None


def _framed(record: bytes) -> bytes:
    return _HEAD.pack(len(record), zlib.crc32(record)) + record


def _records(entry: Path) -> Iterator[bytes]:
    """As many as are sound."""
    if not entry.exists():
        return
    with entry.open("rb") as file:
        while len(head := file.read(_HEAD.size)) == _HEAD.size:
            size, checksum = _HEAD.unpack(head)
            record = file.read(min(size, _LONGEST_RECORD))
            if not record or zlib.crc32(record) != checksum:
                return
            yield record


def _pack(seen: Observation) -> bytes:
    """A line of JSON, then each face's arrays."""
    about = {name: getattr(seen, name) for name in _ABOUT_FRAME}
    faces = [{name: getattr(face, name) for name in _PLAIN} for face in seen.faces]
    arrays = (
        getattr(face, name).astype(dtype).tobytes()
        for face in seen.faces
        for name, (dtype, _) in _ARRAYS.items()
    )
    return b"".join([json.dumps([about, faces], default=sorted).encode(), b"\n", *arrays])


def _unpack(record: bytes) -> Observation:
    at = record.index(b"\n") + 1
    about, faces = json.loads(record[:at])
    for face in faces:
        for name, (dtype, shape) in _ARRAYS.items():
            array = np.frombuffer(record, dtype, math.prod(shape), at)
            face[name], at = array.reshape(shape).astype(np.float32), at + array.nbytes
    about = {name: tuple(part) if isinstance(part, list) else part for name, part in about.items()}
    about["remembered"] = frozenset(about["remembered"])
    return Observation(faces=[SeenFace(**face) for face in faces], **about)
