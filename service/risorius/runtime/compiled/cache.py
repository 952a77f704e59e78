"""Programs are compiled once for a machine, and linked once for a process."""

import logging
import threading
import zipfile
from functools import cache
from pathlib import Path

import llvmlite
import llvmlite.binding as llvm

from risorius.runtime.compiled.program import CompiledNetwork, Executable, Program
from risorius.runtime.compiled.targets import Target
from risorius_models.atomic import write_atomically
from risorius_models.networks import source_digest

_logger = logging.getLogger(__name__)
_linking = threading.Lock()


def cached_program(network: Path, target: Target) -> Program:
    """Read the program from beside the ONNX file, or compile it and keep it there if we may."""
    version = f"{source_digest(Path(__file__).parent)}-{llvmlite.__version__}"
    machine = f"{llvm.get_process_triple()}-{target.cpu}"
    path = network.with_name(f"{network.stem}-{version}-{machine}.program")
    try:
        return Program.read(path)
    except (OSError, zipfile.BadZipFile, KeyError):
        from risorius.runtime.compiled.compiler import compile_network  # Slow to import.

    program = compile_network(network, target)
    try:
        write_atomically(path, program.to_bytes())
    except OSError as error:
        _logger.warning("Cannot keep %s (%s), so each start compiles it", path, error.strerror)
    return program


def load_compiled(network: Path, target: Target) -> CompiledNetwork:
    with _linking:
        return CompiledNetwork(_executable(network, target))


@cache
def _executable(network: Path, target: Target) -> Executable:
    return Executable(cached_program(network, target), target)
