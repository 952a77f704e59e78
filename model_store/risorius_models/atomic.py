"""Outputs appear under their names only when they are whole, and one run writes each."""

import hashlib
import itertools
import os
import shutil
import unicodedata
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

SCRATCH = ".partial-"  # How the names of the locks and staging folders begin.


class InUse(OSError):
    """Another run, or another program, holds an output."""


def claim(path: Path, *, wait: bool = False) -> AbstractContextManager[None]:
    """The sole right to make `path`, among runs that claim it. It ends when its process does."""
    return _locked(_beside(path, ".claim"), None if wait else path)


def claim_folder(folder: Path) -> AbstractContextManager[None]:
    """The same for a whole folder, which is made if need be. The lock is a hidden file in it."""
    return _locked(folder / f"{SCRATCH}folder.claim", folder)


@contextmanager
def staging(path: Path) -> Iterator[Path]:
    """A hidden folder beside `path`, in which files are written until they are whole.

    Writers of one `path` take turns, so what is found in the folder was left by a killed run.
    """
    folder = _beside(path)
    with _locked(_beside(path, ".lock")):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()  # Not `tempfile`'s: on Windows, files keep that folder's owner-only access.
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def publish(staged: Path, path: Path) -> None:
    """Move a staged file to `path`, or a staged folder's files into the folder `path`.

    A file that cannot take its place is kept beside it, and `InUse` then says where.
    """
    if held := list(_publish(staged, path)):
        raise InUse("; ".join(held))


def keep_beside(staged: Path, path: Path) -> str:
    """Give `staged` a free name like that of `path`, which stays. Returns a sentence on it."""
    spares = (path.with_stem(f"{path.stem} ({n})") for n in itertools.count(1))
    spare = next(spare for spare in spares if not os.path.lexists(spare))
    _replace(staged, spare)
    return f"{path} cannot be replaced, so the new file is kept as {spare}"


def write_atomically(path: Path, data: bytes) -> None:
    """Readers, and other writers, see the whole file or none of it."""
    with staging(path) as folder:
        (folder / path.name).write_bytes(data)
        _replace(folder / path.name, path)


def check_replaceable(path: Path) -> None:
    """Call this before long work: Windows cannot replace a file that a spreadsheet has open."""
    if not path.is_file():
        return
    try:
        path.open("rb+").close()
    except PermissionError:
        raise InUse(
            f"{path} is open in another program, or is read-only; close it or name another output"
        ) from None


def folded(name: str) -> str:
    """As the disks of macOS and Windows compare names."""
    return unicodedata.normalize("NFC", name).casefold()


def _publish(staged: Path, path: Path) -> Iterator[str]:
    if staged.is_dir():
        path.mkdir(exist_ok=True)
        for file in sorted(staged.iterdir()):
            yield from _publish(file, path / file.name)
        return
    try:
        _replace(staged, path)
    except (PermissionError, IsADirectoryError):
        yield keep_beside(staged, path)


def _replace(staged: Path, path: Path) -> None:
    with staged.open("rb+") as file:
        os.fsync(file.fileno())
    if os.name == "posix" and path.is_file():
        with suppress(OSError):  # Some mounts have no modes.
            shutil.copymode(path, staged)  # What the user made private stays so.
    staged.replace(path)


def _beside(path: Path, suffix: str = "") -> Path:
    digest = hashlib.sha256(os.fsencode(folded(path.name))).hexdigest()[:12]
    return path.with_name(f"{SCRATCH}{digest}{suffix}")


@contextmanager
def _locked(file: Path, refuse_as: Path | None = None) -> Iterator[None]:
    """Wait for the lock on `file`; or, given a name to `refuse_as`, do not."""
    from filelock import FileLock, Timeout  # Slow to import, and most processes only read.

    file.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(file, thread_local=False)
    try:
        lock.acquire(blocking=refuse_as is None, poll_interval=0.01)
    except Timeout:
        raise InUse(
            f"another run is writing {refuse_as}; wait for it to end, or name another output"
        ) from None
    try:
        yield
    finally:
        # Removed while it is held: a waiter that gets the removed file sees that, and tries again.
        # Windows refuses, and there the library removes it.
        with suppress(OSError):
            file.unlink()
        lock.release()
