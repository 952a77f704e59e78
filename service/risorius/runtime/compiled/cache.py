"""Programs are compiled once for a machine, and linked once for a process."""

import logging
import threading
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Self

import llvmlite
import llvmlite.binding as llvm

from risorius.runtime.compiled.program import CompiledNetwork, Executable, Program
from risorius.runtime.compiled.targets import Target
from risorius_models.atomic import write_atomically
from risorius_models.networks import source_digest

_logger = logging.getLogger(__name__)
_linking = threading.Lock()


@dataclass(frozen=True)
class Blueprint:
    """An ONNX graph. Its programs lie beside `path`, whose name changes whenever the graph does."""

    path: Path
    onnx: Callable[[], bytes] = field(compare=False)

    @classmethod
    def of_file(cls, path: Path) -> Self:
        return cls(path, path.read_bytes)


def cached_program(network: Blueprint, target: Target) -> Program:
    """Read the program, or compile it and keep it if we may."""
    version = f"{source_digest(Path(__file__).parent)}-{llvmlite.__version__}"
    machine = f"{llvm.get_process_triple()}-{target.cpu}"
    path = network.path.with_name(f"{network.path.stem}-{version}-{machine}.program")
    try:
        return Program.read(path)
    except (OSError, zipfile.BadZipFile, KeyError):
        from risorius.runtime.compiled.compiler import compile_network  # Slow to import.

    program = compile_network(network.onnx(), target)
    try:
        write_atomically(path, program.to_bytes())
    except OSError as error:
        _logger.warning("Cannot keep %s (%s), so each start compiles it", path, error.strerror)
    return program


def load_compiled(network: Blueprint, target: Target) -> CompiledNetwork:
    with _linking:
        return CompiledNetwork(_executable(network, target))


@cache
def _executable(network: Blueprint, target: Target) -> Executable:
    return Executable(cached_program(network, target), target)
