"""Outputs appear under their names only when they are whole."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def staging(path: Path) -> Iterator[Path]:
    """A hidden folder beside `path`, in which files are written until they are whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".partial-{hashlib.sha256(os.fsencode(path.name)).hexdigest()[:12]}-"
    for left_by_a_killed_run in path.parent.glob(f"{prefix}*"):
        shutil.rmtree(left_by_a_killed_run, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=prefix) as folder:
        yield Path(folder)


def publish(staged: Path, path: Path) -> None:
    if staged.is_dir():
        path.mkdir(exist_ok=True)
        for file in list(staged.iterdir()):
            publish(file, path / file.name)
        return
    with staged.open("rb+") as file_to_sync:
        os.fsync(file_to_sync.fileno())
    staged.replace(path)


def write_atomically(path: Path, data: bytes) -> None:
    """Readers, and other writers, see the whole file or none of it."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as scratch:
        partial = Path(scratch, path.name)
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
