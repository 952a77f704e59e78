"""Programs are compiled once for a machine, and linked once for a process."""

import logging
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Self

import llvmlite
import llvmlite.binding as llvm

from risorius.runtime.compiled.program import CompiledNetwork, Executable, Program
from risorius.runtime.compiled.targets import Target
from risorius_models.atomic import write_atomically
from risorius_models.caches import (
    announce_compiling,
    one_at_a_time,
    remove_superseded,
    remove_unused,
)
from risorius_models.networks import source_digest

_logger = logging.getLogger(__name__)
_linking = threading.Lock()


@dataclass(frozen=True)
class Blueprint:
    """An ONNX graph. Its programs lie beside `path`, whose name changes whenever the graph does."""

    path: Path
    onnx: Callable[[], bytes] = field(compare=False)
    rounded: bool = False  # Its large layers may run in 16-bit integers, where that is faster.

    @classmethod
    def of_file(cls, path: Path, *, rounded: bool = False) -> Self:
        return cls(path, path.read_bytes, rounded)


def cached_program(network: Blueprint, target: Target) -> Program:
    """Read the program, or compile it and keep it if we may."""
    version = f"{source_digest(Path(__file__).parent)}-{llvmlite.__version__}"
    target = replace(target, integers=target.integers and network.rounded)
    machine = f"{llvm.get_process_triple()}-{target.cpu}{'-int16' * target.integers}"
    path = network.path.with_name(f"{network.path.stem}-{version}-{machine}.program")
    if program := _kept(path):
        return program
    announce_compiling()
    with one_at_a_time(path.parent):
        if program := _kept(path):
            return program
        from risorius.runtime.compiled.compiler import compile_network  # Slow to import.

        program = compile_network(network.onnx(), target)
        try:
            write_atomically(path, program.to_bytes())
        except OSError as error:
            _logger.warning("Cannot keep %s (%s), so each start compiles it", path, error.strerror)
        name = network.path.stem.partition("-")[0]
        remove_superseded(path.parent, f"{name}-*.program", f"{network.path.stem}-{version}-")
        remove_unused(path.parent, "*.program")  # Each bundle's encoder has one of its own.
    return program


def _kept(path: Path) -> Program | None:
    try:
        program = Program.read(path)
    except Exception:  # zipfile has a dozen ways to fail on a damaged file.
        return None
    with suppress(OSError):
        os.utime(path)
    return program


def load_compiled(network: Blueprint, target: Target) -> CompiledNetwork:
    with _linking:
        return CompiledNetwork(_executable(network, target))


@cache
def _executable(network: Blueprint, target: Target) -> Executable:
    return Executable(cached_program(network, target), target)
