"""What the caches of networks and compiled code share."""

import logging
import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

from filelock import FileLock

_UNUSED_FOR_S = 30 * 86_400
_PATIENCE_S = 1000  # A little longer than a download may take.

_logger = logging.getLogger(__name__)


@contextmanager
def one_at_a_time(folder: Path) -> Iterator[None]:
    """Lets one process fill `folder` while the others wait, and then find the work done.

    Files are written atomically, so where no lock can be had, work is only repeated.
    """
    with ExitStack() as held:
        with suppress(OSError, NotImplementedError):  # A time-out is an OSError.
            held.enter_context(FileLock(folder / ".lock", timeout=_PATIENCE_S))
            for left_by_a_killed_run in folder.glob(".download-*"):
                shutil.rmtree(left_by_a_killed_run, ignore_errors=True)
        yield


def remove_superseded(folder: Path, pattern: str, current: str) -> None:
    """Remove what matches `pattern`, but for names that start with `current`."""
    for path in folder.glob(pattern):
        if not path.name.startswith(current):
            with suppress(OSError):
                path.unlink()


def mark_used(*paths: Path) -> None:
    for path in paths:
        with suppress(OSError):  # The folder may be read-only.
            os.utime(path)


def remove_unused(folder: Path, pattern: str) -> None:
    """For files that get `mark_used` at each use."""
    for path in folder.glob(pattern):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _UNUSED_FOR_S:
                path.unlink()


@cache
def announce_compiling() -> None:
    """Once for a process. It is a warning, which shows by default, only where someone watches."""
    level = logging.WARNING if sys.stderr and sys.stderr.isatty() else logging.INFO
    _logger.log(level, "Compiling for this processor. Later starts will not have to wait for it.")
