"""A compiled network: its file, and its execution by any number of threads."""

import ctypes
import io
import json
import math
import zipfile
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import llvmlite.binding as llvm
import numpy as np

from risorius.arrays import Floats, Image, Ints
from risorius.runtime.compiled.targets import Target
from risorius.runtime.pages import on_huge_pages

ENTRY = "run_network"


class Space(IntEnum):
    """What an entry of a program's table counts from: kernels by number, the others in bytes."""

    KERNELS = 0
    CONSTANTS = 1
    MEMORY = 2


def kernel_name(number: int) -> str:
    return f"kernel_{number}"


@dataclass(frozen=True)
class Program:
    code: bytes  # An object file.
    constants: bytes
    table: Ints  # (entries, 2): space, offset.
    memory_size: int  # Floats.
    input_shape: tuple[int, ...]
    outputs: dict[str, tuple[int, tuple[int, ...]]]  # Offset in memory, and shape.

    def to_bytes(self) -> bytes:
        layout = [self.memory_size, self.input_shape, self.outputs]
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:  # Its checksums reveal a damaged file.
            archive.writestr("code", self.code)
            archive.writestr("constants", self.constants)
            archive.writestr("table", self.table.tobytes())
            archive.writestr("layout", json.dumps(layout))
        return buffer.getvalue()

    @classmethod
    def read(cls, path: Path) -> "Program":
        with zipfile.ZipFile(path) as archive:
            memory_size, input_shape, outputs = json.loads(archive.read("layout"))
            return cls(
                archive.read("code"),
                archive.read("constants"),
                np.frombuffer(archive.read("table"), np.int64).reshape(-1, 2),
                memory_size,
                tuple(input_shape),
                {name: (offset, tuple(shape)) for name, (offset, shape) in outputs.items()},
            )


class Executable:
    """A program's code and constants in this process."""

    def __init__(self, program: Program, target: Target) -> None:
        self.program = program
        self._constants = on_huge_pages(np.frombuffer(program.constants, np.uint8))
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target.machine())
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(program.code))
        self._engine.finalize_object()
        # ctypes releases the GIL for the length of the call.
        signature = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)
        self.run = signature(self._engine.get_function_address(ENTRY))

    def addresses(self, memory: Floats) -> Ints:
        """The table for one working memory, ended by a null."""
        spaces, offsets = self.program.table.T
        table = offsets + np.array([0, self._constants.ctypes.data, memory.ctypes.data])[spaces]
        numbers = offsets[spaces == Space.KERNELS]
        names = map(kernel_name, range(numbers.max() + 1))
        kernels = np.array([self._engine.get_function_address(name) for name in names])
        table[spaces == Space.KERNELS] = kernels[numbers]
        return np.append(table, 0)


class CompiledNetwork:
    def __init__(self, executable: Executable) -> None:
        program = executable.program
        self._executable = executable
        self._memory = on_huge_pages(np.zeros(program.memory_size, np.float32))
        self._table = executable.addresses(self._memory)
        self._table_address = self._table.ctypes.data
        self._outputs = {
            name: self._memory[offset : offset + math.prod(shape)].reshape(shape)
            for name, (offset, shape) in program.outputs.items()
        }

    def __call__(self, image: Image) -> dict[str, Floats]:
        shape = self._executable.program.input_shape
        if image.shape != shape or image.dtype != np.uint8:
            raise ValueError(f"expected uint8 {shape}, got {image.dtype} {image.shape}")
        image = np.ascontiguousarray(image)
        self._executable.run(self._table_address, image.ctypes.data)
        return dict(self._outputs)
