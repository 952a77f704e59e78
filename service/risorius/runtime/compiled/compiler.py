"""From an ONNX graph to a Program."""

from collections.abc import Iterable

import llvmlite.binding as llvm
import numpy as np
import onnx
from llvmlite import ir

from risorius.arrays import Ints
from risorius.runtime.compiled.emitter import KERNEL_TYPE, Emitter, Kernel
from risorius.runtime.compiled.lowering import Lowering
from risorius.runtime.compiled.program import ENTRY, Program, Space, kernel_name
from risorius.runtime.compiled.schedule import Address, Step, depth_first
from risorius.runtime.compiled.targets import Target

_CACHE_LINE_BYTES = 64


def compile_network(graph: bytes, target: Target) -> Program:
    lowering = Lowering(onnx.load_from_string(graph), target)
    memory = lowering.memory
    outputs = {name: (memory.pin(step), shape) for name, (step, shape) in lowering.outputs.items()}
    steps = depth_first(step for step, _ in lowering.outputs.values())
    memory.share(steps)
    kernels = list(dict.fromkeys(step.kernel for step in steps))
    table, constants = _tabulate(steps, kernels)
    code = _machine_code(kernels, target)
    return Program(code, constants, table, memory.size, lowering.input_shape, outputs)


def _tabulate(steps: list[Step], kernels: list[Kernel]) -> tuple[Ints, bytes]:
    """Each step's kernel, result and operands as (space, offset); the constants in order of use."""
    numbers = {kernel: number for number, kernel in enumerate(kernels)}
    constants = bytearray()
    placed: dict[int, int] = {}
    table = []
    for step in steps:
        table.append((Space.KERNELS, numbers[step.kernel]))
        for operand in (step, *step.operands):
            if isinstance(operand, Step | Address):
                assert operand.offset is not None
                table.append((Space.MEMORY, 4 * operand.offset))
                continue
            if id(operand) not in placed:
                placed[id(operand)] = len(constants)
                constants += operand.tobytes() + bytes(-operand.nbytes % _CACHE_LINE_BYTES)
            table.append((Space.CONSTANTS, placed[id(operand)]))
    return np.array(table, np.int64), bytes(constants)


def _machine_code(kernels: Iterable[Kernel], target: Target) -> bytes:
    module = ir.Module()
    module.triple = llvm.get_process_triple()
    for number, kernel in enumerate(kernels):
        emitter = Emitter(ir.Function(module, KERNEL_TYPE, kernel_name(number)), target)
        kernel.emit(emitter)
        emitter.finish()
    # No optimisation passes: the kernels are already unrolled and vectorised as they should be.
    parsed = llvm.parse_assembly(f"{module}\n{_DRIVER}", llvm.create_context())
    parsed.verify()
    return bytes(target.machine().emit_object(parsed))


# Calls kernel after kernel, until the table holds a null.
_DRIVER = f"""
define void @{ENTRY}(ptr %table, ptr %image) {{
start:
  br label %check
check:
  %place = phi ptr [%table, %start], [%next, %call]
  %kernel = load ptr, ptr %place
  %finished = icmp eq ptr %kernel, null
  br i1 %finished, label %end, label %call
call:
  %operands = getelementptr ptr, ptr %place, i64 1
  %next = call ptr %kernel(ptr %operands, ptr %image)
  br label %check
end:
  ret void
}}
"""
