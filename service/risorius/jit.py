"""How our numba kernels are compiled, and kept for the next start.

numba's own cache watches only a kernel's file, although it freezes constants and kernels from
other files into the code, and it trusts whatever it finds on disk. Ours is keyed on every source
file that the kernel's module imports, however indirectly, and checks each entry's checksum.
"""

import hashlib
import pickle
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from risorius_models.atomic import write_atomically
from risorius_models.caches import announce_compiling, remove_superseded

F = TypeVar("F", bound=Callable[..., Any])

# Lets sums vectorise, while NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
_IMPORT = re.compile(r"^[ \t]*(?:from +([\w.]+) +)?import +(\([^)]*\)|.+)", re.MULTILINE)
_CHECKSUM_BYTES = 32


def kernel(function: F) -> F:
    """Compile on first call, without the GIL, cached on disk where a folder is writable."""
    compiled = numba.njit(function, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
    with suppress(RuntimeError):  # A read-only installation without NUMBA_CACHE_DIR.
        kept = FunctionCache(function)
        kept._cache_file = _Entries(Path(kept.cache_path), function)
        compiled._cache = kept
    return cast(F, compiled)


class _Entries:
    """Takes the place of numba's index: a file for each signature, named for all it depends on."""

    def __init__(self, folder: Path, function: Callable[..., Any]) -> None:
        self._folder, self._function = folder, (function.__name__, function.__code__.co_firstlineno)
        self._module = f"{function.__module__.rpartition('.')[2]}.{sys.implementation.cache_tag}"
        self._current = f"{self._module}-{_source_stamp(function.__module__)}"

    def load(self, key: object) -> Any:
        with suppress(OSError):
            data = self._path(key).read_bytes()
            checksum, pickled = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
            if hashlib.sha256(pickled).digest() == checksum:
                return pickle.loads(pickled)
        announce_compiling()
        return None

    def save(self, key: object, compiled: object) -> None:
        pickled = dumps(compiled)
        with suppress(OSError):  # A full disk costs the next start some time, and no more.
            write_atomically(self._path(key), hashlib.sha256(pickled).digest() + pickled)
            remove_superseded(self._folder, f"{self._module}-*.kernel", self._current)

    def flush(self) -> None:
        for path in self._folder.glob(f"{self._current}-*.kernel"):
            path.unlink(missing_ok=True)

    def _path(self, key: object) -> Path:
        entry = hashlib.sha256(repr((self._function, key)).encode()).hexdigest()[:12]
        return self._folder / f"{self._current}-{entry}.kernel"


@cache
def _source_stamp(module: str) -> str:
    sources, waiting = {}, [module]
    while waiting:
        name = waiting.pop()
        if name not in sources:
            sources[name], imported = _read_module(name)
            waiting += imported
    stamped = repr((numba.__version__, sorted(sources.items())))
    return hashlib.sha256(stamped.encode()).hexdigest()[:12]


@cache
def _read_module(name: str) -> tuple[bytes, list[str]]:
    """The digest of a module's source, and the names of ours that it imports."""
    package, *inner = name.split(".")
    # One that is imported only within a function may not be loaded yet.
    paths = [Path(getattr(sys.modules.get(name), "__file__", None) or "")]
    for root in getattr(sys.modules.get(package), "__path__", ()):
        paths += [Path(root, *inner).with_suffix(".py"), Path(root, *inner, "__init__.py")]
    for path in filter(Path.is_file, paths):
        source = path.read_bytes()
        return hashlib.sha256(source).digest(), list(_imports(source.decode(), package))
    return b"", []


def _imports(source: str, package: str) -> Iterator[str]:
    """May name too much: `from a import b` gives both `a` and `a.b`."""
    for origin, names in _IMPORT.findall(source):
        words = re.findall(r"[\w.]+", names)
        for name in [origin, *(f"{origin}.{word}" for word in words)] if origin else words:
            if name.startswith((package, "risorius")):
                yield name
